"""AlignNet-RN (§4.5): writes an episode to memory, and answers a question from that."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import tensorflow as tf

from alignnet_io.export.checks import Input, bounded
from alignnet_io.export.limits import Limit
from tf_alignnet.episodic.relation_network import AnswerModel, RelationNetwork
from tf_alignnet.keras2 import keras
from tf_alignnet.memory.step import SEQUENCE_AXES, MemoryState, SequenceMemory, Written
from tf_alignnet.model import AlignNet
from tf_alignnet.slots import masked, require_count

# Of a served request: its glimpses, which are taken one by one, and the numbers in any one array.
_MOST_STEPS, _MOST_NUMBERS = 20_000, 2**26


def pool_sightings(
    sightings: tf.Tensor, ids: tf.Tensor, capacity: int, *, average: bool = True
) -> MemoryState:
    """The memory in which slot i sums up the sightings with the id i.

    Args:
        sightings: [batch, time, seen, features].
        ids: int32 [batch, time, seen], below `capacity`; -1 for a sighting to leave out.
        capacity: The number of slots.
        average: Whether a slot holds the mean of its sightings, or else the last one.
    """
    weights = tf.one_hot(ids, capacity)
    if not average:
        by_step = tf.reduce_sum(weights, axis=2, keepdims=True)
        later = tf.cumsum(by_step, axis=1, exclusive=True, reverse=True)
        weights = tf.where(later > 0, 0.0, weights)
    counts = tf.reduce_sum(weights, axis=[1, 2])
    totals = tf.einsum("btsc,btsf->bcf", weights, tf.where(ids[..., None] >= 0, sightings, 0.0))
    return MemoryState(totals / tf.maximum(counts, 1)[..., None], counts > 0)


@keras.utils.register_keras_serializable("tf_alignnet")
class AlignNetRN(AnswerModel):
    """A frozen aligner, a memory and a relation network.

    Called on a dictionary of `observations` [batch, time, seen, features], `question` [batch,
    width] and optionally `observations_mask` [batch, time, seen], it returns logits [batch,
    answers]. To train, it is far quicker to `remember` each episode once and fit `network` alone.

    Args:
        aligner: A trained model. It is made untrainable.
        network: Answers from the memory.
        capacity: The number of slots of the memory.
        average: Whether the network reads the mean of an object's sightings, which cancels noise
            on objects that keep still, or the last sighting, as in the paper.
    """

    # A glimpse whose mask is false changes nothing, so an export serves padded episodes together.
    ignores_blanks = True

    def __init__(
        self,
        *,
        aligner: AlignNet,
        network: RelationNetwork,
        capacity: int,
        average: bool = True,
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        if aligner.require_built() != network.features:
            raise ValueError(
                f"The aligner takes {aligner.features} features and the network "
                f"{network.features}; they must agree."
            )
        require_count("capacity", capacity, 1)
        aligner.trainable = False
        self.aligner = aligner
        self.network = network
        self.capacity = capacity
        self.average = average

    @property
    def limits(self) -> list[Limit]:
        """What one served request may hold."""
        network, cure = self.network, "Send fewer episodes at once, or shorter ones"
        relations = self.capacity**2 * max(*network.pair_sizes, network.features)
        memory = self.capacity * network.features
        return [
            Limit(["steps"], _MOST_STEPS, "Cut the episode short"),
            Limit(["batch"], _MOST_NUMBERS // relations, cure),
            Limit(["batch", "seen"], self.aligner.room().edges // self.capacity, cure),
            Limit(["batch", "steps", "seen"], _MOST_NUMBERS // memory, cure),
        ]

    def require_built(self) -> int:
        """The width of an object."""
        return self.network.features

    def remember(
        self, observations: tf.Tensor, mask: tf.Tensor | None = None
    ) -> tuple[MemoryState, Written]:
        """What the network reads of a batch of episodes, and each sighting's id."""
        memory = SequenceMemory(self.aligner, capacity=self.capacity, rule="hard")
        state, written = memory(observations, mask)
        if self.average:
            state = pool_sightings(tf.cast(observations, tf.float32), written.ids, self.capacity)
        return state, written

    def call(
        self, inputs: Mapping[str, tf.Tensor], mask: Mapping[str, Any] | None = None
    ) -> tf.Tensor:
        episodes = masked(
            "observations",
            inputs["observations"],
            inputs.get("observations_mask"),
            SEQUENCE_AXES,
            keras_mask=(mask or {}).get("observations"),
        )
        return self._logits(self.remember(*episodes)[0], inputs["question"])

    def serve(
        self, observations: tf.Tensor, observations_mask: tf.Tensor, question: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """The served signature.

        Returns:
            `answer` [batch], an index, with `probabilities` [batch, answers]; `ids` [batch, time,
            seen]; and `overflow` [batch], the sightings for which the memory had no room.
        """
        state, written = self.remember(observations, observations_mask)
        logits = self._logits(state, question)
        return {
            "answer": tf.argmax(logits, axis=1, output_type=tf.int32),
            "probabilities": tf.nn.softmax(logits),
            "ids": written.ids,
            "overflow": tf.reduce_sum(written.overflow, axis=1),
        }

    def input_checks(self) -> dict[str, Input]:
        """What an export demands of the tensors that `serve` takes."""
        rules = self.aligner.input_checks()["before"].rules
        return {
            "observations": Input(["steps", "seen"], rules, mask="observations_mask"),
            "observations_mask": Input(["steps", "seen"]),
            "question": Input(rules=[bounded(self.network.question_scales.mean)]),
        }

    def input_signature(self) -> list[tf.TensorSpec]:
        """The specs of the tensors that `serve` takes."""
        return [
            tf.TensorSpec([None, None, None, self.network.features], tf.float32, "observations"),
            tf.TensorSpec([None, None, None], tf.bool, "observations_mask"),
            tf.TensorSpec([None, self.network.question_width], tf.float32, "question"),
        ]

    def sample_request(self) -> dict[str, np.ndarray]:
        """Inputs for `serve`: three glimpses of three typical objects, and a blank question."""
        glimpses = np.array([[[0, 1], [2, 0], [1, 2]]])
        return {
            "observations": self.aligner.encoder.typical_objects(3)[glimpses],
            "observations_mask": np.ones((1, 3, 2), bool),
            "question": np.zeros((1, self.network.question_width), np.float32),
        }

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "aligner": self.aligner.get_config(),
            "network": self.network.get_config(),
            "capacity": self.capacity,
            "average": self.average,
            **self._precision_config(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        parts = {
            "aligner": AlignNet.from_config(config["aligner"]),
            "network": RelationNetwork.from_config(config["network"]),
        }
        return super().from_config(config | parts)

    def _logits(self, state: MemoryState, question: tf.Tensor) -> tf.Tensor:
        objects = tf.stop_gradient(state.objects)
        return self.network({"objects": objects, "mask": state.occupied, "question": question})
