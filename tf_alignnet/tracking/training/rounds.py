"""Trains a model on one recording, in rounds that each learn from the last one's tracks."""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_alignnet.tracking.cues.motion import FrameContext, Prediction, Slots, surprisal
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.features.recordings import Recording
from tf_alignnet.tracking.maths.backends import snapshot
from tf_alignnet.tracking.maths.matching import link_log_odds
from tf_alignnet.tracking.step import candidates
from tf_alignnet.tracking.step.model import TrackingModel
from tf_alignnet.tracking.step.step import Step
from tf_alignnet.tracking.step.stream import Stream
from tf_alignnet.tracking.training import examples, pseudo_labels, rates
from tf_alignnet.tracking.training.optimiser import Optimiser, randomise
from tf_alignnet.tracking.training.replays import Replays, replay

# All rounds but the last only make labels for the next, and take this share of the steps.
_ROUNDS, _EARLY_SHARE = 3, 1 / 3
_FORECAST_RATE, _SLOTS_A_BATCH, _ALIGNER_RATE, _EXAMPLES_A_BATCH = 0.02, 256, 0.01, 16
# The forecast draws this many samples for each slot of the replays, up to this many in all.
_DRAWS_A_SLOT, _MOST_DRAWS = 40, 30_000
# Slots are sorted into kinds: by the octave of their age, and by whether they were seen fewer times
# than this. Each is drawn in proportion to the size of its kind to this power.
_YOUNG_COUNT, _BALANCE = 3, -0.6
# The weight of the L2 penalty that holds the forecast near its start.
_SHRINKAGE = 0.01
# The aligner's examples in a round, and in one search for candidates.
_MOST_EXAMPLES, _EXAMPLES_A_CALL = 5000, 500
# A few pseudo-labels are wrong, so a link's probability counts as this much more than it is.
_LABEL_NOISE = 1e-4


class _Round(NamedTuple):
    """What one round learns from: real rows, their presumed tracks, and replays of those."""

    recording: Recording
    seen: Seen
    labels: pseudo_labels.PseudoLabels
    replays: Replays
    steps: int
    rng: np.random.Generator


def initialise(step: Step, *, distinct: bool, still: bool, rng: np.random.Generator) -> None:
    """Sets the weights from `rng`, such that the networks at first add nothing to the priors."""
    randomise(step.trainable_weights, rng)
    for head in (step.forecast.head, step.aligner.head):
        head.kernel.assign(tf.zeros_like(head.kernel))
    step.forecast.head.bias.assign(step.forecast.start())
    step.forecast.moving.assign(1.0)
    step.aligner.encoder.start(distinct=distinct, still=still)
    step.prior.set_bias(rates.STILL_BIAS if still else rates.UNTRAINED_BIAS)
    if still:
        step.forecast.keep_still()


