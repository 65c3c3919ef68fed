"""Runs the steps of a scene with time. Each then has moments, as well as a set.

A "time" step gives a window of moments. The step above it, and that step's clauses, look only
within the window. So a tree's times are run first, each from the leaves up.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import EVENTS, HEADINGS, MEETINGS, ORDINALS, TIME_ORDERS, TIMES
from nsm_keras.tree.language.instruction_set import one_hot
from nsm_keras.tree.language.trees import MAX_DEPTH, Trees, may_occur, scene_of
from nsm_keras.tree.machine import boxes
from nsm_keras.tree.machine import histories as moments
from nsm_keras.tree.machine.graphs import Graphs
from nsm_keras.tree.machine.histories import Histories
from nsm_keras.tree.machine.operations import Level
from nsm_keras.tree.machine.sets import TINY, best, scaled, sharpen

# The readouts that say something of the moments at which their test holds.
READOUTS = ("when", "frame", "duration", "occasions", "direction", "speed", "place")
_NOUNS = ("name", "thing", "either")
_STATED = 0.95  # A label this likely, such as "standing", counts before what the motion shows.


class Heard(NamedTuple):
    """What the steps that have run have told their parents. Row 0 is the readout's.

    Attributes:
        windows: [1 + steps, moments] the moments that a step's times allow.
        cues: [1 + steps, moments] those at which any child holds.
        leads: [1 + steps, objects, moments] when the clause holds that a noun takes its time from.
        when: [steps, objects, moments] when each step that has run holds of each object.
    """

    windows: tf.Tensor
    cues: tf.Tensor
    leads: tf.Tensor
    when: tf.Tensor


def is_supported(trees: Trees, graphs: Graphs) -> tf.Tensor:
    """[trees] false if a tree asks for a time, or for seconds, that its scene does not have."""
    needs_time = trees.does("time") | trees.has(*TIME_ORDERS, *HEADINGS, "starting", "stopping")
    needs_time = trees.any(needs_time & ~trees.has("ever", "always")) | trees.reads(*READOUTS)
    if graphs.histories is None:
        return ~needs_time
    scenes = scene_of(tf.range(tf.size(trees.readout)))
    is_met = ~needs_time | tf.gather(graphs.histories.has_time(), scenes)
    return is_met & (
        ~trees.any(trees.has("seconds")) | tf.gather(graphs.histories.has_seconds(), scenes)
    )


@dataclasses.dataclass
class Timing:
    """How the steps of some trees bear on each other's moments. Every property is [steps].

    Attributes:
        described: [steps, objects] how well a step's words fit the objects' labels.
    """

    trees: Trees
    graphs: Graphs
    histories: Histories
    described: tf.Tensor

    def __post_init__(self) -> None:
        for name, value in vars(Timing).items():  # A graph's loop cannot keep what it computes.
            if isinstance(value, functools.cached_property):
                getattr(self, name)

    def turns(self, depths: tf.Tensor) -> tf.Tensor:
        """The depths, changed so that all that lies under a time is deeper than its siblings."""
        keys = depths + MAX_DEPTH * self.trees.count_above(self.trees.does("time"))
        distinct = tf.sort(tf.unique(keys).y)
        return tf.searchsorted(distinct, keys)

    def silence(self) -> Heard:
        """Before any step has run."""
        steps, (objects, length) = (
            tf.size(self.trees.tree),
            tf.unstack(tf.shape(self.histories.paths)[1:3]),
        )
        windows, when = tf.ones([1 + steps, length]), tf.zeros([1 + steps, objects, length])
        return Heard(windows, 0 * windows, when, when[1:])

    def has_child(self, is_marked: tf.Tensor) -> tf.Tensor:
        """Whether a step has a marked child."""
        return self._of_children(tf.cast(is_marked, tf.int32)) > 0

    def under(self, *times: str) -> tf.Tensor:
        """Whether a step's window comes from one of these times."""
        return tf.gather(
            self.has_child(self.trees.does("time") & self.trees.has(*times)), self.source
        )

    @functools.cached_property
    def has_time(self) -> tf.Tensor:
        """Whether its scene has a history."""
        return tf.gather(self.histories.has_time(), scene_of(self.trees.tree))

    @functools.cached_property
    def is_clause(self) -> tf.Tensor:
        """Whether it is an attribute or a relation."""
        return self.trees.does("attribute", "sources", "targets")

    @functools.cached_property
    def is_event(self) -> tf.Tensor:
        """Whether the history decides it, and not the labels."""
        is_stated = self.trees.has("moving", "still") & (best(self.described)[:, 0] > _STATED)
        return self.is_clause & self.trees.has(*EVENTS, *MEETINGS) & self.has_time & ~is_stated

    @functools.cached_property
    def source(self) -> tf.Tensor:
        """The step whose times confine it: itself, its noun, or the first root."""
        trees, own = self.trees, tf.range(tf.size(self.trees.tree))
        is_timed = self.has_child(trees.does("time"))
        first = trees.largest(tf.where(trees.is_root("first") & is_timed, own + 1, 0)) - 1
        outer = tf.where(trees.parent < 0, tf.gather(first, trees.tree), trees.parent)
        is_free = trees.does("time") | (
            (trees.parent >= 0) & trees.does(*_NOUNS) & ~trees.alternative
        )
        is_free |= trees.definite & (trees.parent < 0)
        outer = tf.where(is_timed | is_free | (outer < 0), own, outer)
        outer = tf.gather(outer, outer)
        return tf.gather(outer, outer)

    @functools.cached_property
    def is_windowed(self) -> tf.Tensor:
        """Whether any time confines it."""
        return self.under(*TIMES) & self.has_time

    @functools.cached_property
    def leads(self) -> tf.Tensor:
        """Whether it gives its noun its moments, as the last event or else the last clause does."""
        trees = self.trees
        key = tf.where(self.is_clause, 1 + trees.head + tf.where(self.is_event, 1 << 10, 0), 0)
        return (key > 0) & (trees.parent >= 0) & (key == trees.of_parent(self._of_children(key)))

    @functools.cached_property
    def is_place_of_event(self) -> tf.Tensor:
        """Whether it says where its parent happens, as in "stops next to the dog"."""
        return self.leads & self.trees.of_parent(self.is_event & self.trees.does("attribute"))

    @functools.cached_property
    def is_occasional(self) -> tf.Tensor:
        """Whether one moment is enough, even for "still" and for a heading."""
        trees = self.trees
        is_read = trees.is_root("test") & tf.gather(trees.reads(*READOUTS), trees.tree)
        is_cue = self.leads & trees.of_parent(trees.of_parent(trees.does("time")))
        is_cue |= self.is_place_of_event
        return (is_read | is_cue | self.under("ever", "busiest", "emptiest")) & self.has_time

    @functools.cached_property
    def event(self) -> tf.Tensor:
        """Its place in `EVENTS`, or 0. In "leaves before the cube", the cube's is "leaving"."""
        trees = self.trees
        own = tf.argmax(one_hot(trees.argument, EVENTS), axis=1, output_type=tf.int32)
        own = tf.where(self.is_event, own, 0)
        echoes = trees.of_parent(trees.does("time")) & trees.does(*_NOUNS)
        echoes &= ~self.has_child(self.is_event)
        return tf.where(echoes, trees.of_parent(trees.of_parent(own)), own)

    @functools.cached_property
    def peaks(self) -> tf.Tensor:
        """[steps, 2] whether it is asked at the moment with the most objects, and the fewest."""
        asked = [self.has_child(self.trees.has(time)) for time in ("busiest", "emptiest")]
        return tf.stack(asked, axis=1) & self.has_time[:, None]

    @functools.cached_property
    def is_lasting(self) -> tf.Tensor:
        """Whether it must hold throughout its window."""
        return self.under("always") | (self.trees.has("still") & ~self.is_occasional)

    @functools.cached_property
    def must_be_seen(self) -> tf.Tensor:
        """Whether it is a noun or a time that keeps only the objects in view in its window."""
        trees = self.trees
        is_confined = self.is_windowed & ~self.has_child(trees.has("hidden")) & ~trees.negated
        return (trees.does(*_NOUNS) & is_confined) | (trees.does("time") & self.has_time)

    @functools.cached_property
    def number(self) -> tf.Tensor:
        """That of its child, for a time on the clock."""
        return self._of_children(self.trees.number)

    @functools.cached_property
    def orders(self) -> tf.Tensor:
        """[steps, TIME_ORDERS] those by which its children rank its objects."""
        asked = one_hot(self.trees.argument, TIME_ORDERS)
        return self._of_children(
            tf.where((self.trees.does("rank") & self.has_time)[:, None], asked, 0)
        )

    def _of_children(self, values: tf.Tensor) -> tf.Tensor:
        """[steps, ...] the largest value among each step's children, but at least 0."""
        parents = self.trees.parent
        return tf.maximum(tf.math.unsorted_segment_max(values, parents, tf.size(parents)), 0)


