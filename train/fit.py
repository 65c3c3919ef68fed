"""Keras's `fit`, with a progress bar, TensorBoard logs and checkpoints to resume from."""

import math
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import tensorflow as tf
import tf_keras as keras
import tqdm

_LOG_EVERY_STEPS = 100
_SAVE_EVERY_SECONDS = 15.0
_VALIDATIONS = 5

Validate = Callable[[], Mapping[str, float]]


def warmup_cosine(peak: float, steps: int) -> keras.optimizers.schedules.LearningRateSchedule:
    """A learning rate that rises to `peak` over the first 5% of `steps`, then falls to zero."""
    warmup = steps // 20
    return keras.optimizers.schedules.CosineDecay(
        0.0 if warmup else peak, steps - warmup, warmup_target=peak, warmup_steps=warmup
    )


def fit(
    model: keras.Model,
    batches: Callable[[int], tf.data.Dataset],
    *,
    steps: int,
    checkpoints: Path,
    tensorboard: Path,
    label: str = "training",
    validate: Validate | None = None,
) -> None:
    """Trains until the optimiser has taken `steps` steps, going on from the last checkpoint.

    Args:
        model: A built and compiled model.
        batches: Given the number of steps already taken, the endless batches that follow.
        steps: The length of the whole training.
        checkpoints: The folder for checkpoints. The last one holds the final weights.
        tensorboard: The folder for logs.
        label: The progress bar's title.
        validate: Gives figures to log, a few times in the course of the training.
    """
    if hasattr(model.optimizer, "build"):  # A legacy optimiser restores its slots on first use.
        with model.distribute_strategy.scope():
            model.optimizer.build(model.trainable_variables)
    checkpoint = tf.train.Checkpoint(weights=model.weights, optimizer=model.optimizer)
    manager = tf.train.CheckpointManager(checkpoint, str(checkpoints), max_to_keep=2)
    with model.distribute_strategy.scope():
        iterations = model.optimizer.iterations
        _restore(manager)
    done = int(iterations)
    if done:
        print(f"{label}: resuming at step {done} of {steps}", file=sys.stderr)
    if done < steps:
        monitor = _Monitor(manager, tensorboard, label, done, steps, validate)
        model.fit(batches(done), steps_per_epoch=steps - done, verbose=0, callbacks=[monitor])


def _restore(manager: tf.train.CheckpointManager) -> None:
    """Restores the newest checkpoint that is whole, if there are any."""
    for path in reversed(manager.checkpoints):
        try:
            manager.checkpoint.restore(path).expect_partial().assert_existing_objects_matched()
            return
        except (tf.errors.OpError, AssertionError, ValueError, IndexError):
            print(f"Skipping the damaged checkpoint {path}", file=sys.stderr)
    if manager.checkpoints:
        raise ValueError(
            f"No checkpoint in {manager.directory} can be read. Pass --overwrite to start again."
        )


class _Monitor(keras.callbacks.Callback):
    """Shows, logs and saves the training's progress."""

    def __init__(
        self,
        manager: tf.train.CheckpointManager,
        tensorboard: Path,
        label: str,
        done: int,
        steps: int,
        validate: Validate | None,
    ) -> None:
        super().__init__()
        self._supports_tf_logs = True  # Spares Keras a conversion to NumPy at every step.
        self._manager, self._validate = manager, validate
        self._first = self._logged = self._validated = done
        self._steps = steps
        self._saved_at = time.monotonic()
        self._writer = tf.summary.create_file_writer(str(tensorboard))
        self._bar = tqdm.tqdm(
            desc=label,
            total=steps,
            initial=done,
            unit="step",
            mininterval=0.2 if sys.stderr.isatty() else 30,
            maxinterval=30,
        )

    def on_train_batch_end(self, batch: int, logs: Mapping[str, tf.Tensor]) -> None:
        step = self._first + batch + 1
        last = step == self._steps
        self._bar.update(step - self._bar.n)
        save = last or time.monotonic() - self._saved_at >= _SAVE_EVERY_SECONDS
        if save or step - self._logged >= _LOG_EVERY_STEPS:
            self._log_training(step, {name: float(value) for name, value in logs.items()})
        if save:
            self._manager.save(step)
            self._saved_at = time.monotonic()
        if self._validate and (last or step - self._validated >= self._steps / _VALIDATIONS):
            self._write("validation", step, self._validate())
            self._validated = step

    def on_train_end(self, logs: object = None) -> None:
        self._bar.close()
        self._writer.close()

    def _log_training(self, step: int, figures: dict[str, float]) -> None:
        if not math.isfinite(figures["loss"]):
            self._bar.close()
            raise ValueError(
                f"The loss became {figures['loss']} by step {step}. Lower the learning rate."
            )
        shown = {name: f"{figures[name]:.4f}" for name in ("loss", "accuracy") if name in figures}
        self._bar.set_postfix(shown, refresh=False)
        self._write("train", step, figures)
        self.model.reset_metrics()  # So that each point covers the steps since the last.
        self._logged = step

    def _write(self, group: str, step: int, figures: Mapping[str, float]) -> None:
        with self._writer.as_default(step):
            for name, value in figures.items():
                tf.summary.scalar(f"{group}/{name}", value)
