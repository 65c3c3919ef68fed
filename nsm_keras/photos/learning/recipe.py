"""Makes the `Calibration` and the `Leniency` that are shipped. The reader stays as it is."""

import sys
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import scipy.optimize
import tensorflow as tf

from alignnet_io.scenes import Scene
from alignnet_vision.detector import load_detector
from nsm_keras.data.requests import Tensors
from nsm_keras.photos.calibration import Calibration
from nsm_keras.photos.detector import SceneDetector
from nsm_keras.photos.learning import everyday, vrd
from nsm_keras.photos.learning.learner import Learned, Learner, averaged, with_tables
from nsm_keras.photos.learning.lessons import Photo, Tutor
from nsm_keras.photos.learning.model import PhotoStateMachine
from nsm_keras.photos.learning.usage import Usage, with_usual_embeddings
from nsm_keras.tree.machine import verdict
from nsm_keras.tree.machine.leniency import Leniency
from nsm_keras.tree.model import TreeStateMachine

_RELATION_STEPS = 800  # For each epoch.
_CONFIDENCE_PENALTY = 1.0


def pretrain(
    model: TreeStateMachine,
    related: Iterable[Scene],
    development: Sequence[Photo],
    others: Sequence[Photo],
    *,
    epochs: int,
    seed: int = 0,
) -> Learned:
    """Trains the relations, then all coefficients through the machine, and then the confidence.

    For the first half of the epochs, two sets of coefficients learn from half the photos each. The
    confidence is fitted to what each answers about the other half. Their mean then learns from all.

    Args:
        model: Reads the questions.
        related: Scenes with boxes and relations, for `vrd.train`.
        development: Photos with questions like those that will be asked.
        others: More photos to learn from. Their own questions are not used for the confidence.
        epochs: The passes over the photos, which also have the `everyday` questions about them.
        seed: Of the order of the data.
    """
    photos = [everyday.added_to(photo) for photo in (*development, *others)]
    c = vrd.train(Calibration(), vrd.Pairs.of(related), epochs * _RELATION_STEPS, seed)
    c = with_usual_embeddings(c, [photo.regions for photo in photos])
    usage, every, last = Usage([x.questions for x in photos]), range(len(photos)), epochs // 2
    learner = Learner(Tutor(model, photos), usage)
    halves = [learner.train((c, Leniency()), every[i::2], epochs - last, seed) for i in (1, 0)]

    def unseen() -> Iterator[tuple[Learned, Photo]]:
        for i, (regions, questions, _) in enumerate(photos):
            if own := [q for q in questions if i < len(development) or everyday.is_one(q)]:
                yield with_tables(halves[i % 2], usage.tables(i)), Photo(regions, own)

    evidence, is_right = answered(model, unseen())
    print(f"{is_right.mean():.1%} right on photos that were kept out.", file=sys.stderr)
    c, leniency = learner.train(averaged(halves), every, last, seed)
    return c, with_confidence(leniency, evidence, is_right)


def answered(
    model: TreeStateMachine, photos: Iterable[tuple[Learned, Photo]]
) -> tuple[np.ndarray, np.ndarray]:
    """`verdict.photo_evidence` for each question, and whether its answer is right.

    Each photo comes with the coefficients that it is to be seen with.
    """
    machine = PhotoStateMachine.of(model)

    @tf.function(input_signature=[machine.request_spec], autograph=False)
    def weigh(request: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        reasoning, wording = machine.reason(request)
        settled, voted = verdict.settle(reasoning, wording), verdict.vote(reasoning)
        return verdict.photo_evidence(reasoning, wording, voted, settled.unplaced), settled.guess

    evidence, is_right = [], []
    for (c, leniency), (regions, questions, _) in photos:
        machine.allowing.assign(leniency)
        scene = SceneDetector(load_detector(), calibration=c).scene(regions)
        clues, guesses = weigh(model.request([scene] * len(questions), [q.text for q in questions]))
        evidence.append(clues)
        pairs = zip(guesses.numpy(), questions, strict=True)
        is_right += [guess.decode() in (q.answer, *q.answers) for guess, q in pairs]
    return np.concatenate(evidence), np.array(is_right)


def with_confidence(start: Leniency, evidence: np.ndarray, is_right: np.ndarray) -> Leniency:
    """A logistic regression of whether answers were right on their `verdict.photo_evidence`."""
    signed = np.where(is_right[:, None], evidence, -evidence).astype(float)
    best = scipy.optimize.minimize(
        lambda w: np.logaddexp(0, -signed @ w).sum() + _CONFIDENCE_PENALTY * w @ w,
        np.zeros(signed.shape[1]),
    )
    return start._replace(confidence=np.float32(best.x))
