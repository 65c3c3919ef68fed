"""The state machine that reads a question into a tree of instructions, over an open vocabulary."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import tensorflow as tf

from alignnet_io.export.limits import Limit
from alignnet_io.files.migrations import machines as migrations
from alignnet_io.scenes import Ontology, Scene
from alignnet_io.scenes.ontology import normalize
from alignnet_io.scenes.parses import Parse
from alignnet_io.scenes.thesaurus import Thesaurus
from nsm_keras.data import limits, text
from nsm_keras.data.examples import Example
from nsm_keras.data.limits import MAX_WORDS, Measure
from nsm_keras.data.requests import TIME_SPEC, Tensors
from nsm_keras.keras2 import keras
from nsm_keras.state_machine import StateMachine
from nsm_keras.trace import Move
from nsm_keras.tree import choices, losses
from nsm_keras.tree.batches import TreeBatches
from nsm_keras.tree.language import spelling, supervision
from nsm_keras.tree.language.dialect import Dialect, commonest_words
from nsm_keras.tree.language.lexicon import ATTRIBUTE, NAME, RELATION, Lexicon, Words
from nsm_keras.tree.language.matcher import Matcher, Matches, broader
from nsm_keras.tree.language.reader import Reader
from nsm_keras.tree.language.trees import CANDIDATES, Trees, decode, may_occur
from nsm_keras.tree.machine import grounding, leniency, trace, verdict
from nsm_keras.tree.machine.doubts import Wording
from nsm_keras.tree.machine.histories import DEPTH_RELATIONS, Histories
from nsm_keras.tree.machine.reasoning import Reasoning, instruction_set, reason


@keras.utils.register_keras_serializable("nsm_keras")
class TreeStateMachine(StateMachine):
    """Answers questions in everyday English about scene graphs with any labels.

    `pretrained` gives a trained one. Calling it is `respond`. To train it further, `compile` its
    `adapted` copy with an optimiser, and `fit` that on `TreeBatches`.
    """

    machine = "tree"
    prediction_batch = 32
    reads_time = True

    def __init__(
        self,
        *,
        thesaurus: Thesaurus | Sequence[Sequence[Any]],
        words: Sequence[str],
        reader_words: Sequence[str],
        fillers: Sequence[str],
        dialect: Sequence[str] = (),
        answers: Sequence[str] = (),
        instructions: Mapping[str, Sequence[str]] | None = None,
        vector_width: int = 128,
        units: int = 128,
        depth: int = 2,
        **kwargs: Any,
    ) -> None:
        """Builds the model, weights included.

        Args:
            thesaurus: Synonyms, categories and converses, or their `to_list`.
            words: Those that have a vector.
            reader_words: Those for which the reader also learns an embedding.
            fillers: Those that a question may hold to no purpose, such as "please".
            dialect: The words and labels whose meanings training may change.
            answers: The answers of the user's data. Asked "shiny or matte?", the model says
                "metal" if only that label is among them.
            instructions: The "operations", "readouts" and "arguments" that the reader chooses
                among. By default, all that the machine has.
            vector_width: Of the word vectors.
            units: Of each direction of the reader's LSTM.
            depth: The layers of that LSTM.
            **kwargs: Keras's arguments, such as `name`.
        """
        super().__init__(**kwargs)
        if not isinstance(thesaurus, Thesaurus):
            thesaurus = Thesaurus.from_list(thesaurus)
        lists = {"words": words, "reader_words": reader_words, "fillers": fillers}
        lists |= {"dialect": dialect, "answers": answers}
        config = {name: list(values) for name, values in lists.items()}
        sizes = {"vector_width": vector_width, "units": units, "depth": depth}
        known = instruction_set(instructions)
        # These are functions, as Keras would wrap and track each list of an attribute.
        self._instructions = lambda: known
        self._arguments = lambda: sizes | config | {"instructions": known.names()}
        listed = (word for _, entry in thesaurus.senses for word in entry.split())
        self.vectors = spelling.WordVectors(
            words=words, width=vector_width, common=[*reader_words, *listed], name="vectors"
        )
        self.lexicon = Lexicon(thesaurus, self.vectors)
        self.reader = Reader(instructions=known, words=reader_words, name="reader", **sizes)
        self.matcher = Matcher(name="matcher")
        self.dialect = Dialect(words=dialect, lexicon=self.lexicon, name="dialect")
        self._fillers = text.table(dict.fromkeys(fillers, 0))
        self._answers = text.table(dict.fromkeys(answers, 0))
        self.built = True

    def get_config(self) -> dict[str, Any]:
        thesaurus = self.lexicon.thesaurus.to_list()
        return {"name": self.name, **self._arguments(), "thesaurus": thesaurus}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        """The config is upgraded here, as a `.keras` file does not pass through the store."""
        return super().from_config(migrations.tree_config(config), custom_objects)

    @property
    def limits(self) -> Sequence[Limit]:
        return (*super().limits, *limits.OF_AN_OPEN_VOCABULARY)

    @property
    def question_measures(self) -> Mapping[str, Measure]:
        return {"question_words": lambda texts: spelling.split_question(texts).row_lengths()}

    @property
    def tables(self) -> list[tf.lookup.StaticHashTable]:
        """The lookup tables, which a SavedModel must hold."""
        owners = (self, self.vectors, self.lexicon, self.reader, self.dialect)
        kind = tf.lookup.StaticHashTable
        return [x for owner in owners for x in vars(owner).values() if isinstance(x, kind)]

    def named_weights(self) -> dict[str, tf.Variable]:
        """Every weight, under the name that `save` gives it."""
        layers = self.vectors, self.reader, self.matcher, self.dialect
        return {f"{x.name}.{i}": weight for x in layers for i, weight in enumerate(x.weights)}

    def adapted(self, examples: Sequence[Example], ontology: Ontology | None = None) -> Self:
        """A copy that can learn what the examples' words mean, and knows what `ontology` says.

        A model that was adapted before keeps the words of its dialect.
        """
        config = self.get_config()
        config["thesaurus"] = self.lexicon.thesaurus.extended(ontology or Ontology())
        config["answers"] = sorted({normalize(example.answer or "") for example in examples})
        is_adapted = bool(config["dialect"])
        config["dialect"] = config["dialect"] or commonest_words(examples)
        copy = self.from_config(config)
        for name in ("vectors", "reader", "matcher"):
            getattr(copy, name).set_weights(getattr(self, name).get_weights())
        if is_adapted:
            copy.dialect.set_weights(self.dialect.get_weights())
        return copy

    def batches(
        self, examples: Sequence[Example], programs: bool, rehearsal: Sequence[Parse] = ()
    ) -> TreeBatches:
        if not programs:
            examples = [example._replace(program=None) for example in examples]
        return TreeBatches(examples, rehearsal)

    def call(self, inputs: Mapping[str, tf.Tensor]) -> Tensors:
        return self.respond(inputs)

    def read(self, questions: tf.Tensor, training: bool = False) -> tuple[Words, Trees]:
        """The words of each of the questions [batch], and its likeliest trees."""
        split = spelling.split_question(questions)
        is_too_long = split.row_lengths()[:, None] > MAX_WORDS
        typed = tf.where(is_too_long, "", split[:, :MAX_WORDS].to_tensor())
        typed = tf.pad(typed, [[0, 0], [0, 1]], constant_values="")  # Even no words have an axis.
        words = self.lexicon.look_up(typed)
        reading = self.reader(words, training=training)
        # Phrases keep their spelling, since what looks like a slip may be a label.
        return words, decode(reading, typed, self._instructions(), training)

    def match(
        self, phrases: tf.Tensor, phrase_kinds: tf.Tensor, labels: tf.Tensor, kinds: tf.Tensor
    ) -> Matches:
        """Compares each phrase with each label. Each comes with its place in `KINDS`."""
        pair = (
            self.lexicon(phrases, phrase_kinds, mend=True),
            self.lexicon(labels, kinds, mend=False),
        )
        correction, of_phrases, of_labels = self.dialect(pair)
        logits = self.matcher(pair) + correction[:, :, None] * [1, 0]
        are_answers = (self._answers.lookup(text.normalize(x)) >= 0 for x in (phrases, labels))
        return Matches(of_phrases, of_labels, tf.sigmoid(logits), broader(*pair), *are_answers)

    def allowance(self) -> leniency.Leniency:
        """How it allows for a detector's mistakes."""
        return leniency.shipped()

    def reason(
        self, request: Mapping[str, tf.Tensor], training: bool = False
    ) -> tuple[Reasoning, Wording]:
        """Reads each question into a few trees, and runs them all on its scene."""
        words, trees = self.read(request["question"], training)
        is_filler = self._fillers.lookup(words.words) >= 0
        wording = Wording(words.words, is_filler, tf.reduce_any(words.vectors != 0, axis=2))
        still = {name: values for name, values in request.items() if name not in TIME_SPEC}
        graphs = grounding.ground(still, trees, self.match, self.allowance())
        if "choices" not in request:
            return reason(trees, graphs), wording
        depth = tf.zeros([tf.size(trees.tree), len(DEPTH_RELATIONS), 2])
        if may_occur(trees.does("sources", "targets") & trees.has("")):
            labels = tf.constant(DEPTH_RELATIONS), tf.fill([len(DEPTH_RELATIONS)], RELATION)
            depth = self.match(trees.phrase, grounding.kinds_of(trees), *labels).describes
        graphs = graphs._replace(histories=Histories.of(request, depth))
        return reason(trees, graphs), wording

    def explain(self, request: Mapping[str, tf.Tensor]) -> tuple[Tensors, Any]:
        """The "attention" has a row for each word: the set of the step that ends there."""
        reasoning, wording = self.reason(request)
        settled = verdict.settle(reasoning, wording)
        if "choices" in request:
            settled = choices.choose(reasoning, settled, request["choices"], self._usual_words)
        attention = tf.gather(reasoning.trees.by_word(reasoning.execution.sets), settled.tree)
        response = {
            "answer": settled.text,
            "confidence": settled.confidence,
            "guess": settled.guess,
            "unknown_words": text.join(tf.where(settled.unplaced, wording.words, "")),
            "attention": attention[:, :-1, :-1],
        }
        return response, (reasoning, settled.tree)

    def moves(self, explanation: Any, scene: Scene) -> list[Move]:
        reasoning, tree = explanation
        return trace.moves(reasoning, int(tree[0]), scene)

    def labels(self, questions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Those of each question's likeliest tree. Words in another script are left out."""
        trees = self.read(questions)[1]
        is_wanted = trees.does("name", "attribute") & (trees.tree % CANDIDATES == 0)
        is_wanted &= ~tf.strings.regex_full_match(trees.phrase, text.OTHER_SCRIPTS)
        kinds = grounding.kinds_of(trees)[is_wanted]
        words = self.lexicon.usual_words(trees.phrase[is_wanted], kinds)
        owners = trees.tree[is_wanted] // CANDIDATES
        names, attributes = (
            tf.RaggedTensor.from_value_rowids(
                words[kinds == kind], owners[kinds == kind], tf.size(questions), validate=False
            ).to_tensor()
            for kind in (NAME, ATTRIBUTE)
        )
        return names, attributes

    def parsing_loss(self, parsed: Mapping[str, tf.Tensor], training: bool) -> tf.Tensor:
        """[batch] the reader's loss on what `supervision.to_arrays` gives."""
        reading = self.reader(self.lexicon.look_up(parsed["words"]), training=training)
        return supervision.parsing_loss(reading, parsed, self._instructions())

    def _usual_words(self, phrases: tf.Tensor) -> tf.Tensor:
        return self.lexicon.usual_words(phrases, tf.fill(tf.shape(phrases), ATTRIBUTE))

    def _trained_variables(self) -> list[tf.Variable]:
        # The matcher stays as it is: one user's words are too few to learn matching from.
        return self.reader.trainable_variables + self.dialect.trainable_variables

    def _score(
        self, inputs: Tensors, targets: Tensors, training: bool
    ) -> tuple[tf.Tensor, tf.Tensor]:
        reasoning, wording = self.reason(inputs, training)
        loss = losses.marginal_loss(reasoning, (wording.words != "") & ~wording.is_filler, targets)
        if "words" in targets:
            loss += self.parsing_loss(targets, training)
        return loss, verdict.vote(reasoning).guess == targets["answer"]
