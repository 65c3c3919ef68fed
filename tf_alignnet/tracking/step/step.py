"""One frame of one stream: from a memory and detections to the next memory and their ids."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tf_alignnet.alignment import IMPOSSIBLE
from tf_alignnet.tracking.cues import camera, clutter, motion
from tf_alignnet.tracking.cues.appearance import ANYWHERE
from tf_alignnet.tracking.cues.catalogue import CUES, Cues, running_mean
from tf_alignnet.tracking.cues.motion import Slots
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.features.scaling import Scaling
from tf_alignnet.tracking.maths import neighbours
from tf_alignnet.tracking.maths.backends import Array, backend
from tf_alignnet.tracking.maths.densities import TINY
from tf_alignnet.tracking.maths.matching import link_log_odds
from tf_alignnet.tracking.step import candidates
from tf_alignnet.tracking.step.candidates import Offers, best_offers
from tf_alignnet.tracking.step.encoder import Encoder, log_ratios
from tf_alignnet.tracking.step.form import FOREVER, Form, named
from tf_alignnet.tracking.step.frame import Frame, Matches
from tf_alignnet.tracking.step.memory import MOST_REMEMBERED, Memory
from tf_alignnet.tracking.step.network import Graph, Network
from tf_alignnet.tracking.step.realism import Realism, by_nearness

# In place of an id: a real detection for which a full, closed population has none left.
NO_ROOM = -2

# The network is told of counts up to the greatest that it has learned from.
_MOST_COUNTED = 64.0
# Among clutter, a doubtful newcomer gets an id once it has been followed for this many frames, and
# a faint one for this many.
_PROOF, _FAINT_PROOF = 2, 2 * clutter.LASTING
# Among clutter, a link changes its slot if it is so sure, or once that is so many intervals old.
WRITTEN, _WAIT = 0.85, 5.0


class Step:
    """An `AlignNet` between a forecast of each remembered object and a frame's detections.

    It runs in NumPy if its weights are arrays, and in TensorFlow if they are tensors.

    Args:
        form: What the table is like, and what the user rules out.
        weights: Those of `scaling/`, `forecast/`, `lifetimes/` and `aligner/`, and of any
            `clutter/` and cues.
        network: The gains of a `Graph`'s links. By default a `Network` of the `aligner/` weights.
    """

    def __init__(
        self,
        form: Form,
        weights: Mapping[str, Array],
        network: Callable[[Graph], Array] | None = None,
    ):
        self.form, self.weights, self.layout = form, dict(weights), form.layout
        self.network = network or Network(named(weights, "aligner"))
        self.scaling = Scaling(form.columns, form.layout, **named(weights, "scaling"))
        self.forecast = motion.Forecast(form.layout, self.scaling.spread, weights["forecast/head"])
        self.cues = Cues(form.columns, {name: named(weights, name) for name in CUES})
        noise = named(weights, "clutter")
        self.clutter = clutter.Clutter(**noise) if noise else None
        facts = weights["lifetimes/facts"]
        self.encoder = Encoder(self.scaling, facts, (self.cues.width > 0, bool(noise), form.still))
        self.realism = Realism(facts, form, cluttered=bool(noise))

    def changed(self, weights: Mapping[str, Array] = {}, **form: Any) -> "Step":
        """A step with some other weights, or other fields of its `Form`."""
        network = None if named(weights, "aligner") else self.network
        return Step(dataclasses.replace(self.form, **form), {**self.weights, **weights}, network)

    def limited(self, max_age: int | None, **others: Any) -> "Step":
        """A step with other limits. `max_age` is the longest absence in frames, or None."""
        # An absence of n frames gives the age n + 1, and half a frame allows for rounding.
        frames_an_interval = float(self.scaling.stride / self.scaling.tick)
        longest = FOREVER if max_age is None else (max_age + 1.5) / frames_an_interval
        return self.changed(longest=min(longest, FOREVER), **others)

    def backwards(self) -> "Step":
        """A step for the same frames in reverse, in which the table's flow runs the other way."""
        head = self.weights["forecast/head"].copy()
        head[:, motion.MEAN_TERMS.index("flow"), : self.layout.position] *= -1
        return self.changed({"forecast/head": head})

    def read(self, inputs: Array) -> Seen:
        """From float64 [rows, inputs], as `Columns.read` gives them."""
        with np.errstate(all="ignore"):
            score = self.clutter.score(inputs) if self.clutter else inputs[:, :0]
            return Seen(*self.scaling.scale(inputs), score, self.cues.encode(inputs))

    def advance(
        self, memory: Memory, time: Array, seen: Seen, min_length: int | None = None
    ) -> tuple[Memory, Array, Array]:
        """The next memory, and each detection's id and confidence [seen].

        The confidence of a match is its probability, and that of a new object the probability that
        it matches no slot. A track that has been seen under `min_length` times gives -1. A frame
        with no detection changes nothing.
        """
        xp = backend(seen.mask)

        def of_some() -> tuple[Memory, Array, Array]:
            [rows] = xp.nonzero(seen.mask)
            later, ids, confidence = xp.cond(
                xp.rows(rows) > 0,
                lambda: self._advance(memory, time, seen.take(rows), min_length),
                lambda: (memory, xp.cast(rows, np.int32), xp.cast(rows, np.float32)),
            )
            zeros = xp.zeros_like(seen.mask, np.int32)
            confidence = xp.updated(xp.cast(zeros, np.float32), rows, confidence)
            return later, xp.updated(zeros - 1, rows, ids), confidence

        if xp.is_known(xp.all(seen.mask) & (xp.rows(seen.mask) > 0)):
            return self._advance(memory, time, seen, min_length)
        return of_some()

    def _advance(
        self, memory: Memory, time: Array, seen: Seen, min_length: int | None
    ) -> tuple[Memory, Array, Array]:
        xp = backend(seen.mask)
        memory, frame = self._arrived(memory, time, seen)

        def all_new() -> Matches:
            ones = xp.ones_like(seen.values[:, 0])
            return Matches(xp.cast(-ones, np.int32), ones, 0 * frame.drift, xp.false)

        matches = xp.cond(
            xp.rows(memory.slot_ids) > 0, lambda: self._matched(memory, frame), all_new
        )
        is_settled = xp.all(matches.slots >= 0) & xp.all(memory.slot_ids >= 0)
        memory, matches = xp.cond(
            is_settled, lambda: (memory, matches), lambda: self._started(memory, frame, matches)
        )
        memory = self.remembered(memory, frame, matches)
        if min_length is None and xp.is_known(is_settled):
            return memory, xp.take(memory.slot_ids, matches.slots), matches.confidence
        # A detection without a slot looks at a spare one.
        slots = xp.where(matches.slots >= 0, matches.slots, xp.rows(memory.slot_ids))
        ids, counts = (
            xp.take(xp.padded(x, 1), slots) for x in (memory.slot_ids, memory.slots.count)
        )
        shown = (counts[:, 0] >= (min_length or 1)) & (ids >= 0)
        ids = xp.where(shown, ids, xp.minimum(matches.slots, -1))
        return memory, ids, xp.where(shown, matches.confidence, 0.0)

    def _arrived(self, memory: Memory, time: Array, seen: Seen) -> tuple[Memory, Frame]:
        """The memory at a later time, and that frame."""
        xp = backend(seen.mask)
        is_first = (memory.next_id == 0) & (xp.rows(memory.slot_ids) == 0)
        elapsed = xp.cond(is_first, lambda: 0 * time, lambda: time - memory.last_frame)
        elapsed = xp.cast(elapsed / self.scaling.stride[None, None], np.float32)
        age = memory.slots.age + elapsed
        kept = None
        if self.form.max_objects is None:
            kept = memory.fitting(age[:, 0] <= self.form.longest, xp.rows(seen.mask))
            if self.clutter:  # What may be clutter is forgotten after two misses.
                kept &= (memory.slot_ids >= 0) | (age[:, 0] <= 3)
        reach = xp.max(xp.dot(seen.values, self.layout.outwards), -2, True)
        bounds = xp.cond(is_first, lambda: reach, lambda: xp.maximum(memory.bounds, reach))
        aged = memory._replace(slots=memory.slots._replace(age=age), last_frame=time, bounds=bounds)
        if kept is not None:
            aged = self.retained(aged, kept)

        sides = self.scaling.sides(seen.values)[0] if self.layout.boxes else None
        near = clutter.overlaps(seen.values, sides, self.scaling)
        cover = clutter.cover(xp.max(near.sizes, -1, True), seen)
        realness = self.clutter.judge(seen.score, near) if self.clutter else xp.ones_like(cover)
        drift = memory.velocity * xp.minimum(elapsed, float(motion.AGE_KNOTS[1]))
        return aged, Frame(seen, sides, near, clutter.Verdict(realness, cover), elapsed, drift)

    def retained(self, memory: Memory, kept: Array) -> Memory:
        """The memory with only the slots that are `kept`, bool [slots]."""
        xp = backend(kept)
        return xp.cond(xp.all(kept), lambda: memory, lambda: memory.only(kept))

    def _matched(self, memory: Memory, frame: Frame) -> Matches:
        """The matches that are obvious, if all of this frame's are, and otherwise the aligner's."""
        xp, seen, slots = backend(memory.bounds), frame.seen, memory.slots
        is_recent = memory.were_just_seen(frame.elapsed)
        predicted = self.forecast.predict(slots, frame.drift)

        def aligned() -> Matches:
            offers = best_offers(self.form, slots, predicted, is_recent, frame)
            return self._aligned(memory, frame, offers)

        form = self.form
        if self.cues.width or form.shaky or form.max_distance is not None or form.longest < 2:
            return aligned()
        is_simple = (xp.rows(seen.values) <= neighbours.FEW) & (frame.elapsed[0, 0] < 2)
        if self.clutter:
            is_simple &= xp.all(frame.verdict.realness >= clutter.LIKELY_REAL)
        best, chances, are_obvious = xp.cond(
            is_simple,
            lambda: candidates.obvious(predicted, seen, is_recent, self.layout),
            lambda: (xp.positions(seen.mask), seen.values[:, 0], xp.false),
        )
        return xp.cond(
            are_obvious, lambda: Matches(best, chances, 0 * frame.drift, xp.false), aligned
        )

    def _aligned(self, memory: Memory, frame: Frame, offers: Offers) -> Matches:
        """Matches slots and detections one to one, likeliest link first."""
        xp, seen, slots = backend(memory.bounds), frame.seen, memory.slots
        graph, ruled_out, looks = self.graph(memory, frame, offers)
        sources, targets = graph.sources, graph.targets
        count, cut = xp.rows(seen.values), offers.show_cut(frame)
        gains = self.realism.adjusted(self.network(graph), graph, frame.verdict)
        if not self.clutter:
            least = by_nearness(memory, frame, graph, looks[:, 0], self.scaling)
            gains = xp.maximum(gains, least)
            # Animals that are startled all hop at once, but not far.
            cut &= xp.sum(xp.cast(least > 1, np.float32), -1) <= offers.recent / 2
        is_cut = cut & (log_ratios(graph.edges)[0] < 2)
        is_cut |= xp.take(slots.strength[:, 0], sources) < 0
        gains = self.bounded(gains, graph.edges, looks[:, 0], is_cut)
        if self.form.max_objects is not None:
            ruled_out |= xp.take(slots.age[:, 0], sources) > self.form.longest
        gains = xp.where(ruled_out, IMPOSSIBLE, gains)
        gains = self._within_reach(gains, slots, sources, seen, targets)
        log_odds = self.log_odds(memory, graph, gains)
        won = xp.greedy_matching(sources, targets, xp.where(gains > 0, log_odds, IMPOSSIBLE))

        chances, rows = xp.sigmoid(log_odds), xp.take(targets, won)
        is_new = xp.maximum(1 - xp.cast(xp.segment_sum(chances, targets, count), np.float32), 0.0)
        taken = xp.updated(xp.zeros_like(is_new, np.int32) - 1, rows, xp.take(sources, won))
        return Matches(taken, xp.updated(is_new, rows, xp.take(chances, won)), offers.shift, cut)

    def bounded(self, gains: Array, edges: Array, looks: Array, is_cut: Array) -> Array:
        """A network's `gains` [links], within what holds in any table.

        A still object is where it was, and one that looks like no other may be anywhere. Across a
        cut, only appearance brings an object back.
        """
        xp, (place, size, other) = backend(gains), log_ratios(edges)
        if self.form.still:
            return 2 * place + size + other + looks - ANYWHERE / 2
        alike = looks + other - ANYWHERE / 2
        gains = xp.where(is_cut, xp.minimum(gains, alike), gains)
        gains = xp.maximum(gains, alike) if self.form.distinct else gains
        return xp.maximum(gains, looks - ANYWHERE) if self.cues.width else gains

    def log_odds(self, memory: Memory, graph: Graph, gains: Array) -> Array:
        """[links]: of each link of a frame's graph, given that links are one to one."""
        count = backend(gains).rows(graph.before) + backend(gains).rows(graph.after)
        return link_log_odds(graph.sources, graph.targets, gains, count)

    def graph(self, memory: Memory, frame: Frame, offers: Offers) -> tuple[Graph, Array, Array]:
        """The aligner's graph; and for each link, whether it is a filler, and `Cues.log_ratio`."""
        xp, seen, slots, encoder = backend(memory.bounds), frame.seen, memory.slots, self.encoder
        offered = self.cues.with_lookalikes(offers.offered, memory.descriptors, seen.descriptors)
        sources, offered = xp.row_numbers(offered), xp.reshape(offered, [-1])
        targets = xp.maximum(offered, -1 - offered)

        real, recent = xp.sum(frame.verdict.realness[:, 0], -1), offers.recent
        crowd, shift = self.weights["lifetimes/crowd"], xp.sum(xp.abs(offers.shift[0]), -1)
        missing = (crowd - recent) * xp.sign(crowd)
        about = xp.row([recent, real - recent, missing, xp.rows(slots.age), 4 * offers.lost, shift])
        about = xp.minimum(xp.maximum(about, -_MOST_COUNTED / 8), _MOST_COUNTED)
        about = xp.tiled(about, xp.rows(seen.values))
        own = [xp.cast(memory.slot_ids[:, None] < 0, np.float32)], [*frame.verdict, about]
        nodes = encoder.nodes(slots, offers.predicted, seen.values, memory.bounds, own)
        descriptors = xp.take(memory.descriptors, sources), xp.take(seen.descriptors, targets)
        looks = self.cues.log_ratio(*descriptors)
        expected = xp.take(encoder.expectations(slots, offers.predicted), sources)
        observed = xp.take(encoder.observations(seen, frame.sides), targets)
        edges = encoder.edges(expected, observed, looks)
        return Graph(*nodes, *edges, sources, targets), offered < 0, looks

    def _started(self, memory: Memory, frame: Frame, matches: Matches) -> tuple[Memory, Matches]:
        """Gives each real detection that continues no track an id, and a faint one a slot."""
        xp, most, held = backend(matches.slots), self.form.max_objects, memory.slot_ids
        is_free = matches.slots < 0
        slots = xp.where(is_free, xp.rows(held), matches.slots)
        is_real = is_wanted = lacks_id = is_free | (xp.take(xp.padded(held, 1), slots) < 0)
        if self.clutter:
            realness = self.clutter.if_new(frame.seen.score, frame.overlaps, ~lacks_id)
            counts = xp.take(xp.padded(memory.slots.count, 1), slots)[:, 0]
            is_apart = (frame.verdict.cover[:, 0] < clutter.OVERLAP_KNOTS[0]) & (realness > 0)
            is_likely = realness >= clutter.LIKELY_REAL
            is_sure = is_free & (matches.confidence >= clutter.LIKELY_REAL)
            is_sure &= is_apart | (self.form.columns.confidence is not None)
            is_sure |= (counts >= _PROOF) | (memory.next_id == 0) | (most is not None)
            is_sure |= self.weights["clutter/threshold"] > -np.inf
            jitter = xp.take(xp.padded(memory.slots.jitter, 1), slots)[:, : self.layout.places]
            is_steady = (counts >= _FAINT_PROOF) & (xp.square(xp.max(jitter, -1)) < candidates.LOST)
            is_real = lacks_id & ((is_likely & is_sure) | (is_apart & is_steady))
            is_wanted = is_likely | (is_apart & (most is None))
        [new] = xp.nonzero(is_free & is_wanted)
        if most is not None:
            new = new[: xp.maximum(most - xp.rows(held), 0)]
        slots = xp.where(is_free & is_real, NO_ROOM, matches.slots)
        slots = xp.updated(slots, new, xp.rows(held) + xp.positions(new))
        memory = memory.grown(xp.zeros_like(new, np.int32) - 1)

        born = slots[is_real & (slots >= 0)]
        slot_ids = xp.updated(memory.slot_ids, born, memory.next_id + xp.positions(born))
        memory = memory._replace(slot_ids=slot_ids, next_id=memory.next_id + xp.rows(born))
        matches = matches._replace(slots=slots)
        return memory, matches if most is None else self._forced(memory, frame, matches)

    def _forced(self, memory: Memory, frame: Frame, matches: Matches) -> Matches:
        """In a full, closed population, the detections left over go to the likeliest idle slots."""
        xp = backend(matches.slots)
        taken = matches.slots[matches.slots >= 0]
        is_idle = xp.updated(memory.slot_ids >= 0, taken, taken < 0)
        left, idle = (
            xp.nonzero(x)[0][:MOST_REMEMBERED] for x in (matches.slots == NO_ROOM, is_idle)
        )

        def extended() -> Matches:
            slots, seen = memory.slots.take(idle), frame.seen.take(left)
            costs, _ = candidates.all_costs(
                self.forecast.predict(slots, frame.drift), seen, self.layout
            )
            sources, targets = xp.nonzero(xp.ones_like(costs, bool))
            remembered = xp.take(memory.descriptors, xp.take(idle, sources))
            looks = self.cues.log_ratio(remembered, xp.take(seen.descriptors, targets))[:, 0]
            gains = self._within_reach(
                looks - xp.reshape(costs, [-1]), slots, sources, seen, targets
            )
            shares = xp.reshape(xp.softmax(xp.reshape(gains, [-1, xp.rows(left)]), 0), [-1])
            won = xp.greedy_matching(sources, targets, gains)
            rows = xp.take(left, xp.take(targets, won))
            return matches._replace(
                slots=xp.updated(matches.slots, rows, xp.take(idle, xp.take(sources, won))),
                confidence=xp.updated(matches.confidence, rows, xp.take(shares, won)),
            )

        return xp.cond(xp.rows(left) * xp.rows(idle) > 0, extended, lambda: matches)

    def remembered(self, memory: Memory, frame: Frame, matches: Matches) -> Memory:
        """Writes each detection to its slot, unless it is `_misleading`."""
        xp, seen, slots, width = backend(matches.slots), frame.seen, memory.slots, self.layout.width
        strength, count, taken = frame.verdict.strength, xp.rows(slots.age), matches.slots
        if self.clutter:
            taken = xp.where(self._misleading(slots, frame, matches), -1, taken)
        found = xp.concat([seen.values, seen.known, strength, xp.ones_like(strength)])
        values, known, strength, written = xp.split(
            xp.scattered(found, taken, count), (width, width, 1, 1)
        )
        counted = xp.where(slots.age <= frame.elapsed, known * slots.known, 0.0)
        common = camera.common_step(values - slots.last, counted, frame.drift + matches.shift)
        faded = xp.cond(matches.cut, lambda: 0 * slots.strength - 1, lambda: slots.strength)
        slots = slots._replace(carried=slots.carried + common, strength=faded)
        slots, means = motion.observe(slots, values, known, strength, written), memory.descriptors
        if self.cues.width:
            looks = xp.scattered(seen.descriptors, taken, count)
            means = xp.where(written > 0, running_mean(means, looks, slots.count), means)
        velocity = common / xp.maximum(frame.elapsed, TINY)
        return memory._replace(slots=slots, descriptors=means, velocity=velocity)

    def _misleading(self, slots: Slots, frame: Frame, matches: Matches) -> Array:
        """bool [seen]: a detection that may be a duplicate, or another object's.

        It gets the id, but the slot keeps what it knew, so a crossing is decided anew once the
        objects have parted. That must not use up a user's `max_age` or `max_distance`.
        """
        xp, form = backend(matches.slots), self.form
        ages, counts = (
            xp.take(xp.padded(x, 1), xp.maximum(matches.slots, 0))[:, 0]
            for x in (slots.age, slots.count)
        )
        wait = min(_WAIT, form.longest / _WAIT) * (form.max_distance is None)
        is_unsure = (matches.confidence < WRITTEN) & (ages < wait)
        return (is_unsure | frame.verdict.is_suspect[:, 0]) & (counts > _PROOF)

    def _within_reach(
        self, gains: Array, slots: Slots, sources: Array, seen: Seen, targets: Array
    ) -> Array:
        """The links' `gains`, or `IMPOSSIBLE` for one that is longer than `max_distance`."""
        if self.form.max_distance is None:
            return gains
        xp = backend(gains)
        ends = xp.take(slots.last, sources), xp.take(seen.values, targets)
        return xp.where(self.scaling.distance(*ends) <= self.form.max_distance, gains, IMPOSSIBLE)
