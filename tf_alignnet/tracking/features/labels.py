"""Tracks in their two forms: an id for each row, and links from each row to the next."""

from typing import NamedTuple, Self

import numpy as np

from tf_alignnet.learning.tracklets import from_links


class Labels(NamedTuple):
    """What a tracker says of each row: its id, negative for none, and its `track_confidence`."""

    ids: np.ndarray
    confidence: np.ndarray

    @classmethod
    def none(cls, rows: int) -> Self:
        """For so many rows, of which none has an id yet."""
        return cls(np.full(rows, -1), np.zeros(rows))

    def take(self, rows: np.ndarray | slice) -> Self:
        """Those rows, by index, mask or slice."""
        return type(self)(self.ids[rows], self.confidence[rows])

    def only(self, kept: np.ndarray) -> Self:
        """With the id -1 for each row that is not `kept`, bool [rows]."""
        return type(self)(np.where(kept, self.ids, -1), self.confidence * kept)

    def totals(self, weights: np.ndarray | None = None) -> np.ndarray:
        """[rows]: the number of rows of each row's track, or the sum of their `weights`."""
        return np.bincount(self.ids + 1, weights)[self.ids + 1]


def links_of(times: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """int [links, 2]: each row that has an id, and the next row of its track."""
    order = np.lexsort((times, ids))
    linked = (ids[order[1:]] == ids[order[:-1]]) & (ids[order[1:]] >= 0)
    return np.column_stack([order[:-1], order[1:]])[linked]


def ids_of(times: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The ids [rows] of the tracks that `links` [links, 2] make, numbered by their first frames."""
    return renumbered(times, from_links(links, len(times)))


def gaps_of(times: np.ndarray, links: np.ndarray) -> np.ndarray:
    """[links]: the time that each of the `links` [links, 2] spans."""
    return times[links[:, 1]] - times[links[:, 0]]


def renumbered(times: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The same tracks, counted from 0 in the order in which they begin. -1 stays."""
    order = np.argsort(times, kind="stable")
    order = order[ids[order] >= 0]
    _, firsts, tracks = np.unique(ids[order], return_index=True, return_inverse=True)
    numbers = np.full(len(ids), -1)
    numbers[order] = np.argsort(np.argsort(firsts))[tracks]
    return numbers
