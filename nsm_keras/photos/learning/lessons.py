"""A photo's questions, read once, so that only the calibration and the machine run at each step."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.scenes import Question
from alignnet_vision.labels import Labels
from alignnet_vision.regions import Regions
from nsm_keras.data import text
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos import attributes, graph
from nsm_keras.photos.calibration import Calibration
from nsm_keras.photos.learning.seeing import seen
from nsm_keras.tree.language.lexicon import ATTRIBUTE, NAME, RELATION, Meanings
from nsm_keras.tree.language.matcher import Matches
from nsm_keras.tree.language.trees import CANDIDATES, Trees
from nsm_keras.tree.machine import grounding
from nsm_keras.tree.machine.leniency import Leniency
from nsm_keras.tree.machine.reasoning import Reasoning, reason
from nsm_keras.tree.model import TreeStateMachine

_PER_TREE = Trees._fields.index(
    "tree"
)  # The first fields of `Trees`. The others have a row for each step.
_PHRASE_BATCH = 128
_BY_PHRASE = ("phrases", "describes", "is_kind_of", "phrase_is_answer")  # Fields of `Matches`.
_OF_THE_MATCHER = ("trigrams", "senses", "implied", "reverse")  # Fields of `Meanings`.
_HOPELESS = 0.01  # Added to the right answer's probability, so that hopeless questions count less.
_MENTIONED = 0.1  # The weight of the loss that "the cup" is in the photo.


_Texts = Sequence[tuple[str, int]]  # Each with its kind.


class Photo(NamedTuple):
    """A photo's regions, its answered questions, and the weight of all their losses or of each."""

    regions: Regions
    questions: Sequence[Question]
    weight: float | Sequence[float] = 1.0

    @property
    def weights(self) -> np.ndarray:
        """[questions]"""
        return np.broadcast_to(np.array(self.weight, np.float32), len(self.questions))


class Lesson(NamedTuple):
    """A photo and its questions.

    Attributes:
        regions: The photo's.
        trees: Each question's likeliest.
        answers: [questions, 2] each answer, and its usual word.
        spare: [words] the questions' attributes that a graph does not state.
        spare_embeddings: OWL-ViT's and SigLIP's, of those.
        weights: [questions] of their losses.
    """

    regions: Regions
    trees: Trees
    answers: tf.Tensor
    spare: tf.Tensor
    spare_embeddings: tuple[tf.Tensor, tf.Tensor]
    weights: tf.Tensor


class Tutor:
    """Makes a lesson of each photo with one model's reader and matcher, and runs them.

    Attributes:
        lessons: In the order of the photos.
    """

    def __init__(self, model: TreeStateMachine, photos: Sequence[Photo]) -> None:
        self._model, self._alphabet = model, alphabets.built_in()
        specs = [tf.TensorSpec([None], tf.string)] * 2
        self._read = tf.function(self._reading, specs, autograph=False)
        self.lessons = list(map(self._lesson, photos))
        own = list(zip(grounding.OWN_PHRASES, grounding.OWN_KINDS, strict=True))
        texts = _phrases(self.lessons), _labels(self.lessons)
        phrases, labels = (list(dict.fromkeys([*own, *pairs])) for pairs in texts)
        self._matches = _matched(model, phrases, labels)
        self._rows, self._columns = (
            text.table({f"{kind}{word}": i for i, (word, kind) in enumerate(pairs)})
            for pairs in (phrases, labels)
        )

    def run(
        self, lesson: Lesson, c: Calibration, leniency: Leniency
    ) -> tuple[Reasoning, tf.Tensor]:
        """Builds the photo's graph and runs the trees on it. The loss of `seen` comes too."""
        found, loss = seen(lesson.regions, self._alphabet, c)
        spare = attributes.untyped(lesson.regions, Labels((), *lesson.spare_embeddings), c)
        spare = tf.pad(spare, [[0, 2], [0, 0]])
        found = {name: values[None] for name, values in found.items()}
        found = graph.with_attributes(found, lesson.spare[None], spare[None])
        copies = (tf.shape(lesson.answers)[0] - 1) // CANDIDATES + 1  # A scene has so many trees.
        request = {name: tf.tile(values, [copies, 1, 1]) for name, values in found.items()}
        graphs = grounding.ground(request, lesson.trees, self._match, leniency)
        return reason(lesson.trees, graphs), loss

    def loss(self, lesson: Lesson, c: Calibration, leniency: Leniency) -> tf.Tensor:
        """Minus the log-probability of the answers: half as spelled, and half as meant."""
        reasoning, loss = self.run(lesson, c, leniency)
        texts, chances, _ = reasoning.candidates
        is_spelled = texts == lesson.answers[:, :1]
        is_meant = is_spelled | (text.stem(texts) == text.stem(lesson.answers[:, 1:]))
        right = [tf.reduce_sum(tf.where(x, chances, 0.0), axis=1) for x in (is_spelled, is_meant)]
        named = tf.math.log(tf.reduce_max(reasoning.execution.described, axis=1) + _HOPELESS)
        fits = tf.reduce_mean(tf.math.log(tf.stack(right) + _HOPELESS), axis=0)
        fits += _MENTIONED * lesson.trees.total(tf.where(lesson.trees.definite, named, 0.0))
        return loss - tf.reduce_sum(lesson.weights * fits)

    def _lesson(self, photo: Photo) -> Lesson:
        texts, answers = zip(*((q.text, q.answer) for q in photo.questions), strict=True)
        trees, answers, words = self._read(tf.constant(texts), tf.constant(answers))
        said, known = {word.decode() for word in words.numpy()}, self._alphabet.on_request
        spare = known.select(sorted(said.intersection(known.words)))
        words = tf.constant(spare.words, tf.string)
        embeddings = tf.constant(spare.owl), tf.constant(spare.siglip)
        return Lesson(photo.regions, trees, answers, words, embeddings, tf.constant(photo.weights))

    def _reading(
        self, questions: tf.Tensor, answers: tf.Tensor
    ) -> tuple[Trees, tf.Tensor, tf.Tensor]:
        lexicon, trees = self._model.lexicon, _likeliest(self._model.read(questions)[1])
        usual = lexicon.usual_words(answers, tf.fill(tf.shape(answers), NAME))
        said = lexicon.usual_words(trees.phrase, grounding.kinds_of(trees))
        return trees, tf.stack([answers, usual], axis=1), said[trees.does("attribute")]

    def _match(
        self, phrases: tf.Tensor, phrase_kinds: tf.Tensor, labels: tf.Tensor, kinds: tf.Tensor
    ) -> Matches:
        """What the model's `match` gives, from the table."""
        every = self._matches
        rows = self._rows.lookup(tf.strings.as_string(phrase_kinds) + phrases)
        columns = self._columns.lookup(tf.strings.as_string(kinds) + labels)
        return Matches(
            phrases=Meanings(*(tf.gather(field, rows) for field in every.phrases)),
            labels=Meanings(*(tf.gather(field, columns) for field in every.labels)),
            describes=tf.gather(tf.gather(every.describes, rows), columns, axis=1),
            is_kind_of=tf.gather(tf.gather(every.is_kind_of, rows), columns, axis=1),
            phrase_is_answer=tf.gather(every.phrase_is_answer, rows),
            label_is_answer=tf.gather(every.label_is_answer, columns),
        )


