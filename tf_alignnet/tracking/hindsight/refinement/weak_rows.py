"""Gives the rows that took no part in the joining to the tracks that they continue."""

import numpy as np

from tf_alignnet.tracking.features.labels import Labels


def with_weak_rows(
    times: np.ndarray, labels: Labels, forwards: Labels, backwards: Labels, is_real: np.ndarray
) -> Labels:
    """Gives a row without an id that of the track which the online passes continued with it.

    Within a track's gap both passes must agree. Only one can speak for a row beyond either end.
    A row that `is_real` takes either pass's id where they differ.
    """
    ids, named = labels.ids, labels.ids >= 0
    ahead, behind = _latest(times, forwards.ids, ids), _latest(-times, backwards.ids, ids)
    firsts, lasts = np.full((2, ids.max(initial=0) + 2), [[np.inf], [-np.inf]])
    np.minimum.at(firsts, ids[named], times[named])
    np.maximum.at(lasts, ids[named], times[named])
    after = (ahead >= 0) & (behind < 0) & (times > lasts[ahead])
    before = (behind >= 0) & (ahead < 0) & (times < firsts[behind])
    after |= is_real & (ahead >= 0)
    before |= is_real
    offered = np.select([named, (ahead == behind) | after, before], [ids, ahead, behind], -1)
    # A track keeps one row a frame, and its own before any other.
    order = np.argsort(~named, kind="stable")
    kept = order[np.unique(np.c_[times, offered][order], axis=0, return_index=True)[1]]
    ids = np.full(len(times), -1)
    ids[kept] = offered[kept]
    sure = np.select(
        [named, before], [labels.confidence, backwards.confidence], forwards.confidence
    )
    return Labels(ids, sure)


def _latest(times: np.ndarray, online: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """[rows]: the latest of `ids` so far along each row's `online` track, or -1."""
    order = np.lexsort((times, online))
    latest = np.empty_like(order)
    latest[order] = order[np.maximum.accumulate(np.arange(len(order)) * (ids[order] >= 0))]
    return np.where((online[latest] == online) & (online >= 0), ids[latest], -1)
