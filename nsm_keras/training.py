"""How each machine is trained: its steps, its learning rate, and the order of its questions."""

import itertools
import sys
from collections.abc import Iterable, Sequence

import tensorflow as tf

from alignnet_io.scenes.parses import Parse
from nsm_keras.batches import Batches
from nsm_keras.data.examples import Example
from nsm_keras.keras2 import keras
from nsm_keras.state_machine import StateMachine

# The steps and Adam's peak learning rate of each machine that starts from scratch, and of `paper`.
_SMALL = {"published": (4000, 5e-3), "sets": (4000, 6e-3), "question_only": (2000, 5e-3)}
_PAPER = (200_000, 1e-4)
# A machine with shipped weights takes this many epochs, within these bounds on its steps.
_TUNING_EPOCHS, _TUNING_STEPS, _TUNING_RATE = 4, (150, 400), 6e-4
_TUNING_STEPS_WITH_PROGRAMS = 200  # The most with programs, which say more than answers do.
_PUBLISHED_TUNING_STEPS = (300, 60_000)  # The published machine has far more to gain from data.
_REHEARSED = 40_000  # The most parses that are mixed in.
# `small` trains in a first round of at most this many steps, and in a gentler one after it. Kept
# longer at the peak rate, or on short questions, a machine learns to overlook relations.
_FIRST_ROUND, _SECOND_PEAK = 4000, 0.6
# Short questions come first. Each stage: its share of the first round, and of the questions.
_CURRICULUM = ((0.08, 0.1), (0.1, 0.35), (0.1, 0.6))


class Trainer:
    """Compiles a model with the optimiser that suits it, and serves its batches.

    Attributes:
        steps: The length of the training.
        learning_rate: Adam's peak.
    """

    def __init__(
        self,
        model: StateMachine,
        examples: Sequence[Example],
        *,
        preset: str = "small",
        programs: bool = False,
        rehearsal: Iterable[Parse] = (),
        batch_size: int = 64,
        steps: int | None = None,
        learning_rate: float | None = None,
        seed: int = 0,
    ) -> None:
        """Plans the training.

        Args:
            model: A new `NeuralStateMachine`, or the `adapted` copy of a shipped model.
            examples: What it learns from.
            preset: The one that a new model was made with.
            programs: Whether it learns from the examples' programs too.
            rehearsal: Parsed questions, so that a tree machine forgets no construction. They may
                be endless.
            batch_size: The examples of a step, over all devices.
            steps: By default, those of `default_schedule`, like the next.
            learning_rate: The peak.
            seed: Of the order of the examples.
        """
        an_epoch, is_tuned = len(examples) / batch_size, model.is_pretrained
        usual = default_schedule(model.machine, preset, an_epoch, programs, is_tuned)
        self.steps, self.learning_rate = steps or usual[0], learning_rate or usual[1]
        self._model, self._batch_size, self._seed = model, batch_size, seed
        is_small = preset == "small" and not is_tuned
        first = min(self.steps, _FIRST_ROUND) if is_small else self.steps
        learns_to_walk = is_small and model.machine != "question_only" and not programs
        self._stages = [(round(x * first), share) for x, share in _CURRICULUM if learns_to_walk]

        parses = list(itertools.islice(rehearsal, min(_REHEARSED, self.steps * batch_size)))
        self._batcher = model.batches(examples, programs, parses)
        if programs and isinstance(self._batcher, Batches):
            _report_programs(self._batcher.num_programs, len(examples), model.steps)
        with model.distribute_strategy.scope():
            schedule = TwoRounds(peak=self.learning_rate, first=first, steps=self.steps)
            # The legacy Adam updates a weight in one op, which matters in a step this small.
            model.compile(keras.optimizers.legacy.Adam(schedule, beta_2=0.99, global_clipnorm=2.0))

    def batches(self, start: int = 0) -> tf.data.Dataset:
        """The endless batches that follow the first `start` steps."""
        return self._batcher.curriculum(self._batch_size, self._stages, self._seed, start)

    def fit(self, **arguments: object) -> keras.callbacks.History:
        """Takes all the steps. `arguments`, such as `callbacks`, go to Keras's `fit`."""
        return self._model.fit(self.batches(), steps_per_epoch=self.steps, **arguments)


def default_schedule(
    machine: str,
    preset: str = "small",
    steps_an_epoch: float = 0,
    programs: bool = False,
    is_tuned: bool = False,
) -> tuple[int, float]:
    """The training steps, and Adam's peak learning rate. `is_tuned` starts from shipped weights."""
    if machine in _SMALL and not is_tuned:
        return _PAPER if preset == "paper" else _SMALL[machine]
    fewest, most = _PUBLISHED_TUNING_STEPS if machine == "published" else _TUNING_STEPS
    most = _TUNING_STEPS_WITH_PROGRAMS if programs else most
    return min(max(int(_TUNING_EPOCHS * steps_an_epoch), fewest), most), _TUNING_RATE


class TwoRounds(keras.optimizers.schedules.LearningRateSchedule):
    """A rate that warms up and decays over the `first` steps, then again over the rest, lower."""

    def __init__(self, *, peak: float, first: int, steps: int) -> None:
        self._config = {"peak": peak, "first": first, "steps": steps}
        self._first = first
        self._early = _one_round(peak, first)
        self._late = _one_round(_SECOND_PEAK * peak, max(1, steps - first))

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        return tf.where(step < self._first, self._early(step), self._late(step - self._first))

    def get_config(self) -> dict[str, float]:
        return self._config


def _one_round(peak: float, steps: int) -> keras.optimizers.schedules.LearningRateSchedule:
    """Rises to `peak` over the first 5% of `steps`, and falls to zero along a cosine."""
    warm_up = steps // 20
    return keras.optimizers.schedules.CosineDecay(
        0.0 if warm_up else peak, steps - warm_up, warmup_target=peak, warmup_steps=warm_up
    )


def _report_programs(usable: int, questions: int, steps: int) -> None:
    if not usable:
        raise ValueError(
            f"No training question has a program that fits {steps} steps. Train without programs, "
            "or give the machine more steps (--reasoning_steps)."
        )
    print(f"{usable:,} of {questions:,} questions have a program that fits.", file=sys.stderr)