def signature(lessons: Sequence[Lesson]) -> Lesson:
    """The lessons' `TensorSpec`s, in which the sizes that vary are free."""

    def spec(*tensors: tf.Tensor) -> tf.TensorSpec:
        sizes = zip(*(x.shape for x in tensors), strict=True)
        return tf.TensorSpec([s[0] if len(set(s)) == 1 else None for s in sizes], tensors[0].dtype)

    return tf.nest.map_structure(spec, *lessons)


def _phrases(lessons: Sequence[Lesson]) -> _Texts:
    """Those of every step."""
    columns = ((x.trees.phrase.numpy(), grounding.kinds_of(x.trees).numpy()) for x in lessons)
    return [(a.decode(), int(b)) for column in columns for a, b in zip(*column, strict=True)]


def _labels(lessons: Sequence[Lesson]) -> _Texts:
    """All that the lessons' graphs may have."""
    alphabet = alphabets.built_in()
    spare = [word.decode() for lesson in lessons for word in lesson.spare.numpy()]
    places = np.array(alphabet.names.words)[alphabet.members("place") > 0]
    words = {
        NAME: [*alphabet.names.words, alphabets.SCENE],
        ATTRIBUTE: [*sorted(alphabet.covered_attributes), *spare, *map(str, places)],
        RELATION: [*alphabets.RELATIONS, alphabets.PLAYING],
    }
    return [(word, kind) for kind in words for word in ["", *words[kind]]]


def _matched(model: TreeStateMachine, phrases: _Texts, labels: _Texts) -> Matches:
    """Every phrase against every label."""

    def columns(pairs: _Texts) -> list[tf.Tensor]:
        return [tf.constant(column) for column in zip(*pairs, strict=True)]

    parts = []
    for start in range(0, len(phrases), _PHRASE_BATCH):
        part = model.match(*columns(phrases[start : start + _PHRASE_BATCH]), *columns(labels))
        parts.append({name: getattr(part, name) for name in _BY_PHRASE})
    whole = part._replace(**tf.nest.map_structure(lambda *fields: tf.concat(fields, 0), *parts))
    return whole._replace(phrases=_lightened(whole.phrases), labels=_lightened(whole.labels))


def _lightened(meanings: Meanings) -> Meanings:
    """Without the wide fields that only the matcher reads."""
    return meanings._replace(**{name: getattr(meanings, name)[:, :0] for name in _OF_THE_MATCHER})


def _likeliest(trees: Trees) -> Trees:
    """Each question's first tree."""
    is_kept = trees.tree % CANDIDATES == 0
    places = tf.cumsum(tf.cast(is_kept, tf.int32)) - 1
    parents = tf.where(trees.parent < 0, -1, tf.gather(places, tf.maximum(trees.parent, 0)))
    trees = trees._replace(tree=trees.tree // CANDIDATES, parent=parents)
    of_steps = (field[is_kept] for field in trees[_PER_TREE:])
    return Trees(*(field[::CANDIDATES] for field in trees[:_PER_TREE]), *of_steps)
