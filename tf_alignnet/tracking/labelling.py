"""From `Detections` to `Tracks`: the online pass, any stages of hindsight, and why ids are -1."""

import warnings

import numpy as np

from alignnet_io.detections import Detections, Tracks
from alignnet_io.detections.doubts import DoubtfulTracksWarning
from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.cues.clutter import LIKELY_REAL
from tf_alignnet.tracking.features.labels import Labels, links_of, renumbered
from tf_alignnet.tracking.features.recordings import MOST_ROWS
from tf_alignnet.tracking.hindsight import known
from tf_alignnet.tracking.hindsight.stages import Hindsight, require_possible
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.step import stream
from tf_alignnet.tracking.step.step import NO_ROOM, Step
from tf_alignnet.tracking.training import nearest


def label(
    detections: Detections,
    step: Step,
    *,
    refine: bool,
    fill_gaps: bool,
    divisions: bool,
    steps: int,
    seed: int,
) -> Tracks:
    """`Tracker.track`. `steps` and `seed` are the fit's."""
    form, scene = step.form, camera.stabilised(detections)
    closed, given = form.max_objects is not None, (detections.known_ids, detections.moments)
    require_possible(detections.columns, closed=closed, fill_gaps=fill_gaps, divisions=divisions)
    labels = stream.link_each(step, scene)
    reasons = {"no room within --max_objects": labels.ids == NO_ROOM}
    online = _checked(scene, step, labels.only(labels.ids >= 0))
    later = Hindsight(scene, step, seed)
    labels = later.refined(online, steps) if refine else online
    is_new = np.ones(len(detections), bool)
    is_new[links_of(detections.moments, labels.ids)[:, 1]] = False
    told = step.realism.calibrated(single(labels.confidence), is_new, refined=labels is not online)
    labels = labels._replace(confidence=told)
    labels, parents = known.reconciled(labels, *given), None
    is_short = (labels.ids >= 0) & (labels.totals() < (form.min_length or 0))
    is_short &= labels.totals(detections.known_ids >= 0) == 0
    labels = labels.only(~is_short)
    if divisions:
        divided, parents = later.divided(labels, ~is_short)
        if (labels := known.reconciled(divided, *given)) is not divided:
            parents = known.parents_of(labels.ids, divided.ids, parents, detections.moments)

    reasons = {"a track under --min_length": is_short, **reasons}
    if step.clutter and (left := labels.ids < 0).any():
        alone, scores = np.zeros((left.sum(), 1), np.float32), step.read(scene.values[left]).score
        is_weak = left.copy()
        is_weak[left] = step.clutter.realness(scores, alone)[:, 0] < LIKELY_REAL
        reasons["a low confidence" if form.columns.confidence else "being a speck"] = is_weak
        reasons["being a duplicate"] = later.verdict.realness[:, 0] < LIKELY_REAL
        reasons["a track too brief to be trusted"] = left
    tracks = Tracks(detections, *labels, parents, reasons=reasons).with_known_names()
    return tracks.with_filled(*later.filled(labels)) if fill_gaps else tracks


def _checked(detections: Detections, step: Step, labels: Labels) -> Labels:
    """The `labels`, or with a warning those of nearest neighbours, where these are likelier.

    They are compared on the first rows of the longest recording. They keep to no user's limits.
    """
    if step.form.max_objects or step.form.max_distance or not len(detections):
        return labels

    def plain(rows: np.ndarray) -> Labels | None:
        ranks = np.unique(detections.frames[rows], return_inverse=True)[1]
        places = step.read(detections.values[rows]).values[:, : step.layout.position]
        return nearest.likelier(ranks, places, labels.take(rows))

    recordings = [rows[labels.ids[rows] >= 0] for rows in detections.by_recording()]
    if step.form.longest < 1 or not plain(max(recordings, key=len)[:MOST_ROWS]):
        return labels
    warnings.warn(
        "Linking each row to its nearest neighbour explains this table far better than what the "
        "tracker has learned, so those links were taken, with a confidence of 0.5 where they "
        "differ. If the tracker was fitted on another table, fit it on this one.",
        DoubtfulTracksWarning,
        stacklevel=4,
    )
    ids, confidence = labels.ids.copy(), labels.confidence.copy()
    for rows in recordings:
        if found := plain(rows):
            ids[rows], confidence[rows] = found.ids + ids.max() + 1, found.confidence
    return Labels(renumbered(detections.moments, ids), confidence)