class Trainer:
    """Holds the traced graphs that train one model, so that each round can use them again."""

    def __init__(self, model: TrackingModel) -> None:
        self._model, self._step, layout = model, model.step, model.step.layout
        context = 1 + 2 * layout.width + 2 * layout.places
        widths = [sum(Slots.widths(layout.width)), context, layout.width, layout.width]
        specs = [tf.TensorSpec([None, 1, width]) for width in widths]
        self._forecast = Optimiser(
            self._forecast_loss, model.step.forecast.trainable_weights, specs
        )
        objects = tf.TensorSpec([None, None, model.step.aligner.encoder.features])
        specs = [objects, tf.TensorSpec([None, None], tf.bool)] * 2
        specs += [tf.TensorSpec([None, None, None], dtype) for dtype in (tf.int32, tf.float32)]
        self._aligner = Optimiser(self._aligner_loss, model.step.aligner.trainable_weights, specs)

    def fit(
        self,
        recording: Recording,
        tracklets: np.ndarray,
        *,
        strength: np.ndarray,
        distinct: bool,
        steps: int,
        rng: np.random.Generator,
    ) -> None:
        """Trains the model.

        Args:
            recording: Rows that are all detections.
            tracklets: int [real rows]: the rows that certain links join have one number.
            strength: [rows]: `Seen.strength`. A row is real if this is not negative.
            distinct: Whether objects can be told apart by their appearance alone.
            steps: The gradient steps of each network in the last round.
            rng: The source of chance.
        """
        real, step = strength >= 0, snapshot(self._step)
        recording = recording.where(real)
        seen = step.read(recording.inputs)._replace(
            strength=strength[real, None].astype(np.float32)
        )
        labels = pseudo_labels.PseudoLabels(tracklets, tracklets)
        for number in range(_ROUNDS):
            first, last = number == 0, number == _ROUNDS - 1
            if not first:
                found = Stream(self._model).link(recording)
                labels = pseudo_labels.presumed(*found, tracklets, recording.ranks)
            replays = replay(step, recording, seen, labels.tracks, rng)
            sure = labels.tracklets[replays.sources] == labels.tracklets[replays.targets]
            if not len(answered := np.flatnonzero(sure & (replays.targets >= 0))):
                return
            length = steps if last else math.ceil(steps * _EARLY_SHARE)
            lesson = _Round(recording, seen, labels, replays, length, rng)
            self._train_forecast(lesson, answered)
            predicted = self._train_aligner(lesson, teleport=distinct and step.layout.position > 0)
            measured = rates.measure(
                replays, predicted, seen, labels.tracks, recording.ranks, step.layout, rng
            )
            bias = rates.link_bias(measured, first=first, last=last, cluttered=not real.all())
            self._step.prior.set_bias(bias)

    def _train_forecast(self, lesson: _Round, answered: np.ndarray) -> None:
        """Fits the forecast to those of the replays' slots whose next row is known."""
        _, seen, _, replays, steps, rng = lesson
        slots = Slots.of(replays.slots[answered], self._step.layout.width)
        octaves = np.log2(np.maximum(slots.age, 1)).astype(int)
        kinds = (2 * octaves + (slots.count < _YOUNG_COUNT)).ravel()
        weights = np.bincount(kinds)[kinds] ** _BALANCE
        draws = min(_DRAWS_A_SLOT * len(answered), _MOST_DRAWS)
        chosen = rng.choice(answered, draws, p=weights / weights.sum())
        targets = replays.targets[chosen]
        data = [replays.slots[chosen], replays.contexts[replays.moments[chosen]]]
        data += [seen.values[targets], seen.known[targets]]
        batches = rng.integers(len(chosen), size=(steps, _SLOTS_A_BATCH))
        self._forecast.train([part[:, None] for part in data], batches, _FORECAST_RATE)

    def _forecast_loss(
        self, slots: tf.Tensor, contexts: tf.Tensor, values: tf.Tensor, known: tf.Tensor
    ) -> tf.Tensor:
        """The negative log density of `values`, and a pull towards the untrained forecast."""
        layout, forecast = self._step.layout, self._step.forecast
        mean, scale, _ = self._step.predict(
            Slots.of(slots, layout.width), FrameContext.of(contexts, layout)
        )
        misfit = tf.reduce_sum(surprisal((values - mean) / scale, known, layout), axis=2)
        loss = tf.reduce_mean(misfit + tf.reduce_sum(known * tf.math.log(scale), axis=2))
        departure = tf.nn.l2_loss(forecast.head.kernel) + tf.nn.l2_loss(
            forecast.head.bias - forecast.start()
        )
        return loss + _SHRINKAGE * departure

    def _train_aligner(self, lesson: _Round, *, teleport: bool) -> Prediction:
        """Fits the aligner to examples from the replays. Returns the forecast of their slots."""
        recording, seen, labels, replays, steps, rng = lesson
        step, layout = snapshot(self._step), self._step.layout
        slots = Slots.of(replays.slots, layout.width)
        contexts = FrameContext.of(replays.contexts[replays.moments], layout)
        predicted = step.predict(slots, contexts)
        before = step.aligner.encoder.slot_objects(slots, contexts, predicted)

        row_places, slot_places = (x[:, : layout.places] for x in (seen.values, predicted.mean))
        count = min(steps * _EXAMPLES_A_BATCH, _MOST_EXAMPLES)
        drawn = examples.draw(
            replays,
            recording,
            row_places,
            slot_places,
            slots.age[:, 0],
            count=count,
            teleport=teleport,
            rng=rng,
        )
        shown = Seen(*map(tf.constant, drawn.detections(seen, layout, rng)[:4]))
        context = FrameContext.of(tf.constant(replays.contexts[drawn.moments, None]), layout)
        after = self._step.aligner.encoder.seen_objects(shown, context, self._step.scaling.spread)
        earlier, later = replays.sources[drawn.slots][..., None], drawn.rows[:, None]
        data = [before[drawn.slots], drawn.slots >= 0, after.numpy(), drawn.rows >= 0]
        data += [self._candidates(predicted, drawn.slots, shown)]
        data += [pseudo_labels.pair_labels(labels, recording.ranks, earlier, later)]
        self._aligner.train(
            data, rng.integers(count, size=(steps, _EXAMPLES_A_BATCH)), _ALIGNER_RATE
        )
        return predicted

    def _candidates(self, predicted: Prediction, slots: np.ndarray, shown: Seen) -> np.ndarray:
        """int32 [examples, slots, k], for the examples' `slots` and their detections."""
        found = []
        for start in range(0, len(slots), _EXAMPLES_A_CALL):
            part = slice(start, start + _EXAMPLES_A_CALL)
            mean, scale = (tf.constant(values[slots[part]]) for values in predicted[:2])
            found.append(
                candidates.choose(
                    mean, scale, slots[part] >= 0, shown.part(part), self._step.layout
                )
            )
        return np.vstack(found)

    def _aligner_loss(
        self,
        before: tf.Tensor,
        before_mask: tf.Tensor,
        after: tf.Tensor,
        after_mask: tf.Tensor,
        offered: tf.Tensor,
        answers: tf.Tensor,
    ) -> tf.Tensor:
        """The cross-entropy of each link whose answer [batch, before, after] is 1 or -1."""
        pair = {
            "before": before,
            "before_mask": before_mask,
            "after": after,
            "after_mask": after_mask,
        }
        links, seen = self._step.aligner.link(pair, offered), tf.shape(after)[1]
        count = tf.size(before_mask) + tf.size(after_mask)
        log_odds = link_log_odds(links.slots, links.objects, links.gains, count)
        answers = tf.gather(tf.reshape(answers, [-1]), links.slots * seen + links.objects % seen)
        losses = -tf.math.log(tf.sigmoid(log_odds * answers) + _LABEL_NOISE)
        return tf.reduce_sum(tf.abs(answers) * losses) / _EXAMPLES_A_BATCH
