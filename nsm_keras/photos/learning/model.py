"""The tree machine with a calibration of its own, which learns to see and to read together."""

from collections.abc import Sequence
from typing import Any, Self

import tensorflow as tf

from alignnet_io.keras.coefficients import Coefficients
from alignnet_io.scenes import Ontology, Scene
from alignnet_io.scenes.parses import Parse
from nsm_keras.data.examples import Example
from nsm_keras.data.requests import Tensors
from nsm_keras.keras2 import keras
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos import calibration, graph
from nsm_keras.photos.detector import PhotoScene
from nsm_keras.photos.learning.batches import PhotoBatches, unpacked
from nsm_keras.photos.learning.seeing import seen
from nsm_keras.tree.batches import TreeBatches
from nsm_keras.tree.machine import leniency
from nsm_keras.tree.model import TreeStateMachine


@keras.utils.register_keras_serializable("nsm_keras")
class PhotoStateMachine(TreeStateMachine):
    """A `TreeStateMachine` whose `Calibration` and `Leniency` are weights too.

    It makes the graph of a scene from `detect` anew, with its own calibration. Trained on such
    scenes, it passes the gradient of each answer through the machine into both. `of` makes one.

    Attributes:
        seeing: Has the `Calibration`.
        allowing: Has the `Leniency`.
    """

    def __init__(self, **kwargs: Any) -> None:
        """The arguments are those of `TreeStateMachine`. The new weights are the shipped ones."""
        super().__init__(**kwargs)
        self.seeing = Coefficients(start=calibration.shipped(), name="seeing")
        self.allowing = Coefficients(start=leniency.shipped(), name="allowing")
        self._alphabet = alphabets.built_in  # A function, which Keras does not track.

    @classmethod
    def of(cls, model: TreeStateMachine) -> "PhotoStateMachine":
        """One that answers as `model` does."""
        if isinstance(model, PhotoStateMachine):
            return model
        copy = cls.from_config(model.get_config())
        weights = copy.named_weights()
        for name, weight in model.named_weights().items():
            weights[name].assign(weight)
        return copy

    def named_weights(self) -> dict[str, tf.Variable]:
        return super().named_weights() | self.seeing.named() | self.allowing.named()

    def adapted(self, examples: Sequence[Example], ontology: Ontology | None = None) -> Self:
        copy = super().adapted(examples, ontology)
        copy.seeing.set_weights(self.seeing.get_weights())
        copy.allowing.set_weights(self.allowing.get_weights())
        return copy

    def allowance(self) -> leniency.Leniency:
        return self.allowing.values()

    def batches(
        self, examples: Sequence[Example], programs: bool, rehearsal: Sequence[Parse] = ()
    ) -> TreeBatches:
        """Of the photos' regions, if every scene is from `detect` with the same names."""
        scenes = [e.scene for e in examples if isinstance(e.scene, PhotoScene)]
        if len(scenes) < len(examples) or len({scene.detector.names for scene in scenes}) != 1:
            return super().batches(examples, programs, rehearsal)
        alphabet = scenes[0].detector.alphabet
        self._alphabet = lambda: alphabet  # type: ignore[assignment]
        return PhotoBatches(examples, rehearsal)

    def _informed(self, scene: Scene, question: str, traced: bool) -> Scene:
        if isinstance(scene, PhotoScene):
            scene = scene.seen_with(self.seeing.arrays())
        return super()._informed(scene, question, traced)

    def _trained_variables(self) -> list[tf.Variable]:
        return super()._trained_variables() + self.seeing.weights + self.allowing.weights

    def _score(
        self, inputs: Tensors, targets: Tensors, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        if "photo" not in inputs:
            return super()._score(inputs, targets, training)
        request, teaching = self._request(inputs)
        loss, is_right = super()._score(request, targets, training)
        return loss + teaching, is_right

    def _request(self, inputs: Tensors) -> tuple[Tensors, tf.Tensor]:
        """Each question's graph, and its share [batch] of its photo's loss by `seen`."""
        alphabet, c = self._alphabet(), self.seeing.values()

        def of_row(row: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
            found, loss = seen(unpacked(inputs, row), alphabet, c)
            return graph.padded(found), loss

        photos, places, sharing = tf.unique_with_counts(inputs["photo"])
        rows = tf.math.unsorted_segment_min(tf.range(tf.size(places)), places, tf.size(photos))
        dtypes = {name: self.request_spec[name].dtype for name in self.request_spec}
        del dtypes["question"]
        graphs, losses = tf.map_fn(of_row, rows, fn_output_signature=(dtypes, tf.float32))
        request = {name: tf.gather(values, places) for name, values in graphs.items()}
        shares = tf.gather(losses / tf.cast(sharing, tf.float32), places)
        return request | {"question": inputs["question"]}, shares
