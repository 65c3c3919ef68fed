"""Recognises a table whose objects keep still, as the furniture that a moving camera passes."""

import numpy as np
from scipy.spatial import KDTree

from tf_alignnet.learning.tracklets import from_links
from tf_alignnet.tracking.training.links import clear_links

# A link this many times as long as the median joins two objects, one leaving as the other comes.
_LEAP = 4.0
# This many leaps in a row are one object on the move.
_LONGEST_RUN = 8
# A still object never strays further than this many times the longest link that is no leap. That
# is judged once there are this many spans of two links or more.
_WANDER, _FEWEST_SPANS = 1.6, 8
# Objects are seen in glimpses if on average less than this share of their places is in view.
# Two sightings are at one place if they are within this many median links.
_IN_VIEW, _ONE_PLACE = 0.8, 2.0


def still_links(places: np.ndarray, links: np.ndarray) -> np.ndarray | None:
    """The links that stay in one place, or None unless every object keeps still.

    Args:
        places: [rows, dimensions], in the order of time.
        links: int [links, 2]: rows of successive frames that are each other's nearest.
    """
    if not (places.shape[1] and len(links)):
        return None

    def lengths(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return np.linalg.norm(places[ends] - places[starts], axis=1)

    steps = lengths(*links.T)
    stays = steps <= (_LEAP * np.median(steps) or np.inf)
    reach, leaps = steps[stays].max(), links[~stays]
    spans = _spans(links[stays], len(places), 2)
    if len(spans) < _FEWEST_SPANS or lengths(*spans.T).max() > _WANDER * reach:
        return None
    # Leaps are an object on the move if they go on and on, or pass where nothing else is ever seen.
    lonely = KDTree(places).query(places, 2)[0][:, 1] > reach
    passing = leaps[lonely[leaps].all(axis=1)]
    moves = len(_spans(leaps, len(places), _LONGEST_RUN)) or len(_spans(passing, len(places), 2))
    return None if moves else links[stays]


def are_glimpses(places: np.ndarray, links: np.ndarray, ranks: np.ndarray) -> bool:
    """Whether objects come into view and leave it. Any that stay in view may only be resting.

    `links` is what `still_links` gave, and `ranks` [rows] holds the rank of each row's frame.
    """
    step = np.median(np.linalg.norm(places[links[:, 1]] - places[links[:, 0]], axis=1))
    homes = np.unique(places[np.setdiff1d(links[:, 0], links[:, 1])], axis=0)
    revisits = KDTree(homes).query_pairs(_ONE_PLACE * step, output_type="ndarray")
    distinct = from_links(revisits, len(homes)).max() + 1
    # An animal that rests and darts is found near where it left off, and seldom comes back there.
    ends = np.setdiff1d(np.flatnonzero(ranks < ranks[-1]), links[:, 0])
    darts = np.isin(ends, clear_links(places, places, ranks)[0][:, 0]).sum()
    if darts > len(ends) / 2 and distinct > 0.9 * len(homes):
        return False
    return len(ranks) / (ranks[-1] + 1) < _IN_VIEW * distinct


def _spans(links: np.ndarray, rows: int, least: int) -> np.ndarray:
    """int [spans, 2]: a chain's start, and each row that is `least` links or more along it."""
    start, depth = np.arange(rows), np.zeros(rows, int)
    start[links[:, 1]], depth[links[:, 1]] = links[:, 0], 1
    while (start[start] != start).any():
        start, depth = start[start], depth + depth[start]
    ends = np.flatnonzero(depth >= least)
    return np.c_[start[ends], ends]
