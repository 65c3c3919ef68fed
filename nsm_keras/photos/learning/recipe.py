"""Makes the `Calibration` and the `Leniency` that are shipped. The reader stays as it is."""

import collections
import sys
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import scipy.optimize
import tensorflow as tf
import tqdm

from alignnet_io.keras.coefficients import Coefficients
from alignnet_io.keras.descent import annealed_schedule
from alignnet_io.scenes import Question, Scene
from alignnet_io.scenes.ontology import normalize
from alignnet_vision.detector import load_detector
from nsm_keras.data import text
from nsm_keras.data.requests import Tensors
from nsm_keras.keras2 import keras
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos.attributes import with_even_weather
from nsm_keras.photos.calibration import BUCKETS, Calibration, buckets
from nsm_keras.photos.detector import SceneDetector
from nsm_keras.photos.learning import vrd
from nsm_keras.photos.learning.lessons import Lesson, Photo, Tutor, signature
from nsm_keras.photos.learning.model import PhotoStateMachine
from nsm_keras.tree.machine import verdict
from nsm_keras.tree.machine.leniency import Leniency, keys, table_places
from nsm_keras.tree.model import TreeStateMachine

_RELATION_STEPS = 1000  # For each epoch.
_RATE, _LARGEST_GRADIENT = 2e-3, 300.0
# Adam's epsilon is about the gradient of one answer, so that a word which is seldom met moves less.
_EPSILON = 0.25
_UNSEEN_PLURAL = 0.15  # In photos.
_LONGEST_LABEL = 2  # In words.
_CONFIDENCE_PENALTY = 1.0


def counted(c: Calibration, questions: Iterable[Question]) -> tuple[Calibration, Leniency]:
    """`c` and a new `Leniency`, with how many photos' questions have each label and its plural."""
    photos = collections.defaultdict(set)
    for question in questions:
        words = normalize(f"{question.text} , {question.answer}").split()
        for length in range(1, _LONGEST_LABEL + 1):
            for start in range(len(words) - length + 1):
                photos[" ".join(words[start : start + length])].add(question.scene_id)
    alphabet, thesaurus = alphabets.built_in(), alphabets.thesaurus()
    labels = tuple(dict.fromkeys(alphabet.names.words + alphabet.attributes.words))
    plurals = [word.decode() for word in text.plural(tf.constant(labels)).numpy()]
    one, several = (np.array([len(photos[word]) for word in x]) for x in (labels, plurals))
    synonyms = {x.words[0]: x.words[1:] for x in thesaurus.concepts if x.kind == "name"}
    others = np.array([sum(len(photos[x]) for x in synonyms.get(word, ())) for word in labels])
    # One photo is not counted, as in training it would be the one that is being asked about.
    total = one + several * (np.array(labels) != plurals) + np.minimum(others, 2 + one)
    mentions, use = np.zeros(BUCKETS, np.float32), Leniency().plural_use.copy()
    np.maximum.at(mentions, buckets("", labels), np.log(np.maximum(total, 1)))
    odds = np.log((np.maximum(several - 1, 0) + _UNSEEN_PLURAL) / (one + 1))
    use[table_places("", keys(labels)).numpy()] = odds
    return c._replace(mentions=mentions), Leniency(plural_use=use)


