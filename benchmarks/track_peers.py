"""Other trackers, each as a function from boxes to an id a row. Only SciPy is required.

A function takes `frames` [rows], `boxes` [rows, 4] as centre, width and height, and `scores`
[rows]. It returns the ids, with -1 for none, and the CPU-seconds spent on tracking alone.
"""

import functools
import importlib.util
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

Result = tuple[np.ndarray, float]
Peer = Callable[[np.ndarray, np.ndarray, np.ndarray], Result]

MEMORY = 30


def installed() -> dict[str, Peer]:
    """The peers that can run here, by name."""
    peers: dict[str, Peer] = {}
    if importlib.util.find_spec("trackers"):
        peers["ByteTrack"] = functools.partial(box_tracker, "ByteTrackTracker", {})
        longer = {"lost_track_buffer": 300}
        peers["ByteTrack-300"] = functools.partial(box_tracker, "ByteTrackTracker", longer)
        peers["OC-SORT"] = functools.partial(box_tracker, "OCSORTTracker", {})
    if importlib.util.find_spec("trackpy"):
        peers["trackpy"] = particle_linker
    return peers | {"Hungarian": hungarian}


def box_tracker(
    name: str, options: dict[str, Any], frames: np.ndarray, boxes: np.ndarray, scores: np.ndarray
) -> Result:
    """A class of the `trackers` package, at its defaults but for `options`."""
    import supervision
    import trackers

    corners = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    stream = [
        supervision.Detections(corners[rows], confidence=scores[rows], data={"row": rows})
        for rows in _by_frame(frames)
    ]
    tracker, ids = getattr(trackers, name)(**options), np.full(len(frames), -1)
    start = time.process_time()
    results = [tracker.update(detections) for detections in stream]
    seconds = time.process_time() - start
    for result in filter(len, results):
        ids[result.data["row"]] = result.tracker_id
    return ids, seconds


def particle_linker(frames: np.ndarray, boxes: np.ndarray, scores: np.ndarray) -> Result:
    """trackpy on the centres. Where it gives up, no row gets an id."""
    import trackpy

    trackpy.quiet()
    table = pd.DataFrame({"frame": frames, "x": boxes[:, 0], "y": boxes[:, 1]})
    start = time.process_time()
    try:
        ids = trackpy.link(table, _reach(boxes), memory=MEMORY)["particle"].sort_index().to_numpy()
    except trackpy.SubnetOversizeException:
        ids = np.full(len(frames), -1)
    return ids, time.process_time() - start


def hungarian(frames: np.ndarray, boxes: np.ndarray, scores: np.ndarray) -> Result:
    """The least total distance to each track's last box, within a fixed reach."""
    reach, stream = _reach(boxes), _by_frame(frames)
    ids, latest, count = np.full(len(frames), -1), np.zeros(0, int), 0
    start = time.process_time()
    for rows in filter(len, stream):
        latest = latest[frames[latest] >= frames[rows[0]] - MEMORY - 1]
        near = cdist(boxes[latest, :2], boxes[rows, :2]) <= reach
        old, new = linear_sum_assignment(np.where(near, cdist(boxes[latest], boxes[rows]), 1e9))
        old, new = old[near[old, new]], new[near[old, new]]
        ids[rows[new]] = ids[latest[old]]
        born = np.delete(rows, new)
        ids[born], count = count + np.arange(len(born)), count + len(born)
        latest = np.concatenate([np.delete(latest, old), rows])
    return ids, time.process_time() - start


def _reach(boxes: np.ndarray) -> float:
    """The search range: the median short side of a box."""
    return float(np.median(boxes[:, 2:].min(axis=1)))


def _by_frame(frames: np.ndarray) -> list[np.ndarray]:
    """The rows of every frame from the first to the last, empty ones included."""
    order = np.argsort(frames, kind="stable")
    return np.split(
        order, np.searchsorted(frames[order], np.arange(frames.min(), frames.max()) + 1)
    )
