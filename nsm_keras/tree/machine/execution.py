"""Runs every step of some trees, from the leaves up."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf

from alignnet_io.scenes.parses import ORDERS
from nsm_keras.tree.language.instruction_set import one_hot
from nsm_keras.tree.language.lexicon import NAME
from nsm_keras.tree.language.trees import Trees, may_occur, scene_of
from nsm_keras.tree.machine import allowances
from nsm_keras.tree.machine.graphs import Graphs, by_row
from nsm_keras.tree.machine.operations import OPERATIONS, Function, Level
from nsm_keras.tree.machine.sets import TINY, best, members
from nsm_keras.tree.machine.timed_level import TimedLevel
from nsm_keras.tree.machine.timing import Heard, Timing

# What is left of an object that fails a clause, and of one with another name. Where nothing fits
# a description, the best guess is thus an object with the right name.
_FAILED_CLAUSE, _FAILED_NAME = 0.01, 1e-4
# "The" scales its best object up to 1, if that object's membership is well above this.
_PLAUSIBLE = 0.2
_RANK_SOFTNESS = 0.004  # Objects whose scores differ by less share the first place.


class Execution(NamedTuple):
    """What each step found.

    Attributes:
        sets: [steps, objects]
        found: [steps] the best membership, before "the" scaled it up.
        described: [steps, objects] how well a step's own name or attribute holds, or else 1.
        assumed: [steps, objects] the objects that a step took in, as the graph does not say.
        when: [steps, objects, moments] when a step holds of each object, if there are histories.
    """

    sets: tf.Tensor
    found: tf.Tensor
    described: tf.Tensor
    assumed: tf.Tensor
    when: tf.Tensor | None = None


class _Said(NamedTuple):
    """What a step says to its parent, or the sum of what its children say. Each is [., objects].

    Attributes:
        log_all: The logarithm of the chance that the clauses hold.
        log_none: That of the chance that no alternative does.
        rank: The object's score in a rank.
        passed_over: How many objects the rank passes over: 1 for "second".
    """

    log_all: tf.Tensor
    log_none: tf.Tensor
    rank: tf.Tensor
    passed_over: tf.Tensor


def execute(trees: Trees, graphs: Graphs, assuming: tf.Tensor | None = None) -> Execution:
    """Finds the set of each step. All steps of one depth are run together.

    What the graph does not state is false; but it is true for the steps `assuming` [steps].
    """
    mask = tf.gather(graphs.mask, scene_of(trees.tree))
    described, lenders = _described(trees, graphs) * mask, _lenders(trees)
    depths = tf.where(lenders >= 0, -1, trees.depth)  # A step that borrows is run last.
    has_ranks = may_occur(trees.does("rank"))
    salience = allowances.salience(trees, graphs) if graphs.leniency.may_apply else None
    timing = graphs.histories and Timing(trees, graphs, graphs.histories, described)
    depths = timing.turns(depths) if timing else depths

    def run_level(
        depth: tf.Tensor, heard: tf.Tensor, done: Sequence[tf.Tensor], of_time: Sequence[tf.Tensor]
    ) -> tuple[tf.Tensor, tf.Tensor, Sequence[tf.Tensor], Sequence[tf.Tensor]]:
        """`heard` [1 + steps, objects, 4] has a `_Said` for the readout, and one for each step."""
        steps = tf.cast(tf.where(depths == depth)[:, 0], tf.int32)
        children = _Said(*tf.unstack(tf.gather(heard, steps + 1), 4, axis=2))
        lender = tf.gather(lenders, steps)
        borrowed = tf.gather(done[0], tf.maximum(lender, 0))
        inner = tf.exp(children.log_all) * tf.gather(mask, steps)
        inner = tf.where(lender[:, None] >= 0, borrowed, inner)
        alternatives = 1 - tf.exp(children.log_none)
        level = Level(trees, graphs, steps, tf.gather(described, steps), inner, alternatives)
        timed = TimedLevel(timing, level, Heard(*of_time)) if timing else None
        sets, assumed = _found(level, timed, assuming)
        if salience is not None:
            focused = allowances.focused(sets, *map(level.of, salience))
            sets = graphs.leniency.blend(level.scenes, sets, focused)
        if has_ranks:
            sets *= _first_in_rank(sets, _with_times(children, timed))
        found, sets = best(sets)[:, 0], _as_definite(level, sets)
        said = tf.stack(_say(level, sets, children), axis=2)
        pairs = zip(done, (sets, found, assumed), strict=True)
        done = [tf.tensor_scatter_nd_add(whole, steps[:, None], rows) for whole, rows in pairs]
        heard = tf.tensor_scatter_nd_add(heard, level.of(trees.parent)[:, None] + 1, said)
        return depth - 1, heard, done, list(timed.tell(sets)) if timed else []

    with_a_root = tf.pad(depths, [[1, 0]])
    last = tf.reduce_min(with_a_root)
    silence = tf.zeros([1 + tf.size(depths), tf.shape(mask)[1], len(_Said._fields)])
    nothing = [0 * mask, 0 * mask[:, 0], 0 * mask]
    start = tf.reduce_max(with_a_root), silence, nothing, list(timing.silence()) if timing else []
    shapes = tf.nest.map_structure(lambda x: tf.TensorShape([None] * x.shape.rank), start)
    ended = tf.while_loop(lambda depth, *_: depth >= last, run_level, start, shapes)
    (sets, found, assumed), of_time = ended[2:]
    return Execution(sets, found, described, assumed, Heard(*of_time).when if timing else None)


def _found(
    level: Level, timed: TimedLevel | None, assuming: tf.Tensor | None
) -> tuple[tf.Tensor, tf.Tensor]:
    """[rows, objects] each step's set before any rank, and the part of it that is assumed."""
    assumed = tf.zeros_like(level.inner) if assuming is None else _assumed(level, assuming)
    sets = _apply(level, {name: operation.run for name, operation in OPERATIONS.items()})
    sets += assumed * (1 - sets)
    if timed:
        sets, assumed = timed.confine(sets), tf.where(timed.is_dynamic, 0.0, assumed)
    return sets * level.of_scene(level.graphs.mask), assumed


