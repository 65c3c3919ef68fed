"""Lets a run on the moving walks give the ids of a table like its own."""

import sys

import pandas as pd

import tf_alignnet as an
from alignnet_io.files import paths, store
from nsm_keras import Sightings

from . import walks


def remembered(table: pd.DataFrame, run: str) -> Sightings | None:
    """The rows with the ids of the run's own memory, if it has one that suits them."""
    memory = paths.local(run) / walks.MEMORY_FOLDER
    if not (memory / store.ALIGNNET.header).is_file():
        return None
    try:
        recording = walks.recording(table)
    except ValueError as error:
        print(
            f"The run's memory knows only tables like its walk.csv, so the tracker gives the ids. "
            f"{error}",
            file=sys.stderr,
        )
        return None
    return walks.sightings(table, an.load(memory).ids([recording])[0])
