"""Makes the published machine that is shipped: on generated questions, then also on photos."""

import sys
from collections.abc import Sequence

import tensorflow as tf

from alignnet_io.keras.descent import annealed_adam
from nsm_keras.batches import Batches
from nsm_keras.data.examples import Example
from nsm_keras.keras2 import keras
from nsm_keras.language.open_vocabulary import OpenVocabulary
from nsm_keras.language.vocabulary import END, PADDING
from nsm_keras.model import NeuralStateMachine
from nsm_keras.published.vectors import retrofitted
from nsm_keras.tree.model import TreeStateMachine

STEPS, BATCH = 5000, 64
LESSONS_A_STEP = 20  # So each is seen about three times.
_TRANSITIONS = 7  # Enough for three relations, and the four noun phrases around them.
_RATE, _SECOND_RATE = 3e-3, 1.5e-3
_PHOTO_BATCH = 32
_SECOND_SHARE = 0.2  # The second round's steps, for each of the first's.
_REHEARSED = 2  # The first round's lessons that the second repeats, for each new one.
_REPORTS = 10


def pretrain(
    source: TreeStateMachine,
    lessons: Sequence[Example],
    revision: Sequence[Example],
    photos: Sequence[Example] = (),
    *,
    steps: int = STEPS,
    seed: int = 0,
) -> NeuralStateMachine:
    """Trains a new machine with an open vocabulary.

    Args:
        source: Gives its word vectors, its thesaurus and its list of function words.
        lessons: Generated questions, with their routes.
        revision: More of those, of the kinds that the first round leaves weak.
        photos: Real questions with their answers, on a detector's graphs.
        steps: Of the first round.
        seed: Of the weights and of the order of the data.
    """
    keras.utils.set_random_seed(seed)
    model = teach(untrained(source), lessons, steps, seed)
    rehearsed = [*revision, *lessons[: _REHEARSED * len(revision)]]
    return revise(model, rehearsed, photos, 1 + int(_SECOND_SHARE * steps), seed)


def untrained(source: TreeStateMachine) -> NeuralStateMachine:
    """A machine whose fixed vectors are set."""
    config, thesaurus = source.get_config(), source.lexicon.thesaurus
    table = source.vectors.vectors.numpy().astype("float32")
    vectors = retrofitted(dict(zip(config["words"], table, strict=True)), thesaurus)
    words = [PADDING, END, *filter(str.isalnum, config["reader_words"])]
    vocabulary = OpenVocabulary.from_thesaurus(thesaurus, ["", *sorted(vectors)], words)
    model = NeuralStateMachine(vocabulary=vocabulary, width=table.shape[1], steps=_TRANSITIONS)
    model.start_from(vectors)
    return model


def teach(
    start: NeuralStateMachine, lessons: Sequence[Example], steps: int, seed: int
) -> NeuralStateMachine:
    """The first round. Each answer keeps its usual spelling, whichever the lessons have."""
    meanings = start.vocabulary.meanings(str(lesson.answer) for lesson in lessons)
    spelled = zip(lessons, meanings, strict=True)
    model = start.adapted([lesson._replace(answer=meaning) for lesson, meaning in spelled])
    _fit(model, model.batches(lessons, False).shuffled(BATCH, seed=seed), steps, _RATE)
    return model


def revise(
    start: NeuralStateMachine,
    lessons: Sequence[Example],
    photos: Sequence[Example],
    steps: int,
    seed: int,
) -> NeuralStateMachine:
    """The second round, in which every other batch is of photos, if there are any."""
    model = start.adapted(photos) if photos else start
    batches = [
        Batches(examples, model.vocabulary, route_steps=model.steps).shuffled(size, seed=seed + 1)
        for examples, size in ((lessons, BATCH), (photos, _PHOTO_BATCH))
        if examples
    ]
    turns = tf.data.Dataset.range(len(batches)).repeat()
    _fit(model, tf.data.Dataset.choose_from_datasets(batches, turns), steps, _SECOND_RATE)
    return model


def _fit(model: NeuralStateMachine, batches: tf.data.Dataset, steps: int, rate: float) -> None:
    """Trains in equal stretches, as many as fit into `steps`, and reports after each."""

    def report(epoch: int, logs: dict[str, float]) -> None:
        figures = ", ".join(f"{name} {value:.3f}" for name, value in logs.items())
        print(f"step {(epoch + 1) * stretch:,} of {steps:,}: {figures}", file=sys.stderr)

    stretch = -(-steps // _REPORTS)
    model.compile(annealed_adam(rate, steps))
    callbacks = [keras.callbacks.LambdaCallback(on_epoch_end=report)]
    model.fit(
        batches, epochs=steps // stretch, steps_per_epoch=stretch, verbose=0, callbacks=callbacks
    )
