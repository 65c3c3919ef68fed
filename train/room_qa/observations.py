"""Gives the rows of a table of detections lasting ids, so that they can be asked about."""

import sys

import pandas as pd

import tf_alignnet as an
from alignnet_io.detections import Detections, Tracks
from alignnet_io.files import paths, store
from nsm_keras.sightings import Sightings, label_columns

from . import walks


def remember(table: pd.DataFrame, run: str | None) -> Sightings:
    """The ids of the run's own memory if it has one that suits, else those of `alignnet track`."""
    memory = None if run is None else paths.local(run) / walks.MEMORY_FOLDER
    if memory is None or not (memory / store.ALIGNNET.header).is_file():
        return track(table, an.Tracker())
    try:
        recording = walks.recording(table)
    except ValueError as error:
        print(
            f"The run's memory knows only tables like its walk.csv, so the tracker gives the ids. "
            f"{error}",
            file=sys.stderr,
        )
        return track(table, an.Tracker())
    return walks.sightings(table, an.load(memory).ids([recording])[0])


def track(table: pd.DataFrame, tracker: an.Tracker) -> Sightings:
    """Fits a tracker on the table, as `alignnet track` does with no flags, and applies it."""
    detections = Detections.find(table)
    label_columns(detections)  # A table that makes no scene is refused before the slow work.
    tracks = Tracks.of(tracker.fit(detections).track(detections))
    for reason, rows in tracks.unnamed().items():
        print(f"Left out {rows:,} of {len(tracks):,} rows, for {reason}.", file=sys.stderr)
    return Sightings.of(tracks)
