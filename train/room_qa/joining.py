"""From a table of detections, through the tracker, to a scene graph."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from tf_alignnet.tracking.online.features import geometry

import nsm_keras as nsm
from alignnet_io.tables import cells
from tf_alignnet.tracking import Tracker

NAME_COLUMNS = ("class", "name", "shape", "category", "type", "label")


class Sightings(NamedTuple):
    """A tracked table's rows, in the order of time.

    Attributes:
        frames: [rows].
        ids: [rows]: those that `alignnet track` gives.
        positions: [rows, 2].
        labels: The column of names, then the other columns of words.
    """

    frames: np.ndarray
    ids: np.ndarray
    positions: np.ndarray
    labels: list[np.ndarray]

    def scene(self) -> nsm.Scene:
        """One object for each id."""
        order = np.argsort(self.ids, kind="stable")
        moves = np.diff(self.positions[order], axis=0)[np.diff(self.ids[order]) == 0]
        moves = np.abs(moves[np.isfinite(moves)])
        # For normal noise, the median difference of two sightings is about its deviation.
        blur = float(np.median(moves)) if moves.size else 0.0
        return nsm.scene_from_sightings(self.ids, self.positions, *self.labels, blur=blur)

    def where(self, rows: np.ndarray) -> "Sightings":
        """Some of the rows."""
        labels = [column[rows] for column in self.labels]
        return Sightings(self.frames[rows], self.ids[rows], self.positions[rows], labels)

    def untracked(self) -> "Sightings":
        """The same, with every sighting taken for an object of its own."""
        return self._replace(ids=np.arange(len(self.ids)))


def track(table: pd.DataFrame, tracker: Tracker | None = None) -> Sightings:
    """Fits a tracker on the table, as `alignnet track` does with no flags, and applies it."""
    words = [n for n in cells.names(table) if not cells.is_numeric(table, n)]
    words = [n for n in words if not cells.is_empty(table, n)]
    names = [n for wanted in NAME_COLUMNS for n in words if cells.key(n) == wanted]
    if not names:
        raise ValueError(
            "No column of words says what the objects are. Call one "
            f"{', '.join(map(repr, NAME_COLUMNS[:-1]))} or {NAME_COLUMNS[-1]!r}."
        )
    tracker = (tracker or Tracker()).fit(table)
    columns = tracker.columns
    positions = geometry(columns, columns.read(table))[0].numpy()
    if positions.shape[1] < 2:
        raise ValueError("Relations such as 'left of' need positions. Add the columns x and y.")
    frames, tracks = cells.frames(table, columns.frame), tracker.track(table)
    described = [
        n for n in words if n == columns.category or columns.ignored.get(n) == "not numbers"
    ]
    described = [n for n in described if n != names[0]]
    by_name = dict(zip(cells.names(table), table.to_numpy().T, strict=True))
    labels = [by_name[name] for name in (names[0], *described)]
    sightings = Sightings(frames, tracks["track_id"].to_numpy(), positions[:, :2], labels)
    return sightings.where(np.argsort(frames, kind="stable"))
