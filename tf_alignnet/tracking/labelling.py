"""From `Detections` to `Tracks`: the online pass, any stages of hindsight, and why ids are -1."""

import numpy as np

from alignnet_io.detections import Detections, Tracks
from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.cues.clutter import LIKELY_REAL
from tf_alignnet.tracking.hindsight import known
from tf_alignnet.tracking.hindsight.stages import Hindsight, require_possible
from tf_alignnet.tracking.step.step import NO_ROOM
from tf_alignnet.tracking.step.stream import Stream


def label(
    detections: Detections,
    online: Stream,
    *,
    refine: bool,
    fill_gaps: bool,
    divisions: bool,
    steps: int,
    seed: int,
) -> Tracks:
    """`Tracker.track`, with a stream that has seen nothing. `steps` and `seed` are the fit's."""
    constraints, scene = online.step.constraints, camera.stabilised(detections)
    closed = constraints.max_objects is not None
    require_possible(detections.columns, closed=closed, fill_gaps=fill_gaps, divisions=divisions)
    labels = online.link_each(scene)
    reasons = {"no room within --max_objects": labels.ids == NO_ROOM}
    labels, later, parents = labels.only(labels.ids >= 0), Hindsight(scene, online, seed), None
    doubtful = labels.ids < 0
    if refine:
        realness = online.realness(scene)
        labels = later.refined(labels, realness, steps)
        doubtful |= realness < LIKELY_REAL
    reasons |= _kinds_of_clutter(scene, online, doubtful)
    reasons["a track too brief or faint to be real"] = (labels.ids < 0) & refine

    labels = known.reconciled(detections.moments, labels, detections.known_ids)
    is_short = (labels.ids >= 0) & (labels.totals() < (constraints.min_length or 0))
    is_short &= labels.totals(detections.known_ids >= 0) == 0
    labels, reasons = labels.only(~is_short), {"a track under --min_length": is_short, **reasons}
    if divisions:
        divided, parents = later.divided(labels)
        labels = known.reconciled(detections.moments, divided, detections.known_ids)
        if labels is not divided:
            parents = known.parents_of(labels.ids, divided.ids, parents, detections.moments)
    tracks = Tracks(detections, *labels, parents, reasons=reasons).with_known_names()
    return tracks.with_filled(*later.filled(labels)) if fill_gaps else tracks


def _kinds_of_clutter(
    detections: Detections, online: Stream, rows: np.ndarray
) -> dict[str, np.ndarray]:
    """Of the `rows` (bool) that may start no track, those whose score says so, and the others."""
    is_weak = np.zeros_like(rows)
    if detections.columns.confidence is not None:
        is_weak[rows] = online.realness(detections.take(rows), alone=True) < LIKELY_REAL
    return {"a low confidence": is_weak, "being a duplicate": rows & bool(online.step.clutter)}
