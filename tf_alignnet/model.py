"""AlignNet (§3.1): learns which object of one list is which object of another."""

import functools
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from alignnet_io.export import limits
from alignnet_io.export.checks import Input, bounded
from alignnet_io.slots import Source, read_videos
from tf_alignnet import alignment
from tf_alignnet.alignment import Alignment
from tf_alignnet.cores import choices as cores
from tf_alignnet.encoder import Encoder
from tf_alignnet.graph import CANDIDATES, PRIOR, bipartite_graph, dense_logits, hidden_states
from tf_alignnet.keras2 import Model, keras, no_autograph, refuse_xla, tfgnn
from tf_alignnet.learning import adaptation, replicas, self_supervision
from tf_alignnet.metrics import AlignmentLoss, AlignmentMetrics
from tf_alignnet.presets import PRESETS, SEQUENCE_PRESET
from tf_alignnet.sizes import arrays, learned_placement, links
from tf_alignnet.sizes.limits import Room
from tf_alignnet.slots import Inputs, Pair, require_choice, require_count


@keras.utils.register_keras_serializable("tf_alignnet")
class AlignNet(Model):
    """Scores every way to match two lists of objects.

    Called on a `Pair`, or a dictionary of its fields, it returns logits [batch, after + 1,
    before]. It trains with `compile` and `fit` on the batches of `make_pairs`.

    Args:
        core: "pairwise", "compact", "recurrent" (the paper's), "small_recurrent" (the same at the
            least size of App. G) or "transformer"; or a layer, for other sizes. By default
            "pairwise", or "compact" if the core must read edges or place objects.
        rounds: The rounds of message passing, or transformer layers, of a core given by name.
        placement: Who puts new objects into free slots. "counted": a running count, for any
            number of objects. "learned": the network, from slot indices, as in the paper. It
            refuses a list with more objects than those that it was trained on had slots.
        differences: Whether edges start from the differences between their two objects.
        encoder: A layer to use in place of `Encoder`, with `features` as an attribute.
        features: The width of an object. If given, the weights are created at once.
    """

    mixed_precision = True

    def __init__(
        self,
        *,
        core: str | keras.layers.Layer | None = None,
        rounds: int | None = None,
        placement: str = "counted",
        differences: bool = False,
        encoder: keras.layers.Layer | None = None,
        features: int | None = None,
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        require_choice("placement", placement, ("learned", "counted"))
        self.placement = placement
        self.encoder = encoder or Encoder(
            slot_indices=placement == "learned", differences=differences
        )
        if core is None:
            needs_more = differences or encoder is not None or placement == "learned"
            core = "compact" if needs_more else "pairwise"
        self.core = cores.make(core, rounds, places=placement == "learned")
        self.head = keras.layers.Dense(1, use_bias=False, dtype="float32")
        self.alignment_metrics = AlignmentMetrics()
        self._keep_metrics_to_itself()
        if features is not None:
            require_count("features", features, 1)
            self._create_weights(features)

    @classmethod
    def from_preset(
        cls, name: str = "default", *, steps: int | None = None, **overrides: Any
    ) -> Self:
        """A model compiled with the optimiser of a preset.

        Args:
            name: "default", "small", "faithful" or "paper".
            steps: The length of the training, over which the learning rate falls (not in "paper").
            **overrides: Constructor arguments that replace the preset's.
        """
        require_choice("preset", name, PRESETS)
        preset = PRESETS[name]
        model = cls(**{**preset.model, **overrides})
        model.compile(preset.optimizer(steps or preset.steps))
        return model

    @classmethod
    def from_sequences(
        cls,
        sequences: Source,
        mask: ArrayLike | None = None,
        *,
        steps: int = SEQUENCE_PRESET.steps,
        batch_size: int = SEQUENCE_PRESET.batch_size,
        seed: int = 0,
        verbose: int | str = 0,
        **roles: Any,
    ) -> Self:
        """A model trained on unlabelled sequences. It needs no noise and no gate.

        It raises a `ValueError` where the sequences cannot teach it, and issues a
        `WeakSequencesWarning` where they teach little.

        Args:
            sequences: An array [videos, time, slots, features] with NaN in the empty slots, a
                table of detections, or anything else that `read_videos` takes.
            mask: For an array: bool [videos, time, slots], false for an empty slot.
            steps: The length of the training.
            batch_size: Pairs a step.
            seed: Seeds the pairs and, by `keras.utils.set_random_seed`, the weights.
            verbose: As for `fit`.
            **roles: For a table: `by`, `frame`, `features` and `ignore`, as for `read_videos`.
        """
        require_count("steps", steps, 1)
        require_count("batch_size", batch_size, 1)
        videos = read_videos(sequences, mask, **roles).sample()
        labels = self_supervision.SelfSupervision.of(videos, seed=seed)
        keras.utils.set_random_seed(seed)
        model = cls(**SEQUENCE_PRESET.model, **labels.model_arguments())
        model.compile(SEQUENCE_PRESET.optimizer(steps))
        model.fit(labels.batches(batch_size), steps_per_epoch=steps, verbose=verbose)
        return model

    @property
    def features(self) -> int | None:
        """The width of an object, once the model is built."""
        return self.encoder.features

    @property
    def limits(self) -> list[limits.Limit]:
        """What one served request may hold. `align` cuts a larger batch into parts."""
        cure = "Send fewer lists at once, or shorter ones"
        return [limits.Limit(["batch", "before", "after"], self.room().edges, cure)]

    def room(self) -> Room:
        """How many objects one pair of lists may hold."""
        slots = getattr(self.encoder, "slots", None) if self.placement == "learned" else None
        return Room.of(self.core, self.features or 0, slots)

    def call(
        self,
        inputs: Inputs,
        candidates: tf.Tensor | None = None,
        mask: Any = None,
        training: bool | None = None,
    ) -> tf.Tensor:
        """Logits [batch, after + 1, before]. For `candidates`, see `bipartite_graph`."""
        refuse_xla(self)
        pair, room = Pair.of(inputs, mask), self.room()
        if training:
            room = room._replace(slots=None)
        else:
            pair = self.find_empty_slots(pair)
        pair = room.checked(pair, all_pairs=candidates is None)
        if room.slots is not None:
            return learned_placement.logits(self.score_edges, pair, candidates, room.slots)
        learned = self.placement == "learned"
        graph = bipartite_graph(pair, free_slots=learned, candidates=candidates)
        logits = dense_logits(graph, self.score_edges(graph), pair)
        return logits if learned else alignment.with_counted_placement(pair, logits)

    def find_empty_slots(self, pair: Pair) -> Pair:
        """The pair, less any slots that hold what the encoder has learned to mean "empty"."""
        if not getattr(self.encoder, "empty_directions", 0):
            return pair
        masks = {
            "before_mask": pair.before_mask & ~self.encoder.is_empty(pair.before),
            "after_mask": pair.after_mask & ~self.encoder.is_empty(pair.after),
        }
        return Pair.of(pair._asdict() | masks)

    def score_edges(self, graph: tfgnn.GraphTensor) -> tf.Tensor:
        """One logit for each candidate edge of a `bipartite_graph`: [edges]."""
        encoded = self.encoder(graph)
        scored = self.core(encoded)
        logits = tf.squeeze(self.head(hidden_states(scored)[CANDIDATES]), axis=1)
        edges = [each.edge_sets[CANDIDATES].features for each in (encoded, scored)]
        prior = edges[1].get(PRIOR, edges[0].get(PRIOR))
        return logits if prior is None else logits + tf.cast(prior, tf.float32)

    def link(self, inputs: Inputs, candidates: tf.Tensor) -> links.Links:
        """Scores the `candidates` of `bipartite_graph`, in time and memory linear in them."""
        pair, room = self.find_empty_slots(Pair.of(inputs)), self.room()
        pair = room.checked(pair, all_pairs=False)
        graph = bipartite_graph(pair, free_slots=False, candidates=candidates)
        shown = graph if room.slots is None else learned_placement.renumbered(graph, room.slots)
        return links.of_edges(graph, self.score_edges(shown), pair)

    def align(
        self,
        before: ArrayLike,
        after: ArrayLike,
        *,
        before_mask: ArrayLike | None = None,
        after_mask: ArrayLike | None = None,
        one_to_one: bool = False,
        candidates: ArrayLike | None = None,
    ) -> Alignment:
        """Aligns two lists, or two batches of lists. Their numbers of slots may differ.

        Args:
            before: [slots, features] or [batch, slots, features].
            after: Likewise.
            before_mask: bool, without the last axis: false for an empty slot.
            after_mask: Likewise.
            one_to_one: Whether to rule out that two slots take one object. By default each slot
                takes its likeliest choice, as in the paper and the SavedModel.
            candidates: int [slots, k] or [batch, slots, k]: the slots of `after` that each slot
                may take, padded with -1. By default all, which thousands of objects rule out.
        """
        lists = (before, before_mask), (after, after_mask)
        given, batched = arrays.checked_lists(*lists, candidates, self.require_built())
        self.room().require(given[1], given[3], all_pairs=candidates is None)
        decode = functools.partial(self.decode, one_to_one=one_to_one)
        run = self.traced(
            ("align", one_to_one, len(given)), lambda: arrays.traced_in_parts(decode, given)
        )
        fields = (field.numpy() for field in run(*map(tf.constant, given)))
        return Alignment(*(field if batched else field[0] for field in fields))

    def decode(
        self,
        before: tf.Tensor,
        after: tf.Tensor,
        *,
        before_mask: tf.Tensor | None = None,
        after_mask: tf.Tensor | None = None,
        one_to_one: bool = False,
        candidates: tf.Tensor | None = None,
    ) -> Alignment:
        """`align` from batched tensors to tensors, for use under a gradient tape or in a graph."""
        pair = Pair.of(
            {"before": before, "before_mask": before_mask, "after": after, "after_mask": after_mask}
        )
        logits = self(pair, candidates)
        return alignment.decode(self.find_empty_slots(pair), logits, one_to_one=one_to_one)

    def serve(
        self, before: tf.Tensor, before_mask: tf.Tensor, after: tf.Tensor, after_mask: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """The served signature: `indices`, `probabilities` and `aligned`, as in `Alignment`."""
        result = self.decode(before, after, before_mask=before_mask, after_mask=after_mask)
        return {name: getattr(result, name) for name in ("indices", "probabilities", "aligned")}

    def input_checks(self) -> dict[str, Input]:
        """What an export demands of the tensors that `serve` takes."""
        rules = [bounded(self.encoder.typical_objects(3))]
        return {
            "before": Input(["before"], rules, mask="before_mask"),
            "before_mask": Input(["before"]),
            "after": Input(["after"], rules, mask="after_mask"),
            "after_mask": Input(["after"]),
        }

    def input_signature(self) -> list[tf.TensorSpec]:
        """The specs of the tensors that `serve` takes. Only the features are fixed."""
        shape = [None, None, self.require_built()]
        return [
            spec
            for name in ("before", "after")
            for spec in (
                tf.TensorSpec(shape, tf.float32, name),
                tf.TensorSpec(shape[:2], tf.bool, f"{name}_mask"),
            )
        ]

    def sample_request(self) -> dict[str, np.ndarray]:
        """Inputs for `serve`: of three typical objects, one goes and two swap places."""
        objects = self.encoder.typical_objects(3)[None]
        return {
            "before": objects,
            "before_mask": np.ones((1, 3), bool),
            "after": objects[:, [1, 0]],
            "after_mask": np.ones((1, 2), bool),
        }

    def require_built(self) -> int:
        """The width of an object; an error if the model has not yet been given one."""
        if self.features is None:
            raise ValueError("This model has no weights yet. Train it with fit, or load one.")
        return self.features

    def adapt(self, batches: Iterable[tuple[Inputs, tf.Tensor]]) -> None:
        """Takes each feature's mean, spread and noise from the first batches of pairs.

        `fit` does this the first time it is called. Call it yourself before a training loop of
        your own, or before training a model around this one, or the features are used unscaled.
        """
        sample = adaptation.sample(batches)
        with self.distribute_strategy.scope():
            self.encoder.adapt(*sample)
            self._create_weights(self.require_built())

    def compile(
        self, optimizer: Any = "rmsprop", loss: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        """Keras's `compile`, with `AlignmentLoss` by default. `AlignmentMetrics` are always on."""
        refuse_xla(self, kwargs.get("jit_compile"))
        super().compile(optimizer, AlignmentLoss() if loss is None else loss, *args, **kwargs)

    def fit(
        self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any
    ) -> keras.callbacks.History:
        """Keras's `fit`, after `adapt` if the model has not been adapted."""
        return super().fit(self._adapt_once(x, y), y, *args, **kwargs)

    def train_on_batch(self, x: Any, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        """Keras's `train_on_batch`, after `adapt` if the model has not been adapted."""
        return super().train_on_batch(self._adapt_once(x, y), y, *args, **kwargs)

    train_step = no_autograph(keras.Model.train_step)

    def compute_loss(
        self, x: Inputs, y: tf.Tensor, y_pred: tf.Tensor, sample_weight: tf.Tensor | None = None
    ) -> tf.Tensor:
        """The loss over the slots that the network decides."""
        pair = Pair.of(x)
        decided = ~pair.before_padding if self.placement == "learned" else pair.before_mask
        weights = tf.cast(decided, tf.float32)
        if sample_weight is not None:
            weights *= tf.reshape(tf.cast(sample_weight, tf.float32), [tf.shape(weights)[0], -1])
        return replicas.reweighted(super().compute_loss(x, y, y_pred, weights), tf.shape(y)[0])

    def compute_metrics(
        self, x: Inputs, y: tf.Tensor, y_pred: tf.Tensor, sample_weight: tf.Tensor | None
    ) -> dict[str, tf.Tensor]:
        self.alignment_metrics.update_state(x, y, y_pred)
        return super().compute_metrics(x, y, y_pred, sample_weight)

    def get_config(self) -> dict[str, Any]:
        config = {
            "name": self.name,
            "core": keras.saving.serialize_keras_object(self.core),
            "placement": self.placement,
            "features": self.features,
            **self._precision_config(),
        }
        if type(self.encoder) is Encoder:
            return config | {"differences": self.encoder.differences}
        return config | {"encoder": keras.saving.serialize_keras_object(self.encoder)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        layers = {
            name: keras.saving.deserialize_keras_object(config[name])
            for name in ("core", "encoder")
            if name in config
        }
        return super().from_config(config | layers)

    def _adapt_once(self, x: Any, y: Any) -> Any:
        """Adapts to the data of `fit`, if that is still to do. Returns the `x` to train on."""
        if not hasattr(self.encoder, "adapt") or (self.features and self.encoder.adapted.numpy()):
            return x
        batches, x = adaptation.preview(x, y)
        if batches is not None:
            self.adapt(batches)
        return x

    def _create_weights(self, features: int) -> None:
        self({"before": tf.zeros([1, 1, features]), "after": tf.zeros([1, 1, features])})
