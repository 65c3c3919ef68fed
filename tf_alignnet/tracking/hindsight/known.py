"""Carries the ids that a person has set along the tracks, and cuts the links that they refute."""

import numpy as np

from tf_alignnet.tracking.features.labels import Labels, links_of, renumbered


def reconciled(labels: Labels, known: np.ndarray, moments: np.ndarray) -> Labels:
    """Tracks in which the rows of each `known` object, and of no other, share one id.

    It is a seeded maximum spanning forest. Links are made surest first, and one is left out if it
    would give a track two known objects, or two rows in a frame. So between two rows that
    contradict each other, the least sure link gives way.

    Args:
        labels: The tracker's.
        known: int [rows]: a number for each known object, from 0, and -1 for the other rows.
        moments: int [rows]: `Detections.moments`.
    """
    if not (known >= 0).any():
        return labels
    forest, confidence = _Forest(moments, known), np.where(known >= 0, 1, labels.confidence)
    for first, second in links_of(moments, known).tolist():
        forest.join(first, second)
    links = links_of(moments, labels.ids)
    links = links[np.argsort(-labels.confidence[links[:, 1]], kind="stable")]
    cut = links[[not forest.join(first, second) for first, second in links.tolist()]]

    # Where one object of a swap is known, the other takes the track that it has left.
    following = dict(links_of(moments, forest.roots()).tolist())
    source_of = {second: first for first, second in cut.tolist()}
    for first, second in cut.tolist():
        other = source_of.get(following.get(first, -1))
        if other is not None and moments[other] < moments[second]:
            forest.join(other, second)
    doubted = cut[:, 1][known[cut[:, 1]] < 0]
    confidence[doubted] = np.minimum(confidence[doubted], 0.5)
    ids = np.where((labels.ids >= 0) | (known >= 0), forest.roots(), -1)
    return Labels(renumbered(moments, ids), confidence)


def parents_of(
    ids: np.ndarray, old: np.ndarray, parents: np.ndarray, moments: np.ndarray
) -> np.ndarray:
    """[rows]: the `parents` of the `old` tracks, for the `ids` that `reconciled` made of them.

    A division stands if the daughter still begins there, and the mother still ends there.
    """
    (firsts, lasts), (old_firsts, old_lasts) = _ends(moments, ids), _ends(moments, old)
    mothers = old_lasts[parents[firsts]]
    stands = (parents[firsts] >= 0) & (old_firsts[old[firsts]] == firsts)
    stands &= lasts[ids[mothers]] == mothers
    return np.append(np.where(stands, ids[mothers], -1)[:-1], -1)[ids]


def _ends(moments: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """int [2, tracks + 1]: each track's first and last row. The last column is for the id -1."""
    ends, order = np.zeros((2, ids.max(initial=-1) + 2), int), np.argsort(moments, kind="stable")
    ends[0, ids[order[::-1]]], ends[1, ids[order]] = order[::-1], order
    return ends


class _Forest:
    """Disjoint sets of rows, each with its frames and its known object."""

    def __init__(self, moments: np.ndarray, known: np.ndarray) -> None:
        self._parents, self._known = list(range(len(known))), known.tolist()
        self._frames = [{moment} for moment in moments.tolist()]

    def join(self, first: int, second: int) -> bool:
        """Makes one set of these two rows' if they allow it, and says whether they are one."""
        small, large = sorted(map(self._root, (first, second)), key=lambda r: len(self._frames[r]))
        if small == large:
            return True
        objects = self._known[small], self._known[large]
        if min(objects) >= 0 and objects[0] != objects[1]:
            return False
        if not self._frames[large].isdisjoint(self._frames[small]):
            return False
        self._parents[small], self._known[large] = large, max(objects)
        self._frames[large] |= self._frames[small]
        self._frames[small] = set()
        return True

    def roots(self) -> np.ndarray:
        """int [rows]: one number for each set."""
        return np.array([self._root(row) for row in range(len(self._parents))], int)

    def _root(self, row: int) -> int:
        while self._parents[row] != row:
            row = self._parents[row]
        return row
