"""Works out which moments each step of a tree looks at, in a scene with time.

A "time" step gives a window of moments. The step above it, and that step's clauses, look only
within the window. So a tree's times are run first, each from the leaves up.
"""

import dataclasses
import functools
from typing import NamedTuple

import tensorflow as tf

from alignnet_io.scenes.parses import (
    EVENTS,
    HEADINGS,
    OF_A_HISTORY,
    RIVALRIES,
    TIME_ORDERS,
    TIMES,
)
from nsm_keras.tree.language.instruction_set import one_hot
from nsm_keras.tree.language.trees import MAX_DEPTH, Trees, scene_of
from nsm_keras.tree.machine.graphs import Graphs
from nsm_keras.tree.machine.histories import Histories
from nsm_keras.tree.machine.sets import best

# The readouts that say something of the moments at which their test holds.
READOUTS = ("when", "frame", "duration", "occasions", "direction", "speed", "place")
NOUNS = ("name", "thing", "either")
_NEVER_STATED = (*TIME_ORDERS, *HEADINGS, *RIVALRIES, "starting", "stopping")  # By a still scene.
_STATED = 0.95  # A label this likely, such as "standing", counts before what the motion shows.
# A change takes no time, so "how long" asks of the state that it leads to.
_LASTS_AS = {"stopping": "still", "leaving": "hidden", "appearing": "visible"}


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
    """[trees] false if a tree asks for a time, or for seconds, that its scene does not have.

    It is also false for the length of a change that is not one of `_LASTS_AS`.
    """
    needs_time = trees.does("time") | trees.has(*_NEVER_STATED)
    needs_time = trees.any(needs_time & ~trees.has("ever", "always")) | trees.reads(*READOUTS)
    if graphs.histories is None:
        return ~needs_time
    scenes = scene_of(tf.range(tf.size(trees.readout)))
    is_met = ~needs_time | tf.gather(graphs.histories.has_time(), scenes)
    is_met &= ~trees.any(_is_measured(trees) & trees.has("entering", "returning", "starting"))
    return is_met & (
        ~trees.any(trees.has("seconds")) | tf.gather(graphs.histories.has_seconds(), scenes)
    )


def _is_measured(trees: Trees) -> tf.Tensor:
    """[steps] whether "how long" is asked of a step."""
    return trees.is_root("test") & tf.gather(trees.reads("duration"), trees.tree)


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
        return self.is_clause & self.trees.has(*OF_A_HISTORY) & self.has_time & ~is_stated

    @functools.cached_property
    def source(self) -> tf.Tensor:
        """The step whose times confine it: itself, its noun, or the first root."""
        trees, own = self.trees, tf.range(tf.size(self.trees.tree))
        is_timed = self.has_child(trees.does("time"))
        first = trees.largest(tf.where(trees.is_root("first") & is_timed, own + 1, 0)) - 1
        outer = tf.where(trees.parent < 0, tf.gather(first, trees.tree), trees.parent)
        is_free = trees.does("time") | (
            (trees.parent >= 0) & trees.does(*NOUNS) & ~trees.alternative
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
        for change, state in _LASTS_AS.items():
            own = tf.where(_is_measured(trees) & trees.has(change), EVENTS.index(state), own)
        own = tf.where(self.is_event, own, 0)
        echoes = trees.of_parent(trees.does("time")) & trees.does(*NOUNS)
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
        return (trees.does(*NOUNS) & is_confined) | (trees.does("time") & self.has_time)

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
