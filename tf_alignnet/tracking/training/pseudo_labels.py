"""Pseudo-labels: the identities that training presumes, in the place of true ones."""

from typing import NamedTuple

import numpy as np

from tf_alignnet.learning.tracklets import from_links, meetings, other_rows

# A link of less confidence than this is doubtful.
_SURE = 0.43


class PseudoLabels(NamedTuple):
    """Two groupings of the rows, each numbered from zero.

    Attributes:
        tracks: int [rows]: the likeliest identities.
        tracklets: int [rows]: the same, cut at each doubtful link.
    """

    tracks: np.ndarray
    tracklets: np.ndarray


def presumed(
    ids: np.ndarray, confidence: np.ndarray, certain: np.ndarray, ranks: np.ndarray
) -> PseudoLabels:
    """Combines a tracker's output with the links that are certain.

    A certain link overrules a birth, or a return from absence. Otherwise the moves that the
    tracker missed would never be trained on.

    Args:
        ids: int [rows]: the tracker's.
        confidence: [rows]: likewise.
        certain: int [rows]: `Scales.tracklets`.
        ranks: int [rows]: the rank of each row's frame, ascending.
    """
    previous = _previous(np.where(ids >= 0, ids, -1 - np.arange(len(ids))))
    surely = _previous(certain)
    direct = (previous >= 0) & (ranks[previous] == ranks - 1)
    mended = (surely >= 0) & ~direct & ~np.isin(surely, previous[direct])
    previous = np.where(mended, surely, np.where(np.isin(previous, surely[mended]), -1, previous))
    sure = (confidence >= _SURE) | (previous == surely)
    rows = np.flatnonzero(previous >= 0)
    links = np.c_[previous[rows], rows]
    return PseudoLabels(from_links(links, len(ids)), from_links(links[sure[rows]], len(ids)))


def pair_labels(
    labels: PseudoLabels, ranks: np.ndarray, earlier: np.ndarray, later: np.ndarray
) -> np.ndarray:
    """For pairs of rows, broadcast together: 1 if one object, -1 if two, and 0 if unknown."""
    tracks, tracklets = labels
    old, new = np.broadcast_arrays(tracks[earlier], tracks[later])
    # Two tracks that never share a frame may be one object, lost and found.
    met = meetings(tracks, ranks)[old.ravel(), new.ravel()].reshape(old.shape)
    same = tracklets[earlier] == tracklets[later]
    return np.where(old == new, same, -1.0 * met).astype(np.float32)


def _previous(groups: np.ndarray) -> np.ndarray:
    """For each row, the one before it in its group, or -1."""
    return other_rows(np.arange(len(groups)), groups, -1)