@dataclasses.dataclass
class TimedLevel:
    """The steps of one turn, with their moments. Making it moves `level.boxes` into the window."""

    timing: Timing
    level: Level
    heard: Heard

    def __post_init__(self) -> None:
        level, histories = self.level, self.timing.histories
        self._histories, self._mask = histories, level.of_scene(histories.mask)
        window = tf.gather(self.heard.windows, level.of(self.timing.source) + 1)
        if may_occur(is_time := level.does("time")):
            window = tf.where(is_time, self._times(), window)
        self._window = (window * self._mask)[:, None]
        self._in_view = histories.event("visible", level.scenes)
        self._present = self._in_view * self._window
        if may_occur(is_windowed := self._of(self.timing.is_windowed)):
            then = histories.boxes_at(level.scenes, self._present)._replace(size=level.boxes.size)
            pairs = zip(then, level.boxes, strict=True)
            level.boxes = boxes.Boxes(*(tf.where(is_windowed, *pair) for pair in pairs))
        self._holds, self.is_dynamic = self._held()
        is_denied = (self.is_dynamic & self._of(level.trees.negated))[:, :, None]
        self.when = self._window * tf.where(is_denied, self._scope() - self._holds, self._holds)

    def confine(self, sets: tf.Tensor) -> tf.Tensor:
        """[rows, objects] the sets, given those that the labels and the last boxes would give."""
        timing, trees = self.timing, self.level.trees
        is_occasional, is_present = self._of(timing.is_occasional), _ever(self._present)
        is_noun = self.level.does(*_NOUNS, "time")
        holds = tf.where(is_noun[:, :, None], self._in_view, self._holds)
        asked, is_net = (
            one_hot(self.level.of(trees.argument), HEADINGS),
            self._has(*HEADINGS) & ~is_occasional,
        )
        ever = _ever(holds * self._window)
        ever = self._in_rows(ever, is_net, self._histories.heading, asked, self._present)
        always = ever * (1 - _ever((self._scope() - holds) * self._window))
        held = tf.where(self._of(timing.is_lasting), always, ever)
        # What is out of view is not "not moving", so it passes here, to fail once that is negated.
        is_denied = self._of(trees.negated) & ~self._has("visible", "hidden")
        held = tf.where(is_denied, 1 - is_present * (1 - held), held)
        sets = tf.where(self._of(timing.must_be_seen), sets * held, sets)
        sets = tf.where(self.is_dynamic, held, sets)
        return self._at_the_peak(sets)

    def ranks(self) -> tuple[tf.Tensor, tf.Tensor]:
        """[rows, objects] the scores in the orders of time, and [rows, 1] the places to skip."""
        level, histories = self.level, self._histories
        places = tf.cumsum(self._mask, axis=1)[:, None]
        first, last = (
            tf.reduce_sum(f(self.when) * places, 2) for f in (moments.first_of, moments.last_of)
        )
        has_event = self._of(self.timing.has_child(self.timing.is_event))
        speed, length = (
            scaled(histories.speeds(level.scenes, self.when)),
            tf.reduce_sum(self.when, 2),
        )
        scores = dict.fromkeys(("earliest", *ORDINALS), -first)
        scores |= {"latest": tf.where(has_event, last, first), "fastest": speed, "slowest": -speed}
        scores |= {"longest": tf.round(length), "briefest": -tf.round(length)}
        orders = level.of(self.timing.orders)
        passed = np.array(
            [ORDINALS.index(x) + 1 if x in ORDINALS else 0 for x in TIME_ORDERS], "f4"
        )
        stacked = tf.stack([scores[order] for order in TIME_ORDERS], axis=2)
        return tf.einsum("sor,sr->so", stacked, orders), orders @ passed[:, None]

    def tell(self, sets: tf.Tensor) -> Heard:
        """What has been heard once these steps, which found `sets`, have spoken."""
        level, heard, is_time = self.level, self.heard, self.level.does("time")
        parents, window = level.of(level.trees.parent)[:, None] + 1, self._window[:, 0]
        cues = tf.where(is_time, window, tf.reduce_max(sharpen(sets[:, :, None] * self.when), 1))
        leads = tf.where(self._of(self.timing.leads)[:, :, None], self.when, 0.0)
        return Heard(
            windows=tf.tensor_scatter_nd_min(
                heard.windows, parents, tf.where(is_time, window, 1.0)
            ),
            cues=tf.tensor_scatter_nd_max(
                heard.cues, parents, tf.where(level.does("number"), 0.0, cues)
            ),
            leads=tf.tensor_scatter_nd_add(heard.leads, parents, leads),
            when=tf.tensor_scatter_nd_add(heard.when, level.steps[:, None], self.when),
        )

    def _of(self, of_steps: tf.Tensor) -> tf.Tensor:
        """[rows, 1]"""
        return self.level.of(of_steps)[:, None]

    def _has(self, *arguments: str) -> tf.Tensor:
        return self._of(self.level.trees.has(*arguments))

    def _scope(self) -> tf.Tensor:
        """[rows, objects, moments] the moments at which a step can be said to hold or to fail."""
        is_of_view = self._has("visible", "hidden") | self.level.does(*_NOUNS)
        return tf.where(is_of_view[:, :, None], self._mask[:, None], self._in_view)

    def _times(self) -> tf.Tensor:
        """[rows, moments] what each step would give, if it were a time."""
        level, mask, histories = self.level, self._mask, self.timing.histories
        cue = tf.gather(self.heard.cues, level.steps + 1)
        has_begun = moments.so_far(cue)
        windows = dict.fromkeys(TIMES, mask) | {
            "start": moments.first_of(mask),
            "halfway": moments.first_of(tf.cumsum(mask, 1) / (tf.reduce_sum(mask, 1, True) + 0.5)),
            "end": moments.last_of(mask),
            "during": cue,
            "before": (1 - has_begun) * best(cue),
            "after": moments.earlier(has_begun),
            "seconds": self._on_the_clock(histories.seconds),
            "frames": self._on_the_clock(histories.frames),
        }
        stacked = tf.stack([windows[name] for name in TIMES], axis=2)
        return tf.einsum("smt,st->sm", stacked, one_hot(level.of(level.trees.argument), TIMES))

    def _on_the_clock(self, times: tf.Tensor) -> tf.Tensor:
        """The moment nearest to a number. Only "before" and "after" take one past the end."""
        level, trees = self.level, self.level.trees
        distances = tf.abs(level.of_scene(times) - self._of(self.timing.number))
        distances = tf.where(self._mask > 0, distances, 1 / TINY)
        nearest = tf.reduce_min(distances, axis=1, keepdims=True)
        is_near = nearest <= best(level.of_scene(self.timing.histories.lengths(times)))
        is_a_bound = self._of(trees.of_parent(trees.does("time")))
        return moments.first_of(
            tf.cast((distances == nearest) & (is_near | is_a_bound), tf.float32)
        )

    def _held(self) -> tuple[tf.Tensor, tf.Tensor]:
        """When each step holds, whatever its window; and [rows, 1] whether that decides its set."""
        level, timing, histories, graphs = (
            self.level,
            self.timing,
            self._histories,
            self.level.graphs,
        )
        places = tf.stack([level.scenes, level.of(timing.event)], axis=1)
        holds = tf.gather_nd(histories.events, places)
        lead = tf.gather(self.heard.leads, level.steps + 1)
        is_led = timing.has_child(timing.leads) & (timing.event == 0)
        holds = tf.where(self._of(is_led)[:, :, None], lead, holds)
        holds *= tf.where(
            self._of(timing.has_child(timing.is_place_of_event))[:, :, None], lead, 1.0
        )

        is_event = self._of(timing.is_event)
        is_timed = self._of(timing.is_windowed | timing.is_occasional)
        attributes = level.of(graphs.box_attribute_matches)
        attributes = tf.where(np.isin(boxes.ATTRIBUTES, ("large", "small")), 0.0, attributes)
        is_placed = is_timed & ~is_event & level.does("attribute") & (best(attributes) > 0.5)
        relations = tf.concat([graphs.box_matches, histories.depth_matches], axis=1)
        relations = level.directed(level.of(relations))[:, :, 0]
        # A scene of many objects has no edges, and its relations are those of any moment.
        has_no_edges = tf.reduce_max(graphs.relation_probabilities, axis=[1, 2]) == 0
        is_timed |= level.of_scene(has_no_edges & histories.has_time())[:, None]
        is_related = (
            is_timed & ~is_event & level.does("sources", "targets") & (best(relations) > 0.5)
        )

        is_met, collides = is_event & self._has(*MEETINGS), self._has("colliding")[:, 0]
        members = level.members * best(level.inner)
        holds = self._in_rows(holds, is_met, histories.meeting, collides, sharpen(level.inner))
        holds = self._in_rows(holds, is_placed, histories.placed, attributes)
        holds = self._in_rows(holds, is_related, histories.related, relations, tf.round(members))
        return holds, is_event | is_placed | is_related

    def _in_rows(
        self, holds: tf.Tensor, is_chosen: tf.Tensor, function: Callable, *arguments: tf.Tensor
    ) -> tf.Tensor:
        """`holds`, with the chosen rows replaced by a function of their scenes and `arguments`."""
        if not may_occur(is_chosen):
            return holds
        rows = tf.where(is_chosen[:, 0])
        own: Sequence[tf.Tensor] = [tf.gather_nd(x, rows) for x in (self.level.scenes, *arguments)]
        return tf.tensor_scatter_nd_update(holds, rows, function(*own))

    def _at_the_peak(self, sets: tf.Tensor) -> tf.Tensor:
        """For "at once", keeps the one moment with the most objects of a set, or the fewest."""
        is_most, is_least = tf.split(self.level.of(self.timing.peaks), 2, axis=1)
        if not may_occur(is_peaked := is_most | is_least):
            return sets
        counts = tf.reduce_sum(sharpen(sets[:, :, None] * self.when), axis=1)
        counts = tf.where(self._window[:, 0] > 0, tf.where(is_most, counts, -counts), -1 / TINY)
        peak = tf.one_hot(tf.argmax(counts, axis=1), tf.shape(counts)[1])
        self.when *= tf.where(is_peaked, peak, 1.0)[:, None]
        return sets * tf.where(is_peaked, _ever(self.when), 1.0)


def _ever(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_max(values, axis=2)
