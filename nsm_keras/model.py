"""The Neural State Machine: from a question and a scene graph to an answer."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from alignnet_io.export.limits import Limit
from alignnet_io.files.migrations import machines as migrations
from alignnet_io.scenes import Ontology, Scene
from alignnet_io.scenes.parses import Parse
from nsm_keras.batches import Batches
from nsm_keras.data import limits, text
from nsm_keras.data.examples import Example
from nsm_keras.data.graph import SceneGraphs
from nsm_keras.data.plans import Route
from nsm_keras.data.requests import REQUEST_SPEC, Tensors, make_request
from nsm_keras.keras2 import keras
from nsm_keras.language.concepts import ConceptTagger
from nsm_keras.language.instructions import PhraseDecoder, PublishedDecoder
from nsm_keras.language.open_vocabulary import OpenVocabulary
from nsm_keras.language.open_words import OpenEncoder, OpenTagger, encoder_for
from nsm_keras.language.vocabulary import OTHER, Vocabulary
from nsm_keras.machines import losses
from nsm_keras.machines.answers import Answers
from nsm_keras.machines.enrichment import enriched
from nsm_keras.machines.fit_readout import ConceptScorer, FitReadout
from nsm_keras.machines.machine import Walk
from nsm_keras.machines.published import PublishedMachine
from nsm_keras.machines.routes import route_loss
from nsm_keras.machines.sets import SetMachine
from nsm_keras.state_machine import StateMachine
from nsm_keras.trace import Move

MACHINES = {"published": PublishedMachine, "sets": SetMachine, "question_only": None}
DECODERS = {"phrases": PhraseDecoder, "published": PublishedDecoder}
READOUTS = ("fits", "published")
PRESETS: dict[str, dict[str, Any]] = {
    "small": {},
    "paper": {"decoder": "published", "width": 300, "steps": 8, "dropout": 0.15}
    | {"readout": "published", "enrich": False},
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
        readout: str | None = None,
        enrich: bool | None = None,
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
            readout: For the published machine "fits", its default, which adds a `FitReadout` and
                a `ConceptScorer`; or "published", a classifier on q and m alone.
            enrich: Whether the published machine adds to a graph what its boxes and labels imply,
                as it does by default. See `enriched` and `PublishedMachine`.
            **kwargs: Keras's arguments, such as `name`.
        """
        super().__init__(**kwargs)
        is_published = machine == "published"
        self.readout = readout or READOUTS[not is_published]
        self.enrich = is_published if enrich is None else enrich
        self.vocabulary = vocabulary = OpenVocabulary.of(vocabulary)
        self.machine, self.decoder, self.width, self.steps = machine, decoder, width, steps
        self._check_arguments()
        self.encoder, self._answers = encoder_for(vocabulary), Answers(vocabulary)
        sizes: dict[str, Any] = {"vocabulary": vocabulary, "width": width}
        self.tagger: ConceptTagger | OpenTagger = (
            OpenTagger(**sizes, name="tagger")
            if self.is_pretrained
            else ConceptTagger(**sizes, tag=tagger, name="tagger")
        )
        own: dict[str, Any] = {}
        if is_published and decoder == "phrases":
            # A published step either filters or relates, so the goal's phrase gets one for each.
            own = {"goal_steps": 1 if self.is_pretrained else 2, "gains": self.enrich}
        self.instructions = DECODERS[decoder](width=width, steps=steps, name="instructions", **own)
        self.transition = None
        if kind := MACHINES[machine]:
            own = {"enrich": self.enrich} if is_published else {}
            self.transition = kind(**sizes, steps=steps, name="machine", **own)
        self.dropout = keras.layers.Dropout(dropout)
        self.hidden = keras.layers.Dense(2 * width, "elu", name="hidden")
        outputs = self._answers.plain if self.readout == "fits" else vocabulary.answers
        self.classifier = keras.layers.Dense(max(1, len(outputs)), name="classifier")
        if self.readout == "fits":
            self.fits = FitReadout(width=width, name="fits")
            self.scorer = ConceptScorer(width=width, name="scorer")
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
        if self.machine != "published" or self.readout != "published":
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
        for answer, word in enumerate(text.normalize_all(vocabulary.answers)):
            if word in ids:
                kernel[:width, answer] = concepts[ids[word]] / 2
        self.classifier.kernel.assign(kernel)

    def named_weights(self) -> dict[str, tf.Variable]:
        """Names each weight after the innermost layer that owns it."""
        names = {}
        for layer in sorted(self.submodules, key=lambda layer: -len(layer.submodules)):
            for weight in getattr(layer, "weights", ()):
                names[weight.ref()] = f"{layer.name}.{weight.name.split('/')[-1].split(':')[0]}"
        fixed = self.tagger.non_trainable_variables
        return {names[weight.ref()]: weight for weight in (*self.trainable_variables, *fixed)}

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "machine": self.machine,
            "decoder": self.decoder,
            "width": self.width,
            "steps": self.steps,
            "tagger": self.tagger.tag,
            "dropout": self.dropout.rate,
            "readout": self.readout,
            "enrich": self.enrich,
            "vocabulary": self.vocabulary.to_dict(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        """The config is upgraded here, as a `.keras` file does not pass through the store."""
        return super().from_config(migrations.classic_config(config), custom_objects)

    @property
    def request_spec(self) -> Mapping[str, tf.TensorSpec]:
        return super().request_spec if self.enrich or self.readout == "fits" else REQUEST_SPEC

    @property
    def limits(self) -> Sequence[Limit]:
        return (*super().limits, *(limits.OF_AN_OPEN_VOCABULARY if self.readout == "fits" else ()))

    @property
    def question_measures(self) -> Mapping[str, Callable]:
        measures = {"question_words": lambda texts: text.tokenize(texts).row_lengths()}
        return measures if self.readout == "fits" else {}

    def labels(self, questions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        assert isinstance(self.encoder, OpenEncoder)
        return self.encoder.labels(questions)

    @property
    def is_pretrained(self) -> bool:
        return isinstance(self.vocabulary, OpenVocabulary)

    def adapted(self, examples: Sequence[Example], ontology: Ontology | None = None) -> Self:
        """Its new labels become concepts. An attribute type that is new starts as "other" is."""
        old = self.vocabulary
        if not isinstance(old, OpenVocabulary):
            raise ValueError("This model was trained from scratch, and knows only its own words.")
        new = old.extended(examples, ontology or Ontology())
        copy = self.from_config(self.get_config() | {"vocabulary": new})
        names = list(old.groups)
        groups = [names.index(name if name in names else OTHER) for name in new.groups]
        rows = {"tagger.properties": groups, "machine.property_kernels": groups[:-1]}
        known = dict(zip(old.meanings(self._answers.plain), itertools.count()))
        plain = [known.get(meaning, -1) for meaning in new.meanings(copy._answers.plain)]
        columns = {"to_types": groups, "classifier": plain}
        weights = self.named_weights()
        for name, weight in copy.named_weights().items():
            values = weights[name].numpy()[rows.get(name, ...)]
            if (kept := columns.get(name.partition(".")[0])) is not None:
                values = np.where(np.array(kept) >= 0, values[..., kept], 0)
            weight.assign(values)
        return copy

    @property
    def tables(self) -> list[tf.Module]:
        return [self.encoder]

    def batches(
        self, examples: Sequence[Example], programs: bool, rehearsal: Sequence[Parse] = ()
    ) -> Batches:
        has_routes = any(isinstance(example.program, Route) for example in examples)
        return Batches(
            examples,
            self.vocabulary,
            program_steps=self.steps * programs,
            route_steps=self.steps * (has_routes and self.readout == "fits"),
        )

    def call(self, inputs: Mapping[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        return self.reason(inputs, training)[0]

    def reason(
        self, inputs: Mapping[str, tf.Tensor], training: bool = False
    ) -> tuple[tf.Tensor, Walk | None]:
        """The log-probabilities, and the machine's walk if there is a machine.

        With an open vocabulary, the inputs' new labels follow the vocabulary's answers.
        """
        words, alphabet = self.tagger(inputs["words"])
        instructions = self.instructions((words, alphabet))
        if self.transition is None:
            return tf.nn.log_softmax(self._classify([instructions.question], training)[1]), None
        if isinstance(self.tagger, OpenTagger) and "new_labels" in inputs:
            alphabet = self.tagger.with_new_labels(alphabet, inputs)
        if self.enrich:
            inputs = enriched(inputs, self.vocabulary, alphabet.groups)
        given = SceneGraphs.from_inputs(inputs), instructions, words, alphabet
        walk = self.transition(given)
        features = [instructions.question, walk.readout]
        if self.readout == "fits":
            reading = self.fits((*given, walk))
            hidden, logits = self._classify([*features, reading.summary], training)
            of_concepts = self.scorer((hidden, reading, *given[1:]))
            walk.details["focus"] = reading.focus
            return self._answers.scores(logits, of_concepts, reading.concepts), walk
        logits = self._classify(features, training)[1]
        if "named" not in walk.details:
            return tf.nn.log_softmax(logits), walk
        # The machine names a concept of the scene itself, and leaves the rest to the classifier.
        named = walk.details["named"]
        rest = tf.maximum(1 - tf.reduce_sum(named, axis=1, keepdims=True), 0.0)
        return tf.math.log(named + rest * tf.nn.softmax(logits) + _TINY), walk

    def explain(self, request: Mapping[str, tf.Tensor]) -> tuple[Tensors, Any]:
        """The "attention" has a row for each step."""
        inputs = self.encoder(request)
        scores, walk = self.reason(inputs)
        objects = tf.zeros_like(inputs["object_mask"], tf.float32)[:, None]
        attention = tf.tile(objects, [1, self.steps, 1]) if walk is None else walk.objects
        words = text.tokenize(request["question"]).to_tensor()
        is_known = self.encoder.is_known(words)
        response = self._answers.spoken(scores, request, inputs, attention[:, -1]) | {
            "unknown_words": text.join(tf.where(is_known, "", words)),
            "attention": attention,
        }
        return response, (walk, tf.where(is_known, words, ""))

    def moves(self, explanation: Any, scene: Scene) -> list[Move]:
        if self.transition is None:
            return []
        walk, words = tf.nest.map_structure(lambda batch: batch[0].numpy(), explanation)
        return self.transition.moves(walk, [word.decode() for word in words if word])

    def _check_arguments(self) -> None:
        choices = {"machine": [*MACHINES], "decoder": [*DECODERS], "readout": [*READOUTS]}
        for name, known in choices.items():
            if (value := getattr(self, name)) not in known:
                raise ValueError(f"{name}={value!r} is not one of {', '.join(known)}.")
        if self.machine == "sets" and self.decoder != "phrases":
            raise ValueError(f'machine="sets" needs decoder="phrases", not {self.decoder!r}.')
        if self.machine != "published" and (self.readout == "fits" or self.enrich):
            raise ValueError('readout="fits" and enrich need machine="published".')
        if self.is_pretrained and not (self.readout == "fits" and self.enrich):
            raise ValueError('An open vocabulary needs readout="fits" and enrich.')
        if self.width < 2 or self.steps < 1:
            raise ValueError(
                f"width={self.width} must be at least 2, and steps={self.steps} at least 1."
            )

    def _classify(self, features: list[tf.Tensor], training: bool) -> tuple[tf.Tensor, tf.Tensor]:
        """The classifier's hidden layer, and its logits."""
        hidden = self.hidden(self.dropout(tf.concat(features, axis=1), training=training))
        return hidden, self.classifier(hidden)

    def _unknown_labels(self, scene: Scene) -> Sequence[str]:
        return () if self.is_pretrained else self.vocabulary.unknown_labels(scene)

    def _score(
        self, inputs: Tensors, targets: Tensors, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        scores, walk = self.reason(inputs, training)
        loss = losses.choice_loss(scores, targets["answer"]) + self._walk_loss(walk, targets)
        return loss, tf.equal(tf.argmax(scores, 1, tf.int32), targets["answer"])

    def _walk_loss(self, walk: Walk | None, targets: Tensors) -> tf.Tensor | float:
        """[batch] the price of a walk that strays from its program, or that shirks without one."""
        if walk is not None and "relating" in targets:
            return route_loss(walk, targets)
        if "members" in targets:
            steps = targets["operations"].shape[1]
            if walk is None or self.machine != "sets" or steps != self.steps:
                raise ValueError(
                    f'Batches with program_steps={steps} need machine="sets" and steps={steps}; '
                    f'this model has machine="{self.machine}" and steps={self.steps}.'
                )
            return losses.program_loss(walk, targets)
        if walk is None or self.is_pretrained:
            return 0.0
        return losses.coverage_loss(walk) if self.machine == "sets" else losses.relating_loss(walk)
