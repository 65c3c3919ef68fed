"""`alignnet ask --observations`: answers a question about all that a table of detections saw."""

import sys
from pathlib import Path

import pandas as pd

import nsm_keras as nsm
import tf_alignnet as an
from alignnet_io.files import store
from tf_alignnet.tracking import read_table

from . import joining, walks
from . import picture as pictures


def run(
    model: str | None,
    observations: str,
    question: str,
    picture: Path | None,
    *,
    overwrite: bool = False,
) -> None:
    """Prints the answer and its trace."""
    table = read_table(observations)
    machine = nsm.pretrained() if model is None else nsm.load(model)
    memory = None if model is None else Path(model).expanduser() / walks.MEMORY_FOLDER
    try:
        sightings = _remember(table, memory)
        scene = sightings.scene()
    except ValueError as error:
        raise ValueError(f"{observations}: {error}") from error
    answer = machine.ask(scene, question)
    print(answer)
    if picture is not None:
        pictures.save(sightings, scene, answer, picture, overwrite=overwrite)
        print(f"Picture: {picture}", file=sys.stderr)


def _remember(table: pd.DataFrame, memory: Path | None) -> joining.Sightings:
    """The ids of the run's own memory if it has one that suits, else those of `alignnet track`."""
    if memory is None or not (memory / store.ALIGNNET.header).is_file():
        return joining.track(table)
    try:
        recording = walks.recording(table)
    except ValueError as error:
        print(
            f"The run's memory knows only tables like its walk.csv, so the tracker gives the ids. "
            f"{error}",
            file=sys.stderr,
        )
        return joining.track(table)
    return walks.sightings(table, an.load(memory).ids([recording])[0])