def pretrain(
    model: TreeStateMachine,
    related: Iterable[Scene],
    development: Sequence[Photo],
    others: Sequence[Photo],
    *,
    epochs: int,
    seed: int = 0,
) -> tuple[Calibration, Leniency]:
    """Trains the relations, then all coefficients through the machine, and then the confidence.

    Args:
        model: Reads the questions.
        related: Scenes with boxes and relations, for `vrd.train`.
        development: Photos with questions like those that will be asked. Every second one is kept
            out of the first half of the epochs, and the confidence is fitted to its answers then.
        others: More photos to learn from.
        epochs: The passes over the photos.
        seed: Of the order of the data.
    """
    photos = [*development[::2], *development[1::2], *others]
    c = vrd.train(Calibration(), vrd.Pairs.of(related), epochs * _RELATION_STEPS, seed)
    images = tf.concat([photo.regions.image_embedding for photo in photos], 0)
    c = with_even_weather(c, images, alphabets.built_in())
    start = counted(c, (question for photo in photos for question in photo.questions))
    held, first = len(development[::2]), epochs // 2
    rounds = [range(held if epoch < first else 0, len(photos)) for epoch in range(epochs)]
    learned = [start, *_descend(Tutor(model, photos), start, rounds, seed)]
    evidence, is_right = answered(model, learned[first], photos[:held])
    print(f"{is_right.mean():.1%} right on {held} photos that were kept out.", file=sys.stderr)
    return learned[-1][0], with_confidence(learned[-1][1], evidence, is_right)


def _descend(
    tutor: Tutor, start: tuple[Calibration, Leniency], rounds: Sequence[range], seed: int
) -> Iterator[tuple[Calibration, Leniency]]:
    """Adam, on one photo at a time. It yields the coefficients after each round of lessons."""
    seeing, allowing = Coefficients(start=start[0]), Coefficients(start=start[1])
    weights, rng = seeing.weights + allowing.weights, np.random.default_rng(seed)
    rate = annealed_schedule(_RATE, sum(map(len, rounds)))
    optimizer = keras.optimizers.legacy.Adam(
        rate, beta_2=0.99, epsilon=_EPSILON, global_clipnorm=_LARGEST_GRADIENT
    )

    def step(lesson: Lesson) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tutor.loss(lesson, seeing.values(), allowing.values())
        gradients = tape.gradient(loss, weights, unconnected_gradients="zero")
        dense = (
            tf.debugging.check_numerics(tf.convert_to_tensor(x), "A gradient") for x in gradients
        )
        optimizer.apply_gradients(zip(dense, weights, strict=True))
        return loss

    traced = tf.function(step, [signature(tutor.lessons)], autograph=False)
    for number, places in enumerate(rounds, 1):
        order = tqdm.tqdm(rng.permutation(places), unit=" photos", leave=False, disable=None)
        loss = np.mean([traced(tutor.lessons[i]) for i in order])
        print(f"epoch {number} of {len(rounds)}: loss {loss:.2f}", file=sys.stderr)
        yield seeing.arrays(), allowing.arrays()


def answered(
    model: TreeStateMachine, learned: tuple[Calibration, Leniency], photos: Sequence[Photo]
) -> tuple[np.ndarray, np.ndarray]:
    """`verdict.photo_evidence` for each question, and whether its answer is right."""
    machine = PhotoStateMachine.of(model)
    machine.seeing.assign(learned[0])
    machine.allowing.assign(learned[1])
    detector = SceneDetector(load_detector(), calibration=machine.seeing.arrays())

    @tf.function(input_signature=[machine.request_spec], autograph=False)
    def weigh(request: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        reasoning, wording = machine.reason(request)
        settled = verdict.settle(reasoning, wording)
        return verdict.photo_evidence(
            reasoning, verdict.vote(reasoning), settled.unplaced
        ), settled.guess

    parts = []
    for regions, questions, _ in photos:
        texts, answers = zip(*((q.text, q.answer) for q in questions), strict=True)
        evidence, guesses = weigh(model.request([detector.scene(regions)] * len(texts), texts))
        parts.append((evidence, guesses == answers))
    evidence, is_right = map(np.concatenate, zip(*parts, strict=True))
    return evidence, is_right


def with_confidence(start: Leniency, evidence: np.ndarray, is_right: np.ndarray) -> Leniency:
    """A logistic regression of whether answers were right on their `verdict.photo_evidence`."""
    signed = np.where(is_right[:, None], evidence, -evidence).astype(float)
    best = scipy.optimize.minimize(
        lambda w: np.logaddexp(0, -signed @ w).sum() + _CONFIDENCE_PENALTY * w @ w,
        np.zeros(signed.shape[1]),
    )
    return start._replace(confidence=np.float32(best.x))
