"""One frame of one stream: from a memory and detections to the next memory and their ids."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from alignnet_io.detections import Columns
from tf_alignnet.alignment import IMPOSSIBLE
from tf_alignnet.keras2 import keras
from tf_alignnet.tracking.cues import motion
from tf_alignnet.tracking.cues.catalogue import Cues, running_mean
from tf_alignnet.tracking.cues.clutter import LONGEST_WEAK_SPELL, Clutter, Verdict
from tf_alignnet.tracking.cues.lifetimes import LinkPrior
from tf_alignnet.tracking.cues.motion import FrameContext, Prediction, Slots
from tf_alignnet.tracking.features.layout import Layout, Seen
from tf_alignnet.tracking.features.scaling import Scaling
from tf_alignnet.tracking.maths.backends import NUMPY, Array, backend
from tf_alignnet.tracking.maths.matching import link_log_odds
from tf_alignnet.tracking.step import candidates, network
from tf_alignnet.tracking.step.encoder import MotionEncoder
from tf_alignnet.tracking.step.memory import Memory

# In place of an id: a real detection for which a full, closed population has none left.
NO_ROOM = -2
# An age that no slot reaches.
FOREVER = 1e30

# A link that is less likely than not is still made if it beats a new object by this many nats.
_CLEAR_GAIN = 2.0
# In a full, closed population, this many leftover detections a frame are given an absent id.
_MOST_FORCED = 256

T = TypeVar("T", Seen, Slots)


@dataclasses.dataclass(frozen=True)
class Constraints:
    """What the user rules out. None is no limit.

    Attributes:
        longest: The greatest age, in intervals, at which a slot is still matched.
        max_objects: The size of a closed population.
        max_distance: The furthest that an object moves between sightings, in the position's units.
        min_length: The sightings after which a stream shows a track's id.
    """

    longest: float = FOREVER
    max_objects: int | None = None
    max_distance: float | None = None
    min_length: int | None = None


class _Matches(NamedTuple):
    """For each detection: the slot that takes it, negative for none, and the confidence."""

    slots: Array
    confidence: Array

    @classmethod
    def none(cls, confidence: Array) -> Self:
        return cls(backend(confidence).zeros_like(confidence, np.int32) - 1, confidence)

    def with_links(self, slots: Array, rows: Array, confidence: Array) -> Self:
        xp = backend(rows)
        slots = xp.updated(self.slots, rows, slots)
        return type(self)(slots, xp.updated(self.confidence, rows, confidence))

    def taken(self, slots: Array) -> Array:
        """bool: whether each slot of a memory, of which `slots` has one value each, has a match."""
        xp = backend(slots)
        matched = self.slots[self.slots >= 0]
        return xp.updated(xp.zeros_like(slots, bool), matched, matched >= 0)


class _Frame(NamedTuple):
    """A frame's detections, none of them masked, and what is known of them before any matching."""

    seen: Seen
    verdict: Verdict
    context: FrameContext


