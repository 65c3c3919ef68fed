"""Where real tables differ from the simulated scenes that the aligner learned from.

The numbers were chosen on the benchmark's development half: by the likelihood of its true links,
and then by its scores.
"""

import numpy as np

from tf_alignnet.alignment import IMPOSSIBLE
from tf_alignnet.tracking.cues.clutter import Verdict
from tf_alignnet.tracking.cues.lifetimes import counted
from tf_alignnet.tracking.cues.motion import MEAN_TERMS
from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.features.scaling import Scaling
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.maths.densities import TINY
from tf_alignnet.tracking.step import encoder
from tf_alignnet.tracking.step.form import Form
from tf_alignnet.tracking.step.frame import Frame
from tf_alignnet.tracking.step.memory import Memory
from tf_alignnet.tracking.step.network import Graph

# The share of the aligner's gains that holds in real tables.
_TRUST = 0.85
# The aligner suits a table with this log of the rows for each birth. A return gains what a table
# has beyond that, up to so many nats.
_USUAL_RARITY, _MOST_RARITY = 5.0, 3.0
# The nats that a link between successive frames gains and that a return gains: without clutter,
# and among it.
_BASES = ((1.4, 0.2), (1.0, 1.2))
# A link loses a nat instead, if its place speaks against it by more nats than this.
_FAR = 5.0
# The nats that a return loses if it was expected beyond all places seen.
_DEPARTURE = 1.5
# Among clutter: the nats that a link to a sure row loses for each nat of its age, and the most
# that a link to a duplicate loses.
_FADING, _SUSPICION = 0.3, 5.0
# Nearness that is rarer than so many nats speaks for a link, by at most as many.
_NEARNESS = 2.0
# Without clutter, the logs of the scales of position, size and other features are off by so much.
_WIDER = (-0.2, 0.4, 0.4)
# Platt scaling: the slope and the offset of the log-odds of a link, and of a birth, for each kind
# of table. They are given online, and then in hindsight.
_PLATT = {
    "points": (((1.4, 0), (1, 0)), ((1.4, 0), (1, 0))),
    "described": (((1, 0), (0.45, -0.5)), ((0.9, 0), (0.9, -0.5))),
    "cluttered": (((0.62, 0.8), (0.65, -0.9)), ((0.35, 1.8), (0.3, -0.1))),
}


def widened(head: np.ndarray, layout: Layout) -> np.ndarray:
    """A tuned forecast's `head`, for a table without clutter. Sure links understate how much
    sizes and features change, so where there are any, they count for less against the position."""
    head = head.copy()
    head[0, len(MEAN_TERMS)] += layout.per_feature(*_WIDER) * (0 < layout.position < layout.width)
    return head


class Realism:
    """Corrects gains and confidences, for a table with these `facts` of `lifetimes`."""

    def __init__(self, facts: Array, form: Form, *, cluttered: bool) -> None:
        xp, (rows, births, returns) = backend(facts), counted(facts)
        # Until a table shows otherwise, its births are taken to be as rare as usual.
        rarity = xp.log((rows / float(np.exp(_USUAL_RARITY)) + 1) / births)
        (self._onwards, back), self._cluttered = _BASES[cluttered], cluttered
        self._back = back + xp.minimum(rarity, _MOST_RARITY)
        self._few_return = births > np.e * returns
        # Without scores, an object is as suspect as its duplicate.
        self._suspicion = _SUSPICION / (2 if form.columns.confidence is None else 1)
        kind = "points" if form.layout.width == form.layout.position else "described"
        self._platt = _PLATT["cluttered" if cluttered else kind]

    def adjusted(self, gains: Array, graph: Graph, verdict: Verdict) -> Array:
        """The aligner's `gains` [links] for a frame's graph."""
        xp = backend(gains)
        log_ages = xp.take(encoder.log_ages(graph.before), graph.sources)
        is_return, place = log_ages > 0.5, encoder.log_ratios(graph.edges)[0]
        biases = xp.where(is_return, self._back, self._onwards)
        gains = _TRUST * gains + xp.where(place < -_FAR, xp.minimum(biases, -1.0), biases)
        if self._cluttered:  # A real detector's false boxes and duplicates last longer.
            doubt = 1 - verdict.realness[:, 0]
            suspicion = xp.where(verdict.is_suspect[:, 0], self._suspicion * doubt, 0.0)
            gains -= (_FADING + xp.take(doubt, graph.targets)) * log_ages
            gains -= xp.take(suspicion, graph.targets)
        # Where few come back, the door by which an object has left is every newcomer's too.
        has_left = xp.take(encoder.is_outside(graph.before), graph.sources) & is_return
        gains = xp.where(has_left, gains - _DEPARTURE, gains)
        anywhere = graph.prior - xp.maximum(place, 0.0) + 1
        return xp.where(has_left & self._few_return, xp.minimum(gains, anywhere), gains)

    def calibrated(self, confidence: Array, is_new: Array, *, refined: bool = False) -> Array:
        """What a user is told, from the step's own `confidence` [rows], or from hindsight's."""
        xp, (link, birth) = backend(confidence), self._platt[refined]
        if link == (1, 0) and xp.is_known(xp.all(~is_new)):
            return confidence
        newness = xp.cast(is_new, confidence.dtype)
        slope, offset = (old + (new - old) * newness for old, new in zip(link, birth, strict=True))
        right = confidence**slope * xp.exp(offset)
        return right / (right + xp.maximum(1 - confidence, 0.0) ** slope)


def by_nearness(
    memory: Memory, frame: Frame, graph: Graph, looks: Array, scaling: Scaling
) -> Array:
    """[links]: the least that each gains, however badly it was forecast, as when an animal hops.

    A detection is likely to be an object of the previous frame if it is far nearer to that
    than one of the frame's would be by chance, unless it looks unlike it.
    """
    xp, axes = backend(looks), scaling.layout.places
    steps = xp.take(frame.seen.values, graph.targets) - xp.take(memory.slots.last, graph.sources)
    squares = xp.sum(xp.square(steps / scaling.spread)[:, :axes], -1) / axes + TINY
    rarity = -axes / 2 * xp.log(squares) - xp.log(xp.sum(frame.verdict.realness[:, 0], -1))
    _, size, other = encoder.log_ratios(graph.edges)
    nats = xp.minimum(rarity - _NEARNESS, _NEARNESS) + xp.minimum(size + other + looks, 0.0)
    is_recent = xp.take(memory.were_just_seen(frame.elapsed), graph.sources)
    return xp.where(is_recent & (frame.elapsed[0, 0] < 2) & (nats > 0), nats, IMPOSSIBLE)
