"""The Neural State Machine: from a question and a scene graph to an answer."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from alignnet_io.scenes import Scene
from alignnet_io.scenes.parses import Parse
from nsm_keras.batches import Batches
from nsm_keras.data.examples import Example
from nsm_keras.data.graph import SceneGraphs
from nsm_keras.data.requests import Tensors, make_request
from nsm_keras.data.text import normalize_all
from nsm_keras.keras2 import keras
from nsm_keras.language.concepts import ConceptTagger
from nsm_keras.language.encoder import Encoder
from nsm_keras.language.instructions import PhraseDecoder, PublishedDecoder
from nsm_keras.language.vocabulary import Vocabulary
from nsm_keras.machines import losses
from nsm_keras.machines.machine import Walk
from nsm_keras.machines.published import PublishedMachine
from nsm_keras.machines.sets import SetMachine
from nsm_keras.state_machine import StateMachine
from nsm_keras.trace import Move

MACHINES = {"published": PublishedMachine, "sets": SetMachine, "question_only": None}
DECODERS = {"phrases": PhraseDecoder, "published": PublishedDecoder}
PRESETS: dict[str, dict[str, Any]] = {
    "small": {},
    "paper": {"decoder": "published", "width": 300, "steps": 8, "dropout": 0.15},
}
_TINY = 1e-9


@keras.utils.register_keras_serializable("nsm_keras")
class NeuralStateMachine(StateMachine):
    """Answers questions about scene graphs (Hudson and Manning, 2019).

    Calling it maps `encoder.INPUT_SPEC` to the log-probabilities [batch, answers]. `fit` and
    `evaluate` take what `Batches` serves.
    """

    def __init__(
        self,
        *,
        vocabulary: Vocabulary | Mapping[str, Any],
        machine: str = "published",
        decoder: str = "phrases",
        width: int = 64,
        steps: int = 5,
        tagger: bool = True,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        """Builds the model, weights included.

        Args:
            vocabulary: What it can read and say.
            machine: "published"; "sets", which can also count, intersect and compare; or
                "question_only", a baseline that ignores the scene.
            decoder: "phrases", which learns from far fewer questions, or "published".
            width: Of the embeddings and of the encoder's and decoder's states.
            steps: The number of transitions.
            tagger: Whether words are translated into concepts before they are read.
            dropout: The share of the classifier's inputs that training drops.
            **kwargs: Keras's arguments, such as `name`.
        """
        super().__init__(**kwargs)
        if machine not in MACHINES:
            raise ValueError(f"machine={machine!r} is not one of {', '.join(MACHINES)}.")
        if decoder not in DECODERS:
            raise ValueError(f"decoder={decoder!r} is not one of {', '.join(DECODERS)}.")
        if machine == "sets" and decoder != "phrases":
            raise ValueError(f'machine="sets" needs decoder="phrases", not {decoder!r}.')
        if width < 2 or steps < 1:
            raise ValueError(f"width={width} must be at least 2, and steps={steps} at least 1.")
        self.vocabulary = vocabulary = Vocabulary.of(vocabulary)
        self.machine, self.decoder, self.width, self.steps = machine, decoder, width, steps
        self.encoder = Encoder(vocabulary)
        self.tagger = ConceptTagger(vocabulary=vocabulary, width=width, tag=tagger, name="tagger")
        # A published step either filters or relates, so the goal's phrase gets one for each.
        own = {"goal_steps": 2} if (machine, decoder) == ("published", "phrases") else {}
        self.instructions = DECODERS[decoder](width=width, steps=steps, name="instructions", **own)
        self.transition = None
        if kind := MACHINES[machine]:
            self.transition = kind(vocabulary=vocabulary, width=width, steps=steps, name="machine")
        self.dropout = keras.layers.Dropout(dropout)
        self.hidden = keras.layers.Dense(2 * width, "elu", name="hidden")
        self.classifier = keras.layers.Dense(len(vocabulary.answers), name="classifier")
        self(self.encoder(make_request([Scene()], [""])))
        self.start_from({})

    @classmethod
    def from_preset(cls, name: str, **arguments: Any) -> Self:
        """Makes the preset "small" or "paper". `arguments` go to the constructor too."""
        if name not in PRESETS:
            raise ValueError(f"The preset {name!r} is not one of {', '.join(PRESETS)}.")
        if arguments.get("machine") == "sets":
            arguments.setdefault("decoder", "phrases")
        return cls(**(PRESETS[name] | arguments))

    def start_from(self, word_vectors: Mapping[str, np.ndarray]) -> None:
        """Before training, starts the embeddings from word vectors of the model's width."""
        self.tagger.start_from(word_vectors)
        if self.machine != "published":
            return
        # The classifier starts out able to name the concept in m. A random one rewards the
        # machine for making m constant, and the machine does not recover from that.
        width, vocabulary = self.width, self.vocabulary
        hidden = self.hidden.kernel.numpy()
        hidden[:, :width] = np.eye(2 * width, width, -width)
        self.hidden.kernel.assign(hidden)
        concepts = self.tagger.concepts.numpy()
        ids = vocabulary.concept_ids(*list(vocabulary.groups)[:-1])
        kernel = self.classifier.kernel.numpy()
        for answer, text in enumerate(normalize_all(vocabulary.answers)):
            if text in ids:
                kernel[:width, answer] = concepts[ids[text]] / 2
        self.classifier.kernel.assign(kernel)

    def named_weights(self) -> dict[str, tf.Variable]:
        """Names each weight after the innermost layer that owns it."""
        names = {}
        for layer in sorted(self.submodules, key=lambda layer: -len(layer.submodules)):
            for weight in layer.trainable_variables:
                names[weight.ref()] = f"{layer.name}.{weight.name.split('/')[-1].split(':')[0]}"
        return {names[weight.ref()]: weight for weight in self.trainable_variables}

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "machine": self.machine,
            "decoder": self.decoder,
            "width": self.width,
            "steps": self.steps,
            "tagger": self.tagger.tag,
            "dropout": self.dropout.rate,
            "vocabulary": self.vocabulary.to_dict(),
        }

    @property
    def tables(self) -> list[tf.Module]:
        return [self.encoder]

    def batches(
        self, examples: Sequence[Example], programs: bool, rehearsal: Sequence[Parse] = ()
    ) -> Batches:
        return Batches(examples, self.vocabulary, program_steps=self.steps if programs else 0)

    def call(self, inputs: Mapping[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        return self.reason(inputs, training)[0]

    def reason(
        self, inputs: Mapping[str, tf.Tensor], training: bool = False
    ) -> tuple[tf.Tensor, Walk | None]:
        """The log-probabilities, and the machine's walk if there is a machine."""
        words, alphabet = self.tagger(inputs["words"])
        instructions = self.instructions((words, alphabet))
        features, walk = instructions.question, None
        if self.transition is not None:
            walk = self.transition((SceneGraphs.from_inputs(inputs), instructions, words, alphabet))
            features = tf.concat([features, walk.readout], axis=1)
        logits = self.classifier(self.hidden(self.dropout(features, training=training)))
        if walk is None or "named" not in walk.details:
            return tf.nn.log_softmax(logits), walk
        # The machine names a concept of the scene itself, and leaves the rest to the classifier.
        named = walk.details["named"]
        rest = tf.maximum(1 - tf.reduce_sum(named, axis=1, keepdims=True), 0.0)
        return tf.math.log(named + rest * tf.nn.softmax(logits) + _TINY), walk

    def explain(self, request: Mapping[str, tf.Tensor]) -> tuple[Tensors, Any]:
        """The "attention" has a row for each step. The "guess" is always the "answer"."""
        inputs = self.encoder(request)
        scores, walk = self.reason(inputs)
        answer = tf.gather(tf.constant(self.vocabulary.answers), tf.argmax(scores, axis=1))
        objects = tf.zeros_like(inputs["object_mask"], tf.float32)[:, None]
        response = {
            "answer": answer,
            "confidence": tf.minimum(tf.exp(tf.reduce_max(scores, axis=1)), 1.0),
            "guess": answer,
            "unknown_words": self.encoder.unknown_words(request["question"]),
            "attention": tf.tile(objects, [1, self.steps, 1]) if walk is None else walk.objects,
        }
        return response, (walk, inputs["words"])

    def moves(self, explanation: Any, scene: Scene) -> list[Move]:
        if self.transition is None:
            return []
        walk, ids = tf.nest.map_structure(lambda batch: batch[0].numpy(), explanation)
        return self.transition.moves(walk, [self.vocabulary.words[i] for i in ids[:-1]])

    def _unknown_labels(self, scene: Scene) -> Sequence[str]:
        return self.vocabulary.unknown_labels(scene)

    def _score(
        self, inputs: Tensors, targets: Tensors, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        scores, walk = self.reason(inputs, training)
        loss = losses.choice_loss(scores, targets["answer"]) + self._walk_loss(walk, targets)
        return loss, tf.equal(tf.argmax(scores, 1, tf.int32), targets["answer"])

    def _walk_loss(self, walk: Walk | None, targets: Tensors) -> tf.Tensor | float:
        """[batch] the price of a walk that strays from its program, or that shirks without one."""
        if "members" in targets:
            steps = targets["operations"].shape[1]
            if walk is None or self.machine != "sets" or steps != self.steps:
                raise ValueError(
                    f'Batches with program_steps={steps} need machine="sets" and steps={steps}; '
                    f'this model has machine="{self.machine}" and steps={self.steps}.'
                )
            return losses.program_loss(walk, targets)
        if walk is None:
            return 0.0
        return losses.coverage_loss(walk) if self.machine == "sets" else losses.relating_loss(walk)
