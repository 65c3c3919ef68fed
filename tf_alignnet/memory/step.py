"""The object memory of §3.2: a pure step, and a Keras layer that runs it over time."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import tensorflow as tf

from tf_alignnet import alignment
from tf_alignnet.keras2 import Layer, keras, refuse_xla
from tf_alignnet.metrics import Scorer
from tf_alignnet.slots import Pair, masked, require_choice, require_count

RULES = ("hard", "soft", "paper")
SEQUENCE_AXES = ("batch", "time", "seen")


class MemoryState(NamedTuple):
    """The memory M. A slot's index is its object's lasting id.

    Attributes:
        objects: float32 [batch, capacity, features].
        occupied: bool [batch, capacity].
    """

    objects: tf.Tensor
    occupied: tf.Tensor

    @classmethod
    def empty(cls, batch: tf.Tensor | int, capacity: int, features: int) -> Self:
        """A memory that has seen nothing."""
        return cls(tf.zeros([batch, capacity, features]), tf.zeros([batch, capacity], tf.bool))

    def write(
        self, objects: tf.Tensor, indices: tf.Tensor, seen: tf.Tensor | int
    ) -> tuple[Self, tf.Tensor]:
        """The memory once its slots have taken objects, and each object's slot [batch, seen].

        Args:
            objects: What the slots hold from now on.
            indices: int32 [batch, capacity]: the object that each slot took, or `seen` for none.
            seen: The number of objects on offer. One that no slot took has the slot -1.
        """
        written = type(self)(objects, self.occupied | (indices != seen))
        return written, alignment.holders(indices, seen)


class Written(NamedTuple):
    """What became of the objects seen. Over a sequence, each field has a time axis after batch.

    Attributes:
        ids: int32 [batch, seen]: each object's slot; -1 for no object, or for no room.
        aligned: [batch, capacity, features]: Y, the objects in their slots; zeros elsewhere.
        overflow: int32 [batch]: how many new objects found no free slot.
    """

    ids: tf.Tensor
    aligned: tf.Tensor
    overflow: tf.Tensor


def memory_step(
    aligner: Scorer,
    state: MemoryState,
    seen: tf.Tensor,
    seen_mask: tf.Tensor | None = None,
    *,
    rule: str = "hard",
) -> tuple[MemoryState, Written]:
    """Aligns the objects seen with the memory, one to one, and writes them to it.

    New objects take the free slots in order. When there are none, the memory is kept as it is
    and the object is counted as overflow; nothing is ever evicted.

    Args:
        aligner: An `AlignNet`, or a baseline.
        state: The memory so far.
        seen: [batch, seen, features].
        seen_mask: bool [batch, seen]: false where there is no object.
        rule: How a slot changes, with w its probability of matching nothing.
            "hard": it takes its object's latest sighting, and is untouched while that is hidden.
            "soft": `w M + AᵀS`, which has gradients with respect to the aligner.
            "paper": `w M + (1 - w) Y`, under which a hidden object fades by w every step.
    """
    require_choice("rule", rule, RULES)
    pair = Pair.of(
        {
            "before": state.objects,
            "before_mask": state.occupied,
            "after": seen,
            "after_mask": seen_mask,
        }
    )
    if hasattr(aligner, "find_empty_slots"):
        found = aligner.find_empty_slots(pair)
        pair = pair._replace(after=found.after, after_mask=found.after_mask)
    logits = aligner(pair)
    indices, originals = _without_duplicates(
        aligner, pair, alignment.one_to_one_indices(pair, logits)
    )
    aligned = alignment.hard_align(pair.after, indices)

    if rule == "hard":
        objects = tf.where((indices != pair.null)[..., None], aligned, pair.before)
    else:
        placed = alignment.logits_of(indices, pair.null)
        adjacency = alignment.probabilities(tf.where(pair.free[:, None, :], placed, logits))
        hidden = adjacency[:, -1, :, None]
        if rule == "soft":
            aligned = alignment.soft_align(pair.after, adjacency)
        objects = hidden * pair.before + (aligned if rule == "soft" else (1 - hidden) * aligned)

    state, ids = MemoryState(pair.before, pair.before_mask).write(objects, indices, pair.null)
    ids = ids if originals is None else tf.gather(ids, originals, batch_dims=1)
    overflow = tf.reduce_sum(tf.cast(pair.after_mask & (ids < 0), tf.int32), axis=1)
    return state, Written(ids, aligned, overflow)


def _without_duplicates(
    aligner: Scorer, pair: Pair, indices: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor | None]:
    """Keeps a second slot of one object from taking a free slot, if the encoder can tell such.

    Returns:
        The new indices, and int32 [batch, seen]: the sighting whose id each sighting shares.
    """
    encoder = getattr(aligner, "encoder", None)
    if encoder is None or not hasattr(encoder, "duplicates"):
        return indices, None
    matched, order = alignment.claimed(indices, pair.before_mask, pair.null), tf.range(pair.null)
    # An unmatched sighting defers to a matched one, or else to one that comes before it.
    defers = encoder.duplicates(pair.after) & (matched[:, None] | (order < order[:, None]))
    defers &= (pair.after_mask & ~matched)[:, :, None] & pair.after_mask[:, None]
    defers &= ~tf.reduce_any(defers, axis=2)[:, None]
    original = tf.reduce_max(tf.where(defers, order, -1), axis=2)
    distinct = pair._replace(after_mask=pair.after_mask & (original < 0))
    return alignment.place_by_counting(distinct, indices), tf.where(original < 0, order, original)


@keras.utils.register_keras_serializable("tf_alignnet")
class SequenceMemory(Layer):
    """Writes sequences of sets of objects to memory, in the graph.

    Args:
        aligner: A built `AlignNet`, or a baseline.
        capacity: The number of slots.
        rule: See `memory_step`. Only "soft" and "paper" pass gradients to the aligner.
    """

    def __init__(self, aligner: Scorer, *, capacity: int, rule: str = "soft", **kwargs: Any):
        super().__init__(**kwargs)
        require_count("capacity", capacity, 1)
        require_choice("rule", rule, RULES)
        self.aligner = aligner
        self.capacity = capacity
        self.rule = rule

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "aligner": keras.saving.serialize_keras_object(self.aligner),
            "capacity": self.capacity,
            "rule": self.rule,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"aligner": keras.saving.deserialize_keras_object(config["aligner"])})

    def build(self, shape: tf.TensorShape) -> None:
        """Has the aligner create its weights, which it cannot do inside the loop."""
        if isinstance(self.aligner, Layer) and not self.aligner.built:
            nothing = tf.zeros([1, 1, shape[-1]])
            self.aligner(Pair.of({"before": nothing, "after": nothing}))

    def call(
        self,
        sequence: tf.Tensor,
        present: tf.Tensor | None = None,
        initial_state: MemoryState | None = None,
        mask: tf.Tensor | None = None,
        training: bool | None = None,
    ) -> tuple[MemoryState, Written]:
        """Returns the final memory, and what was written at each step.

        Args:
            sequence: [batch, time, seen, features].
            present: bool [batch, time, seen]: false where there is no object.
            initial_state: By default, an empty memory.
            mask: Keras's mask, of sightings or of whole steps. It adds to `present`.
            training: Keras's flag, which reaches the aligner.
        """
        refuse_xla(self)
        sequence, present = masked("sequence", sequence, present, SEQUENCE_AXES, keras_mask=mask)
        batch, time, seen, features = sequence.shape
        start = initial_state or MemoryState.empty(tf.shape(sequence)[0], self.capacity, features)
        start = MemoryState(*masked("initial_state", *start))
        run: Callable[..., Any] = functools.partial(_write_sequence, self.aligner, self.rule)
        # A baseline may use NumPy, so only a layer's loop is made into a graph.
        if tf.executing_eagerly() and isinstance(self.aligner, Layer):
            specs = [
                tf.TensorSpec([None] * rank + width, dtype)
                for rank in (len(SEQUENCE_AXES), 2)
                for width, dtype in (([features], tf.float32), ([], tf.bool))
            ]
            trace = functools.partial(tf.function, run, input_signature=specs, autograph=False)
            run = self.aligner.traced(("memory", self.rule, features, bool(training)), trace)
        state, written = run(sequence, present, *start)

        capacity = start.objects.shape[1]
        shapes = ([batch, time, seen], [batch, time, capacity, features], [batch, time])
        return state, Written(*map(tf.ensure_shape, written, shapes))

    def compute_mask(
        self, inputs: tf.Tensor, mask: tf.Tensor | None = None
    ) -> tuple[MemoryState, Written] | None:
        """Hands on a Keras mask: in `Written`, a step with no sighting is padding."""
        if mask is None:
            return None
        mask = tf.cast(mask, tf.bool)
        steps = mask if mask.shape.rank == 2 else tf.reduce_any(mask, axis=2)
        slots = tf.repeat(steps[..., None], self.capacity, axis=2)
        return MemoryState(None, None), Written(ids=steps, aligned=slots, overflow=None)


def _write_sequence(
    aligner: Scorer,
    rule: str,
    sequence: tf.Tensor,
    present: tf.Tensor,
    objects: tf.Tensor,
    occupied: tf.Tensor,
) -> tuple[MemoryState, Written]:
    """`memory_step` at each step of a sequence, from the memory `objects` and `occupied`."""
    batch, time, seen, _ = tf.unstack(tf.shape(sequence))
    shapes = Written([batch, seen], [batch, tf.shape(objects)[1], sequence.shape[-1]], [batch])
    dtypes = Written(tf.int32, tf.float32, tf.int32)

    def step(t: tf.Tensor, state: MemoryState, logs: list[tf.TensorArray]) -> tuple:
        frame, mask = tf.gather(sequence, t, axis=1), tf.gather(present, t, axis=1)
        new, written = memory_step(aligner, state, frame, mask, rule=rule)
        new = tf.nest.map_structure(lambda a, b: tf.ensure_shape(a, b.shape), new, state)
        return t + 1, new, [log.write(t, v) for log, v in zip(logs, written, strict=True)]

    # Each log starts with a spare row, so that a sequence of no steps still has its shapes.
    logs = [
        tf.TensorArray(dtype, time + 1, infer_shape=False).write(time, tf.zeros(shape, dtype))
        for shape, dtype in zip(shapes, dtypes, strict=True)
    ]
    start = (0, MemoryState(objects, occupied), logs)
    _, state, logs = tf.while_loop(lambda t, *_: t < time, step, start)
    stacked = [
        tf.transpose(log.stack()[:-1], [1, 0, *range(2, len(shape) + 1)])
        for log, shape in zip(logs, shapes, strict=True)
    ]
    return state, Written(*stacked)
