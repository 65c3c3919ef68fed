"""Keras's `fit`, with a progress bar, TensorBoard logs and checkpoints to resume from."""

import contextlib
import math
import sys
import time
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import tensorflow as tf
import tf_keras as keras
import tqdm

from alignnet_io.files import outputs

from . import strategy as strategies
from .checkpoints import Checkpoints

_LOG_EVERY_STEPS = 100
_SAVE_EVERY_SECONDS = 15.0
_VALIDATIONS = 5

Validate = Callable[[], Mapping[str, float]]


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
    strategy = model.distribute_strategy
    if hasattr(model.optimizer, "build"):  # A legacy optimiser restores its slots on first use.
        with strategy.scope():
            model.optimizer.build(model.trainable_variables)
    # Reading a metric's sums takes every worker, and the chief saves alone.
    sums = {weight.ref() for metric in model.metrics for weight in metric.weights}
    weights = [weight for weight in model.weights if weight.ref() not in sums]
    saved = Checkpoints(checkpoints, weights=weights, optimizer=model.optimizer)
    with strategy.scope():
        iterations = model.optimizer.iterations
        saved.restore()
    done = int(iterations.numpy())
    if not strategies.agreed(strategy, done):
        raise ValueError(
            f"The workers found different checkpoints in {checkpoints}. --output_dir must be on a "
            "file system that they share."
        )
    if done:
        print(f"{label}: resuming at step {done} of {steps}", file=sys.stderr)
    if done < steps:
        with contextlib.closing(_Monitor(saved, tensorboard, label, done, steps)) as monitor:
            # Validation runs between calls of `fit`, outside the strategy's scope.
            stretch = -(-steps // _VALIDATIONS) if validate else steps
            while monitor.step < steps:
                count = min(stretch - monitor.step % stretch, steps - monitor.step)
                dataset = shared(batches(monitor.step))
                model.fit(dataset, steps_per_epoch=count, verbose=0, callbacks=[monitor])
                if validate:
                    monitor.write("validation", validate())
    if strategy.num_replicas_in_sync > 1:
        digest = zlib.crc32(b"".join(weight.numpy().tobytes() for weight in weights))
        print(f"{label}: weights {digest:08x} after step {steps}", file=sys.stderr)
        if not strategies.agreed(strategy, digest):
            raise ValueError("The workers ended with different weights. Give all the same flags.")


def shared(batches: tf.data.Dataset) -> tf.data.Dataset:
    """Global batches that every worker makes alike, and of which each replica takes its part."""
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    return batches.with_options(options)


class _Monitor(keras.callbacks.Callback):
    """Shows, logs and saves the training's progress. `step` counts the steps taken."""

    def __init__(self, saved: Checkpoints, logs: Path, label: str, done: int, steps: int) -> None:
        super().__init__()
        self._supports_tf_logs = True  # Spares Keras a conversion to NumPy at every step.
        self._checkpoints, self._logs, self._steps = saved, logs, steps
        self.step = self._logged = done
        self._saved_at = time.monotonic()
        with outputs.writing(logs):
            self._writer = tf.summary.create_file_writer(str(logs))
        self._bar = tqdm.tqdm(
            desc=label,
            total=steps,
            initial=done,
            unit="step",
            mininterval=0.2 if sys.stderr.isatty() else 30,
            maxinterval=30,
        )

    def on_train_batch_end(self, batch: int, logs: Mapping[str, tf.Tensor]) -> None:
        self.step += 1
        self._bar.update()
        last = self.step == self._steps
        log = last or self.step - self._logged >= _LOG_EVERY_STEPS
        save = last or time.monotonic() - self._saved_at >= _SAVE_EVERY_SECONDS
        if (log or save) and not math.isfinite(loss := float(logs["loss"])):
            raise ValueError(
                f"The loss became {loss} by step {self.step}. Lower the learning rate."
            )
        if log:
            self._log_training({name: float(value) for name, value in logs.items()})
        if save and self.model.distribute_strategy.extended.should_checkpoint:
            self._checkpoints.save(self.step)
            self._saved_at = time.monotonic()

    def write(self, group: str, figures: Mapping[str, float]) -> None:
        """Logs figures of the present step."""
        with outputs.writing(self._logs), self._writer.as_default(self.step):
            for name, value in figures.items():
                tf.summary.scalar(f"{group}/{name}", value)

    def close(self) -> None:
        """Ends the progress bar and the log."""
        self._bar.close()
        with outputs.writing(self._logs):
            self._writer.close()

    def _log_training(self, figures: dict[str, float]) -> None:
        shown = {name: f"{figures[name]:.4f}" for name in ("loss", "accuracy") if name in figures}
        self._bar.set_postfix(shown, refresh=False)
        self.write("train", figures)
        self.model.reset_metrics()  # So that each point covers the steps since the last.
        self._logged = self.step
