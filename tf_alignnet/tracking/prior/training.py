"""Learns the forecast's prior by regression, and the aligner from the tracker's own mistakes."""

from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf

from alignnet_io.keras.descent import Descent, annealed_rates
from tf_alignnet.tracking.cues import motion
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.maths.matching import link_log_odds
from tf_alignnet.tracking.prior.lessons import Example, Practice
from tf_alignnet.tracking.step import network
from tf_alignnet.tracking.step.network import Graph
from tf_alignnet.tracking.training import forecasts

_RATE, _LINKS_A_BATCH = 0.01, 3000


def forecast_heads(practices: Sequence[Practice]) -> np.ndarray:
    """`Prior`'s `forecast/heads`: each fitted to one feature of its kind from every scene."""
    pools: list[list[list[np.ndarray]]] = [[], [], [], []]
    for practice in practices:
        if len(practice.lesson.certain) > 100 and not practice.step.form.still:
            (basis, *others), kinds = practice.forecast_examples(150)
            for kind in np.unique(kinds):
                feature = practice.rng.choice(np.flatnonzero(kinds == kind), 1)
                pools[kind].append([basis, *(part[..., feature] for part in others)])
    shape = (len(motion.BASIS), len(motion.MEAN_TERMS + motion.SCALE_TERMS), 1)
    heads = np.zeros((*shape[:2], len(pools)), np.float32)
    for kind, pool in enumerate(pools):
        for _ in range(3 * bool(pool)):
            pooled = forecasts.Examples(*map(np.concatenate, zip(*pool, strict=True)))
            heads[..., [kind]] = forecasts.fitted_head(pooled, heads[..., [kind]], np.ones((1, 1)))
    return heads


class Trainer:
    """Trains one `AlignNet`, which at first adds nothing to the prior logits."""

    def __init__(self, widths: Sequence[int]) -> None:
        self.aligner = network.make_aligner(*widths)
        self.aligner.head.kernel.assign(0 * self.aligner.head.kernel)
        links = [tf.TensorSpec([None], dtype) for dtype in (tf.float32, tf.int32, tf.int32)]
        spec = [
            *(tf.TensorSpec([None, width], tf.float16) for width in widths),
            *links,
            *links[:1] * 2,
        ]
        self._descent = Descent(self._loss, self.aligner.trainable_weights, spec)

    def weights(self, part: str) -> dict[str, np.ndarray]:
        """The aligner's, under the name of this part."""
        return {f"{part}/{name}": x.numpy() for name, x in self.aligner.named_weights().items()}

    def train(self, examples: Sequence[Example], steps: int, rng: np.random.Generator) -> float:
        """Takes so many steps, and returns the loss of the last tenth of them."""
        if not examples:
            return np.nan
        losses = self._descent(_batches(examples, rng), annealed_rates(_RATE, steps))
        return float(losses[-steps // 10 :].mean())

    def _loss(self, batch: list[tf.Tensor]) -> tf.Tensor:
        *parts, answers, weights = batch
        graph = Graph(*(tf.cast(x, tf.float32) for x in parts[:3]), *parts[3:])
        gains = tf.where(weights > 0, network.gains_of(self.aligner, graph), -1e4)
        count = tf.shape(graph.before)[0] + tf.shape(graph.after)[0]
        log_odds = link_log_odds(graph.sources, graph.targets, gains, count)
        losses = tf.nn.sigmoid_cross_entropy_with_logits(answers, log_odds)
        decay = 1e-4 * tf.add_n([tf.nn.l2_loss(x) for x in self.aligner.trainable_weights])
        return 100 * tf.reduce_sum(weights * losses) / _LINKS_A_BATCH + decay


def _batches(examples: Sequence[Example], rng: np.random.Generator) -> Iterator[list[np.ndarray]]:
    """Several graphs as one, followed by each link's answer and weight."""
    count = max(round(_LINKS_A_BATCH / np.mean([len(x.answers) for x in examples])), 1)
    while True:
        for chosen in np.array_split(rng.permutation(len(examples)), len(examples) // count + 1):
            graphs, answers, weights = zip(*(examples[i] for i in chosen), strict=True)
            *parts, answer = (
                *map(np.concatenate, zip(*graphs, strict=True)),
                np.concatenate(answers),
            )
            sizes = np.array([[len(part) for part in graph[:3]] for graph in graphs], np.int32)
            starts = (sizes.cumsum(axis=0, dtype=np.int32) - sizes).repeat(sizes[:, 2], axis=0)
            ends = parts[4] + starts[:, 0], parts[5] + starts[:, 1]
            weight = single(weights).repeat(sizes[:, 2]) * ~np.isnan(answer)
            yield [*parts[:4], *ends, np.nan_to_num(answer), weight]