def _with_times(children: _Said, timed: TimedLevel | None) -> _Said:
    """What the children say, with their ranks by time, which only the parent can score."""
    if timed is None:
        return children
    scores, passed_over = timed.ranks()
    return children._replace(
        rank=children.rank + scores, passed_over=children.passed_over + passed_over
    )


def _apply(level: Level, functions: Mapping[str, Function | None]) -> tf.Tensor:
    """[rows, objects] the result of the function of each step's operation, or zeros for none."""
    results = tf.zeros_like(level.inner)
    for function in dict.fromkeys(filter(None, functions.values())):
        applies = level.does(*(name for name in functions if functions[name] is function))
        if may_occur(applies):
            results = tf.where(applies, function(level), results)
    return results


def _assumed(level: Level, assuming: tf.Tensor) -> tf.Tensor:
    unstated = _apply(level, {name: operation.unstated for name, operation in OPERATIONS.items()})
    return tf.where(level.of(assuming)[:, None], unstated, 0.0)


def _lenders(trees: Trees) -> tf.Tensor:
    """[steps] the step whose set stands in for its children's, or -1.

    In "left or right of the cup", both options lead to the second root.
    """
    seconds = tf.where(trees.is_root("second"), tf.range(tf.size(trees.tree)) + 1, 0)
    second = tf.gather(trees.largest(seconds), trees.tree) - 1
    return tf.where(trees.is_root("option") & trees.does("sources"), second, -1)


def _described(trees: Trees, graphs: Graphs) -> tf.Tensor:
    """[steps, objects] how well a name or an attribute holds, and 1 for other steps."""
    scenes, is_attribute = scene_of(trees.tree), trees.does("attribute")[:, None]
    described = _by_facts(graphs, scenes)
    doing = tf.stop_gradient(tf.nn.relu(_by_activities(graphs, scenes) - described))
    described += tf.where(is_attribute, doing, 0.0)
    described = _FAILED_NAME + (1 - _FAILED_NAME) * described
    if graphs.leniency.may_apply:
        described = allowances.attribute(trees, graphs, described)
    is_described = trees.does("name", "attribute", "owner") & ~trees.has("visible", "appearing")
    if graphs.histories is not None:
        is_described &= ~(trees.does("name") & tf.gather(graphs.histories.is_unnamed, scenes))
    return tf.where(is_described[:, None], described, 1.0)