class Step(keras.layers.Layer):
    """An `AlignNet` between a forecast of each remembered object and the cues that weigh its links.

    Its methods run in TensorFlow, and those of its `snapshot` in NumPy.

    Args:
        columns: The roles.
        layout: The features.
        cues: The width of each of the `CUES` that the table has.
        cluttered: Whether some detections are taken to be false or duplicates.
    """

    def __init__(self, columns: Columns, layout: Layout, cues: Mapping[str, int], cluttered: bool):
        super().__init__()
        self.layout, self.constraints = layout, Constraints()
        self.scaling = Scaling(columns, layout)
        self.cues, self.prior = Cues(columns, cues), LinkPrior()
        self.clutter = Clutter(layout, self.scaling.box_units) if cluttered else None
        self.forecast = motion.Forecast(layout)
        self.aligner = network.make_aligner(MotionEncoder(layout, self.scaling.box_units))

    def constrain(self, max_age: int | None, **others: Any) -> None:
        """Replaces all `constraints`. `max_age` is the longest absence in frames, or None."""
        # An absence of n frames gives the age n + 1, and half a frame allows for rounding.
        frames_an_interval = float(self.scaling.stride / self.scaling.tick)
        longest = FOREVER if max_age is None else (max_age + 1.5) / frames_an_interval
        self.constraints = Constraints(min(longest, FOREVER), **others)

    def read(self, inputs: Array) -> Seen:
        """From float64 [rows, inputs], as `Columns.read` gives them."""
        with np.errstate(all="ignore"):
            return Seen(*self.scaling.scale(inputs)[:-1], self.cues.encode(inputs))

    def predict(self, slots: Slots, context: FrameContext) -> Prediction:
        """The forecast of slots, to whose ages the frame's time has been added."""
        return self.forecast.predict(slots, context, self.scaling.horizon, self.scaling.spread)

    def advance(
        self, memory: Memory, frame: Array, seen: Seen, min_length: int | None = None
    ) -> tuple[Memory, Array, Array]:
        """The next memory, and each detection's id and confidence [seen].

        The confidence of a match is its probability, and that of a new object the probability that
        it matches no slot. A track that has been seen under `min_length` times gives -1. A frame
        with no detection changes nothing.
        """
        xp = backend(seen.mask)
        [rows] = xp.nonzero(seen.mask)
        memory, ids, confidence = xp.cond(
            xp.length(rows) > 0,
            lambda: self._advance(memory, frame, _taken(seen, rows), min_length),
            lambda: (memory, rows, xp.cast(rows, np.float32)),
        )
        if _are_all(rows, seen.mask):
            return memory, ids, confidence
        none = _Matches.none(xp.zeros_like(seen.mask, np.float32))
        return memory, *none.with_links(ids, rows, confidence)

    def _advance(
        self, memory: Memory, time: Array, seen: Seen, min_length: int | None
    ) -> tuple[Memory, Array, Array]:
        xp = backend(seen.mask)
        memory, context = self._aged(memory, time, seen)
        verdict = self.clutter.judge(seen) if self.clutter else Verdict.without_clutter(seen)
        frame = _Frame(seen, verdict, context)
        matches = self._continued(memory, frame)
        memory, matches = xp.cond(
            xp.any(matches.slots < 0),
            lambda: self._started(memory, frame, matches),
            lambda: (memory, matches),
        )
        memory = self._remembered(memory, frame, matches)
        slots, shown = xp.maximum(matches.slots, 0), matches.slots >= 0
        if min_length is not None:
            shown &= xp.take(memory.slots.count[:, 0], slots) >= min_length
        ids = xp.where(shown, xp.take(memory.slot_ids, slots), xp.minimum(matches.slots, -1))
        return memory, ids, xp.where(shown, matches.confidence, 0.0)

    def _aged(self, memory: Memory, time: Array, seen: Seen) -> tuple[Memory, FrameContext]:
        """The memory at a later time, and what that frame's objects share."""
        xp = backend(seen.mask)
        elapsed = xp.cond(memory.next_id > 0, lambda: time - memory.last_frame, lambda: 0 * time)
        elapsed = xp.cast(elapsed / self.scaling.stride[None, None], np.float32)
        if self.constraints.max_objects is None:
            memory = memory.forgetting(elapsed, self.constraints.longest, xp.length(seen.mask))
        context = motion.frame_context(self.layout, memory.scene, elapsed, memory.slots, seen)
        slots = memory.slots._replace(age=memory.slots.age + elapsed * xp.sign(memory.slots.count))
        return memory._replace(slots=slots, last_frame=time), context

    def _continued(self, memory: Memory, frame: _Frame) -> _Matches:
        """The tracks that the detections continue: by the aligner, and then by weak links."""
        xp, is_recent = backend(memory.scene), memory.slots.age[:, 0] <= self.constraints.longest
        [active] = xp.nonzero(memory.occupied & is_recent)

        def among_active() -> _Matches:
            slots = _taken(memory.slots, active)
            predicted = self.predict(slots, frame.context)
            matches = self._aligned(slots, xp.take(memory.descriptors, active), predicted, frame)
            matches = self._with_weak_links(matches, slots, predicted, frame)
            if _are_all(active, is_recent):
                return matches
            in_memory = xp.take(active, xp.maximum(matches.slots, 0))
            return _Matches(xp.where(matches.slots >= 0, in_memory, -1), matches.confidence)

        def all_new() -> _Matches:
            return _Matches.none(xp.ones_like(frame.seen.mask, np.float32))

        return xp.cond(xp.length(active) > 0, among_active, all_new)

    def _aligned(
        self, slots: Slots, remembered: Array, predicted: Prediction, frame: _Frame
    ) -> _Matches:
        """Matches slots and firm detections one to one, likeliest link first."""
        xp = backend(slots.age)
        count = xp.length(frame.seen.mask)
        sources, targets, gains = self._scored_links(slots, remembered, predicted, frame)
        log_odds = link_log_odds(sources, targets, gains, count + xp.length(slots.age[:, 0]))
        # One of many absent objects always fits a newcomer a little, so weak links are refused.
        allowed = gains > xp.where(log_odds > 0, 0.0, _CLEAR_GAIN)
        won = xp.greedy_matching(sources, targets, xp.where(allowed, log_odds, IMPOSSIBLE))

        chances = xp.sigmoid(log_odds)
        is_new = xp.maximum(1 - xp.cast(xp.segment_sum(chances, targets, count), np.float32), 0.0)
        matches = _Matches.none(is_new).with_links(
            *(xp.take(x, won) for x in (sources, targets, chances))
        )
        confidence = self.prior.confidence(matches.confidence, matches.slots >= 0)
        return _Matches(matches.slots, confidence)

    def _scored_links(
        self, slots: Slots, remembered: Array, predicted: Prediction, frame: _Frame
    ) -> tuple[Array, Array, Array]:
        """Each candidate link's slot, its detection, and its gain over a new object in nats."""
        xp, encoder, (seen, verdict, context) = backend(slots.age), self.aligner.encoder, frame
        firm = Seen(seen.values, seen.known, verdict.strength, ~verdict.weak)
        offered = candidates.choose(*predicted[:2], slots.count[:, 0] > 0, firm, self.layout)
        offered = self.cues.with_lookalikes(offered, remembered, seen.descriptors, firm.mask)
        exists = offered >= 0
        sources, targets = xp.nonzero(exists)[0], offered[exists]

        before = encoder.slot_objects(slots, context, predicted)
        after = encoder.seen_objects(firm, context, self.scaling.spread)
        gains = network.link_gains(self.aligner, before, after, offered)
        ages, doubtful = xp.take(slots.age[:, 0], sources), xp.take(verdict.doubtful, targets)
        gains += self.prior.gains(ages, doubtful, self.scaling.horizon)
        if self.cues.width:
            descriptors = xp.take(remembered, sources), xp.take(seen.descriptors, targets)
            gains = self.cues.weigh(gains, *descriptors)
        return sources, targets, self._within_reach(gains, slots, sources, seen, targets)

    def _with_weak_links(
        self, matches: _Matches, slots: Slots, predicted: Prediction, frame: _Frame
    ) -> _Matches:
        """Weak detections continue the recent tracks left over whose forecasts they overlap."""
        if (clutter := self.clutter) is None:
            return matches
        xp, weak = backend(slots.age), frame.seen._replace(mask=frame.verdict.weak)
        idle = (slots.age[:, 0] <= LONGEST_WEAK_SPELL) & ~matches.taken(slots.age[:, 0])

        def extended() -> _Matches:
            offered = candidates.choose(*predicted[:2], idle, weak, self.layout)
            exists = (offered >= 0) & idle[:, None]
            sources, targets = xp.nonzero(exists)[0], offered[exists]
            mean, scale = (xp.take(part, sources) for part in predicted[:2])
            chances = clutter.weak_chances(mean, scale, xp.take(weak.values, targets))
            gains = xp.where(chances > 0, chances, IMPOSSIBLE)
            gains = self._within_reach(gains, slots, sources, weak, targets)
            won = xp.greedy_matching(sources, targets, gains)
            return matches.with_links(*(xp.take(x, won) for x in (sources, targets, chances)))

        return xp.cond(xp.any(idle) & xp.any(weak.mask), extended, lambda: matches)

    def _started(self, memory: Memory, frame: _Frame, matches: _Matches) -> tuple[Memory, _Matches]:
        """Gives each real detection that continues no track the next free slot and a new id."""
        xp, most = backend(matches.slots), self.constraints.max_objects
        is_new = (matches.slots < 0) & (frame.seen.strength[:, 0] >= 0)
        if self.clutter and frame.verdict.overlaps:
            is_new &= self.clutter.may_start(frame.seen, frame.verdict.overlaps, matches.slots >= 0)
        [new] = xp.nonzero(is_new)
        held = xp.sum(xp.cast(memory.occupied, np.int32), -1)
        needed = held + xp.length(new) if most is None else xp.minimum(held + xp.length(new), most)
        memory = memory.grown(xp.maximum(needed - xp.length(memory.slot_ids), 0))
        free = xp.nonzero(~memory.occupied[:most])[0][: xp.length(new)]
        born = xp.length(free)

        slot_ids = xp.updated(memory.slot_ids, free, memory.next_id + xp.positions(free))
        memory = memory._replace(slot_ids=slot_ids, next_id=memory.next_id + born)
        slots = xp.updated(xp.where(is_new, NO_ROOM, matches.slots), new[:born], free)
        matches = matches._replace(slots=slots)
        return memory, matches if most is None else self._forced(memory, frame, matches)

    def _forced(self, memory: Memory, frame: _Frame, matches: _Matches) -> _Matches:
        """In a full, closed population, the detections left over go to the likeliest idle slots."""
        xp = backend(matches.slots)
        left = xp.nonzero(matches.slots == NO_ROOM)[0][:_MOST_FORCED]
        idle = xp.nonzero(memory.occupied & ~matches.taken(memory.slot_ids))[0][:_MOST_FORCED]

        def extended() -> _Matches:
            slots, seen = _taken(memory.slots, idle), _taken(frame.seen, left)
            costs = candidates.all_costs(*self.predict(slots, frame.context)[:2], seen, self.layout)
            sources, targets = xp.nonzero(xp.ones_like(costs, bool))
            gains = self._within_reach(xp.merge(-costs, -1), slots, sources, seen, targets)
            shares = xp.softmax(xp.reshape(gains, [-1, xp.length(left)]), 0)
            won = xp.greedy_matching(sources, targets, gains)
            links = xp.take(idle, sources), xp.take(left, targets), xp.merge(shares, -1)
            return matches.with_links(*(xp.take(x, won) for x in links))

        return xp.cond(xp.length(left) * xp.length(idle) > 0, extended, lambda: matches)

    def _remembered(self, memory: Memory, frame: _Frame, matches: _Matches) -> Memory:
        """Writes each detection to its slot. A weak one is written only to a new slot."""
        xp, (seen, verdict, context), width = backend(matches.slots), frame, self.layout.width
        is_written = matches.slots >= 0
        if self.clutter:
            is_written &= ~(verdict.weak & xp.take(memory.occupied, xp.maximum(matches.slots, 0)))
        found, written = (
            xp.concat([seen.values, seen.known, verdict.strength]),
            matches.slots[is_written],
        )
        taken = xp.scattered(found[is_written], written, xp.length(memory.slot_ids))
        slots, velocity = motion.observe(memory.slots, context, *xp.split(taken, (width, width, 1)))
        means = memory.descriptors
        if self.cues.width:
            old, counts = xp.take(means, written), xp.take(slots.count, written)
            new = running_mean(old, seen.descriptors[is_written], counts)
            means = xp.updated(means, written, new)
        scene = xp.concat([velocity, context.low, context.high])
        return memory._replace(slots=slots, descriptors=means, scene=scene)

    def _within_reach(
        self, gains: Array, slots: Slots, sources: Array, seen: Seen, targets: Array
    ) -> Array:
        """The links' `gains`, or `IMPOSSIBLE` for one that is longer than `max_distance`."""
        if self.constraints.max_distance is None:
            return gains
        xp = backend(gains)
        distances = self.scaling.distance(
            xp.take(slots.last, sources), xp.take(seen.values, targets)
        )
        return xp.where(distances <= self.constraints.max_distance, gains, IMPOSSIBLE)


def _are_all(rows: Array, among: Array) -> bool:
    """Whether distinct `rows` are known to be all of those, which saves copying."""
    return backend(rows) is NUMPY and len(rows) == len(among)


def _taken(parts: T, rows: Array) -> T:
    if _are_all(rows, parts[0]):
        return parts
    return type(parts)(*[backend(rows).take(part, rows) for part in parts])
