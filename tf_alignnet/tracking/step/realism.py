"""Where real tables differ from the simulated scenes that the aligner learned from.

The numbers were chosen on the benchmark's development half.
"""

from collections.abc import Mapping

import numpy as np

from tf_alignnet.tracking.cues.lifetimes import FACTS
from tf_alignnet.tracking.cues.motion import MEAN_TERMS
from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.step.encoder import is_outside, log_ratios
from tf_alignnet.tracking.step.frame import Frame, Offers
from tf_alignnet.tracking.step.network import Graph

# The most nats that a link to a duplicate loses.
_SUSPICION = 4.0
# The nats that a link gains, or among clutter loses, for each nat of its age.
_BY_AGE = 0.55
# Births are rare from this log of the rows for each, and very rare a nat later.
_RARE = 5.0
# Without clutter, the logs of the scales of position, size and other features are off by so much.
_WIDER = (-0.2, 0.4, 0.4)


def widened(head: np.ndarray, layout: Layout) -> np.ndarray:
    """A tuned forecast's `head`, for a table without clutter. Sure links understate how much
    sizes and features change, so where there are any, they count for less against the position."""
    head = head.copy()
    head[0, len(MEAN_TERMS)] += layout.per_feature(*_WIDER) * (0 < layout.position < layout.width)
    return head


def by_age(log_ages: Array, weights: Mapping[str, Array]) -> Array:
    """[links]: the nats that links of these ages gain, given the step's `weights`."""
    xp, births = backend(log_ages), weights["lifetimes/facts"][0, FACTS.index("births")]
    if "clutter/best" in weights:  # A real detector's boxes jump more, and fewer objects return.
        return 1 - _BY_AGE * log_ages
    # A real closed group lasts longer than any simulated scene, and its absent come back.
    return _BY_AGE * xp.minimum(xp.maximum(births - _RARE, 0.0), 1.0) * log_ages


def adjusted(
    gains: Array, graph: Graph, frame: Frame, offers: Offers, weights: Mapping[str, Array]
) -> Array:
    """The aligner's `gains` [links] for a frame's graph, given the step's `weights`."""
    xp, log_ages = backend(gains), backend(gains).take(offers.predicted.logs[:, -2], graph.sources)
    gains += by_age(log_ages, weights)
    if "clutter/best" in weights:  # A real detector's duplicates last longer.
        doubt = xp.where(frame.verdict.is_suspect, 1 - frame.verdict.realness, 0.0)[:, 0]
        gains -= _SUSPICION * xp.take(doubt, graph.targets)
    returns = weights["lifetimes/facts"][0, FACTS.index("returns against births")]
    # Where few come back, the door by which an object has left is every newcomer's too.
    has_left = xp.take(is_outside(graph.before), graph.sources) & (log_ages > 0.5) & (returns < -1)
    anywhere = graph.prior - xp.maximum(log_ratios(graph.edges)[0], 0.0) + 1
    return xp.where(has_left, xp.minimum(gains, anywhere), gains)


def calibrated(confidence: Array, is_new: Array, *, cluttered: bool) -> Array:
    """What a user is told, from the step's own `confidence` [rows].

    A birth's log-odds are halved and lose a nat. Among clutter, a link's are halved and gain one.
    """
    xp = backend(confidence)
    if xp.is_known(xp.all(~is_new)) and not cluttered:
        return confidence
    right = xp.sqrt(confidence) * xp.exp(1 - 2 * xp.cast(is_new, confidence.dtype))
    shrunk = right / (right + xp.sqrt(xp.maximum(1 - confidence, 0.0)))
    return xp.where(is_new | cluttered, shrunk, confidence)
