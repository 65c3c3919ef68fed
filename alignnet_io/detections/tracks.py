"""Detections with their lasting ids."""

import dataclasses
import functools
from collections.abc import Container, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alignnet_io.detections import filling
from alignnet_io.detections.columns import cells
from alignnet_io.detections.columns.roles import Columns
from alignnet_io.detections.detections import Detections

# The columns that a tracker adds. The last two come with divisions and with filled gaps.
ID, CONFIDENCE, PARENT, FILLED = "track_id", "track_confidence", "parent_track_id", "filled"
# This one comes with known names that are not the ids themselves.
NAME = "track_name"
# A link of less confidence than this is marked for a person to check.
DOUBTFUL = 0.8
# Under this key of its `attrs`, a DataFrame keeps what `Tracks.unnamed` gave.
_UNNAMED = "alignnet_unnamed"


@dataclasses.dataclass(frozen=True, eq=False)
class Tracks:
    """What a tracker makes of `Detections`.

    Attributes:
        detections: The rows that were seen, and after them any that were filled in.
        ids: int64 [rows]: each row's track, or -1. No id is in two recordings.
        confidence: float [rows]: the chance that the row's link is right.
        parents: int64 [rows], if objects divide: the parent of the row's track, or -1.
        filled: bool [rows], if gaps were filled: the rows that no detector saw.
        reasons: For each reason to give a row no id, bool [rows]: the rows that it holds for.
        names: object [rows], if a person gave names: that of the row's track, or None.
    """

    detections: Detections
    ids: np.ndarray
    confidence: np.ndarray
    parents: np.ndarray | None = None
    filled: np.ndarray | None = None
    reasons: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)
    names: np.ndarray | None = None

    @staticmethod
    def of(
        tracks: "Tracks | pd.DataFrame", columns: Columns | None = None, **roles: Any
    ) -> "Tracks":
        """The inverse of `table`. Without `columns`, it is read by `Detections.find`.

        Ids that are words, such as "fish 1", are numbered, and are kept as the `names`.
        """
        if isinstance(tracks, Tracks):
            return tracks
        names = cells.names(tracks)
        if ID not in names:
            raise ValueError(f"The table has no {ID!r}. Pass what `track` returns.")
        # A column that stands before the ids is the input's own, whatever its name.
        added = [n for n in names[names.index(ID) :] if n in (ID, CONFIDENCE, NAME, PARENT, FILLED)]
        table = tracks.drop(columns=added)

        def ids(name: str) -> np.ndarray:
            return np.nan_to_num(cells.numbers(tracks, name), nan=-1).astype(np.int64)

        def texts(name: str) -> np.ndarray:
            return np.where(cells.blank(tracks[name]), np.array(None), tracks[name])

        are_words = not (cells.is_numeric(tracks, ID) or cells.is_empty(tracks, ID))
        return Tracks(
            Detections.find(table, **roles) if columns is None else Detections.of(table, columns),
            pd.factorize(texts(ID))[0] if are_words else ids(ID),
            cells.numbers(tracks, CONFIDENCE) if CONFIDENCE in added else np.ones(len(table)),
            ids(PARENT) if PARENT in added else None,
            tracks[FILLED].to_numpy(bool, na_value=False) if FILLED in added else None,
            names=texts(NAME) if NAME in added else texts(ID) if are_words else None,
        )

    def __len__(self) -> int:
        return len(self.ids)

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        """The user's table, followed by the tracker's columns."""
        more = {NAME: self.names, PARENT: self.parents, FILLED: self.filled}
        given = {name: values for name, values in more.items() if values is not None}
        table = with_ids(self.detections.table, self.ids, self.confidence, **given)
        table.attrs[_UNNAMED] = self.unnamed()
        return table

    @property
    def doubtful(self) -> np.ndarray:
        """bool [rows]: the rows that were seen and have an id, with a confidence under 0.8."""
        seen = True if self.filled is None else ~self.filled
        return (self.ids >= 0) & (self.confidence < DOUBTFUL) & seen

    def with_known_names(self) -> "Tracks":
        """The same tracks, each with the id or the name that a person set in any of its rows.

        Whole numbers become the ids, unless one is in two recordings. Other names go in `names`.
        """
        given, known = self.detections.known_names, self.detections.known_ids
        if not len(rows := np.flatnonzero(known >= 0)):
            return self
        names = np.full(self.ids.max() + 2, None)
        names[self.ids[rows]] = given[rows]
        texts = pd.Series(names[pd.notna(names)]).astype(str)
        if not (texts.str.fullmatch(r"0|[1-9][0-9]{0,8}").all() and texts.is_unique):
            return dataclasses.replace(self, names=names[self.ids])
        numbers, theirs = np.full(len(names), -1), texts.astype(int).to_numpy()
        numbers[pd.notna(names)] = theirs
        others = np.flatnonzero(numbers[:-1] < 0)
        numbers[others] = theirs.max() + 1 + np.arange(len(others))
        parents = None if self.parents is None else numbers[self.parents]
        return dataclasses.replace(self, ids=numbers[self.ids], parents=parents)

    def with_filled(
        self, sources: np.ndarray, targets: np.ndarray, shares: np.ndarray, confidence: np.ndarray
    ) -> "Tracks":
        """The same with new rows at the end, each on the line between two rows of a track.

        Args:
            sources: int [new]: the row that each line starts at.
            targets: int [new]: the row that it ends at.
            shares: [new]: how far along the line the new row is, from 0 to 1.
            confidence: [new].
        """
        detections, kept = filling.with_rows_between(self.detections, sources, targets, shares)
        origins = np.append(np.arange(len(self)), sources[kept])
        was_filled = np.zeros(len(self), bool) if self.filled is None else self.filled
        return Tracks(
            detections,
            self.ids[origins],
            np.append(self.confidence, confidence[kept]),
            None if self.parents is None else self.parents[origins],
            np.append(was_filled, np.ones(kept.sum(), bool)),
            {reason: rows[origins] for reason, rows in self.reasons.items()},
            None if self.names is None else self.names[origins],
        )

    def unnamed(self) -> dict[str, int]:
        """How many rows have the id -1, each counted under the first reason that holds for it."""
        kept = self.detections.table.attrs.get(_UNNAMED, {})
        if not self.reasons and sum(kept.values()) == np.count_nonzero(self.ids < 0):
            return dict(kept)
        lacking = "no position" if self.detections.columns.position else "no numbers"
        left, counts = self.ids < 0, {}
        reasons = {lacking: ~self.detections.located, **self.reasons, "another reason": left}
        for reason, rows in reasons.items():
            if count := int(np.count_nonzero(left & rows)):
                counts[reason] = count
            left = left & ~rows
        return counts


def with_ids(
    table: pd.DataFrame, ids: ArrayLike, confidence: ArrayLike, **more: np.ndarray
) -> pd.DataFrame:
    """`table` and the tracker's columns. One of its own with such a name gets `input_` in front."""
    added = {ID: np.asarray(ids, np.int64), CONFIDENCE: np.asarray(confidence, np.float64).round(4)}
    renamed = {
        name: spare_name(name, table.columns) for name in (*added, *more) if name in table.columns
    }
    own = table.rename(columns=renamed) if renamed else table
    whole = pd.concat([own, pd.DataFrame(added | more, table.index)], axis=1)
    whole.attrs = table.attrs
    return whole


def spare_name(name: str, taken: Container[str]) -> str:
    """`name` with as many `input_` in front as it takes to differ from the names in `taken`."""
    while name in taken:
        name = f"input_{name}"
    return name
