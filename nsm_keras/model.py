"""The Neural State Machine: from a question and a scene graph to an answer."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from alignnet_io.scenes import Scene, limits
from alignnet_io.scenes.readers import parse_scene
from nsm_keras.data.encoding import REQUEST_SPEC, Encoder, Tensors, make_request
from nsm_keras.data.graph import SceneGraphs
from nsm_keras.keras2 import Model, keras
from nsm_keras.language.concepts import ConceptTagger
from nsm_keras.language.instructions import PhraseDecoder, PublishedDecoder
from nsm_keras.language.text import normalize_all
from nsm_keras.language.vocabulary import Vocabulary
from nsm_keras.machines import losses
from nsm_keras.machines.machine import Walk
from nsm_keras.machines.published import PublishedMachine
from nsm_keras.machines.sets import SetMachine
from nsm_keras.trace import Answer, Step, read_trace

MACHINES = {"published": PublishedMachine, "sets": SetMachine, "question_only": None}
DECODERS = {"phrases": PhraseDecoder, "published": PublishedDecoder}
PRESETS: dict[str, dict[str, Any]] = {
    "small": {},
    "paper": {"decoder": "published", "width": 300, "steps": 8, "dropout": 0.15},
}
_TINY = 1e-9
# Nothing here branches on a tensor, and converting it would only slow the first step.
_no_autograph = tf.autograph.experimental.do_not_convert


@keras.utils.register_keras_serializable("nsm_keras")
class NeuralStateMachine(Model):
    """Answers questions about scene graphs (Hudson and Manning, 2019).

    Calling it maps `INPUT_SPEC` to the log-probabilities [batch, answers]. `compile` needs only
    an optimiser, and `fit` and `evaluate` take what `Batches` serves. `ask` and `predict_answers`
    take text and scenes.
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
        self._mean_loss = keras.metrics.Mean("loss")
        self._accuracy = keras.metrics.Mean("accuracy")
        self._keep_metrics_to_itself()
        self._respond = tf.function(self.respond, input_signature=[REQUEST_SPEC], autograph=False)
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

    def call(self, inputs: Mapping[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        return self.reason(inputs, training)[0]

    @_no_autograph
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

    def respond(self, request: Mapping[str, tf.Tensor]) -> Tensors:
        """Answers `REQUEST_SPEC`, in TensorFlow ops alone.

        Returns:
            "answer" and "confidence" [batch], and "attention" [batch, steps, objects]: each
            object's weight after each step.
        """
        inputs = self.encoder(request)
        scores, walk = self.reason(inputs)
        objects = tf.zeros_like(inputs["object_mask"], tf.float32)[:, None]
        return {
            "answer": tf.gather(tf.constant(self.vocabulary.answers), tf.argmax(scores, axis=1)),
            "confidence": tf.minimum(tf.exp(tf.reduce_max(scores, axis=1)), 1.0),
            "attention": tf.tile(objects, [1, self.steps, 1]) if walk is None else walk.objects,
        }

    def predict_answers(
        self, scenes: Sequence[Scene], questions: Sequence[str], *, batch_size: int = 256
    ) -> list[str]:
        """The answer to each question about its scene."""
        if len(scenes) != len(questions):
            raise ValueError(f"There are {len(scenes)} scenes but {len(questions)} questions.")
        answers: list[str] = []
        for start in range(0, len(scenes), batch_size):
            part = slice(start, start + batch_size)
            response = self._respond(make_request(scenes[part], questions[part]))
            answers += [answer.decode() for answer in response["answer"].numpy()]
        return answers

    def ask(self, scene: Scene | Mapping[str, Any], question: str) -> Answer:
        """Answers one question, with the trace. A mapping is a scene as parsed from JSON."""
        limits.check_question(question)
        scene = scene if isinstance(scene, Scene) else parse_scene(scene)
        scores, walk = self.reason(self.encoder(make_request([scene], [question])))
        best = int(tf.argmax(scores[0]))
        words, known = normalize_all([question])[0].split(), set(self.vocabulary.words)
        trace: tuple[Step, ...] = ()
        if walk is not None:
            arrays = {"objects": walk.objects, "edges": walk.edges, "words": walk.words}
            arrays |= {"types": walk.types, **walk.details}
            arrays = {name: values[0].numpy() for name, values in arrays.items()}
            read = [word for word in words if word in known]
            trace = read_trace(arrays, scene, read, self.vocabulary)
        return Answer(
            question=question,
            text=self.vocabulary.answers[best],
            confidence=min(1.0, float(tf.exp(scores[0, best]))),
            trace=trace,
            unknown_words=tuple(dict.fromkeys(word for word in words if word not in known)),
            unknown_labels=tuple(self.vocabulary.unknown_labels(scene)),
        )

    @_no_autograph
    def train_step(self, data: tuple[Tensors, Tensors]) -> Tensors:
        with tf.GradientTape() as tape:
            loss = losses.global_mean(self._score(*data, training=True))
        variables = self.trainable_variables
        gradients = tape.gradient(loss, variables, unconnected_gradients="zero")
        self.optimizer.apply_gradients(zip(gradients, variables, strict=True))
        return self.get_metrics_result()

    @_no_autograph
    def test_step(self, data: tuple[Tensors, Tensors]) -> Tensors:
        self._score(*data, training=False)
        return self.get_metrics_result()

    def _score(self, inputs: Tensors, targets: Tensors, training: bool) -> tf.Tensor:
        """Updates the metrics, and returns each example's loss."""
        scores, walk = self.reason(inputs, training)
        loss = losses.choice_loss(scores, targets["answer"])
        if walk is not None and self.machine == "published":
            loss += losses.relating_loss(walk)
        elif walk is not None and "members" not in targets:
            loss += losses.coverage_loss(walk)
        if "members" in targets:
            steps = targets["operations"].shape[1]
            if walk is None or self.machine != "sets" or steps != self.steps:
                raise ValueError(
                    f'Batches with program_steps={steps} need machine="sets" and steps={steps}; '
                    f'this model has machine="{self.machine}" and steps={self.steps}.'
                )
            loss += losses.program_loss(walk, targets)
        self._mean_loss.update_state(loss)
        self._accuracy.update_state(tf.equal(tf.argmax(scores, 1, tf.int32), targets["answer"]))
        return loss