def _by_facts(graphs: Graphs, scenes: tf.Tensor) -> tf.Tensor:
    """[steps, objects] the best match of each phrase among an object's names and attributes."""
    facts = graphs.of_facts(graphs.matches[:, :, 0], scenes)
    is_name = tf.gather(tf.gather(graphs.kinds == NAME, graphs.facts), scenes)
    # An object's names exclude each other, so their chances add up.
    named = tf.minimum(tf.reduce_sum(tf.where(is_name, facts, 0.0), axis=2), 1.0)
    described = tf.maximum(named, tf.reduce_max(facts, axis=2))
    # The gradient is the sum's, so that a label can come to match though another is closer now.
    total = tf.reduce_sum(facts, axis=2)
    return tf.stop_gradient(described) + (total - tf.stop_gradient(total))


def _by_activities(graphs: Graphs, scenes: tf.Tensor) -> tf.Tensor:
    """[steps, objects] the same among its edges: whoever is "sitting on" something is "sitting"."""
    doing = graphs.of_edges(graphs.matches[:, :, :1] * graphs.type("activity")[:, None], scenes)
    sources = tf.gather(graphs.edges[:, :, :1], scenes)
    return by_row(tf.math.unsorted_segment_max, doing, sources, tf.shape(graphs.mask)[1])


def _first_in_rank(sets: tf.Tensor, children: _Said) -> tf.Tensor:
    """Marks the member with the highest score, once some are passed over. Without a rank, all."""
    place = tf.minimum(tf.cast(children.passed_over[:, :1], tf.int32), tf.shape(sets)[1] - 1)
    scores = tf.where(members(sets) > 0, children.rank, -1 / TINY)
    mark = tf.gather(tf.sort(scores, direction="DESCENDING"), place, batch_dims=1)
    lead = children.rank - tf.stop_gradient(mark)
    return tf.exp(tf.where(place > 0, -tf.abs(lead), tf.minimum(lead, 0.0)) / _RANK_SOFTNESS)


def _as_definite(level: Level, sets: tf.Tensor) -> tf.Tensor:
    """After "the", scales a set by b (1 + p²) / (b² + p²): b is its best, and p is `_PLAUSIBLE`."""
    lenient = level.graphs.leniency
    plausible = _PLAUSIBLE * tf.exp(-lenient.by.faintness * level.of_scene(lenient.shares))[:, None]
    scale = best(sets) * (1 + plausible**2) / (best(sets) ** 2 + plausible**2)
    return tf.minimum(sets * tf.where(level.of(level.trees.definite)[:, None], scale, 1.0), 1.0)


def _say(level: Level, sets: tf.Tensor, children: _Said) -> _Said:
    trees, is_rank = level.trees, level.does("rank")
    holds = tf.where(level.of(trees.negated)[:, None], 1 - sets, sets)
    is_alternative = level.of(trees.alternative)[:, None]
    as_clause = tf.math.log(_FAILED_CLAUSE + (1 - _FAILED_CLAUSE) * holds)
    before = tf.nn.relu(level.of(trees.number) - 1)[:, None]
    return _Said(
        log_all=tf.where(is_alternative | level.does("rank", "time"), 0.0, as_clause),
        log_none=tf.where(is_alternative, tf.math.log(1 - holds * (1 - _FAILED_NAME)), 0.0),
        rank=_rank_scores(level) if may_occur(is_rank) else tf.zeros_like(sets),
        passed_over=tf.where(is_rank, children.passed_over, before),
    )


def _rank_scores(level: Level) -> tf.Tensor:
    """[rows, objects] each object's score in the order that a step names, or 0."""
    order = one_hot(level.of(level.trees.argument), ORDERS)
    return tf.einsum("sor,sr->so", level.boxes.ranks(level.members), order)
