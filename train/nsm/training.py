"""The settings of a training, and the training itself."""

import dataclasses
import sys
from collections.abc import Callable, Sequence

import tensorflow as tf
import tf_keras as keras

import nsm_keras as nsm

from .. import fit, strategy
from ..run_folder import RunFolder

# The training steps and Adam's peak learning rate of the `small` preset, and then of `paper`.
_SMALL = {"published": (8000, 5e-3), "sets": (6000, 8e-3), "question_only": (2000, 5e-3)}
_PAPER = (200_000, 1e-4)
# Short questions come first. Each stage: its share of the steps, and of the questions.
_CURRICULUM = ((0.08, 0.1), (0.1, 0.35), (0.1, 0.6))
_VALIDATION_BATCH = 256


@dataclasses.dataclass(frozen=True, kw_only=True)
class Setting:
    """The flags of `alignnet train nsm` that decide the result. None means the preset's value."""

    dataset: str
    source_dir: str | None
    train_size: int | None
    ontology: str | None
    word_vectors: str | None
    preset: str
    machine: str
    decoder: str | None
    reasoning_steps: int | None
    tagger: bool
    program_supervision: bool
    steps: int | None
    batch_size: int
    learning_rate: float | None
    seed: int

    @property
    def schedule(self) -> tuple[int, float]:
        """The training steps and the peak learning rate."""
        steps, rate = _PAPER if self.preset == "paper" else _SMALL[self.machine]
        return self.steps or steps, self.learning_rate or rate


def train(
    setting: Setting,
    examples: Sequence[nsm.Example],
    validation: Sequence[nsm.Example],
    ontology: nsm.Ontology,
    folder: RunFolder,
    *,
    strategy_name: str,
) -> nsm.NeuralStateMachine:
    """Trains a model, going on from the folder's last checkpoint. `validation` is only logged."""
    vocabulary = nsm.Vocabulary.from_examples(examples, ontology)
    steps, rate = setting.schedule
    with strategy.choose(strategy_name, setting.batch_size).scope():
        keras.utils.set_random_seed(setting.seed)
        model = _build(setting, vocabulary)
        # The legacy Adam updates a weight in one op, which matters in a step this small.
        schedule = fit.warmup_cosine(rate, steps)
        model.compile(keras.optimizers.legacy.Adam(schedule, beta_2=0.99, global_clipnorm=2.0))
    sizes = {key: value for key, value in model.get_config().items() if key != "vocabulary"}
    folder.record(model=sizes, steps=steps, learning_rate=rate, parameters=model.count_params())

    if setting.program_supervision:
        _report_programs(examples, model.steps)
    program_steps = model.steps if setting.program_supervision else 0
    batches = nsm.Batches(examples, vocabulary, program_steps=program_steps)
    stages = () if setting.program_supervision or setting.preset == "paper" else _CURRICULUM
    scenes, questions = [e.scene for e in validation], [e.question for e in validation]

    def validate() -> dict[str, float]:
        answers = model.predict_answers(scenes, questions, batch_size=_VALIDATION_BATCH)
        right = sum(answer == e.answer for answer, e in zip(answers, validation, strict=True))
        return {"accuracy": right / len(validation)}

    fit.fit(
        model,
        curriculum(batches, stages, steps, setting.batch_size, setting.seed),
        steps=steps,
        checkpoints=folder.checkpoints,
        tensorboard=folder.tensorboard,
        validate=validate if validation else None,
    )
    return model


def curriculum(
    batches: nsm.Batches,
    stages: Sequence[tuple[float, float]],
    steps: int,
    batch_size: int,
    seed: int,
) -> Callable[[int], tf.data.Dataset]:
    """Given the steps already taken, the batches that follow: the stages, then every question."""

    def following(done: int) -> tf.data.Dataset:
        parts = []
        for share, shortest in stages:
            length = round(share * steps)
            if done < length:
                part = batches.shuffled(batch_size, seed=seed, start=done, shortest=shortest)
                parts.append(part.take(length - done))
            done = max(0, done - length)
        dataset = batches.shuffled(batch_size, seed=seed, start=done)
        for part in reversed(parts):
            dataset = part.concatenate(dataset)
        return dataset

    return following


def _build(setting: Setting, vocabulary: nsm.Vocabulary) -> nsm.NeuralStateMachine:
    vectors = {}
    if setting.word_vectors is not None:
        vectors = nsm.read_word_vectors(setting.word_vectors, vocabulary.words)
        print(
            f"{len(vectors)} of {len(vocabulary.words) - 2} words have a vector.", file=sys.stderr
        )
    given = {
        "machine": setting.machine,
        "decoder": setting.decoder,
        "steps": setting.reasoning_steps,
        "tagger": setting.tagger,
        "width": next(map(len, vectors.values()), None),
    }
    arguments = {name: value for name, value in given.items() if value is not None}
    model = nsm.NeuralStateMachine.from_preset(setting.preset, vocabulary=vocabulary, **arguments)
    if vectors:
        model.start_from(vectors)
    return model


def _report_programs(examples: Sequence[nsm.Example], steps: int) -> None:
    usable = sum(e.program is not None and len(e.program.steps) <= steps for e in examples)
    if not usable:
        raise ValueError(
            f"No training question has a program that fits {steps} steps. Drop "
            "--program_supervision, or raise --reasoning_steps."
        )
    print(f"{usable:,} of {len(examples):,} questions have a program that fits.", file=sys.stderr)
