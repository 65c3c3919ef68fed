"""Runs some steps over the moments of their scenes. Each then has its moments, as well as a set."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import (
    HEADINGS,
    MEETINGS,
    ORDINALS,
    RIVALRIES,
    TIME_ORDERS,
    TIMES,
)
from nsm_keras.tree.language.instruction_set import one_hot
from nsm_keras.tree.language.trees import may_occur
from nsm_keras.tree.machine import boxes
from nsm_keras.tree.machine import histories as moments
from nsm_keras.tree.machine.operations import Level
from nsm_keras.tree.machine.sets import TINY, best, scaled, sharpen
from nsm_keras.tree.machine.timing import NOUNS, Heard, Timing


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
        is_noun = self.level.does(*NOUNS, "time")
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
        is_of_view = self._has("visible", "hidden") | self.level.does(*NOUNS)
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
        asked, is_a_race = one_hot(level.of(level.trees.argument), RIVALRIES), self._has(*RIVALRIES)
        race = asked, tf.round(members), self._present
        holds = self._in_rows(holds, is_event & is_a_race, histories.outdoes, *race)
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
