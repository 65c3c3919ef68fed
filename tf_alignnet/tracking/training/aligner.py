"""Trains the step's `AlignNet` on frames whose answers are known, or are presumed."""

import functools
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from alignnet_io.keras.descent import Descent, annealed_rates
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.maths.matching import link_log_odds
from tf_alignnet.tracking.step import encoder, network
from tf_alignnet.tracking.step.network import Graph

Weights = Mapping[str, np.ndarray]

_KINDS = (*[np.float16] * 3, np.float32, np.int32, np.int32)


class Example(NamedTuple):
    """A graph, for each link the chance that it is right or NaN if unknown, and a weight."""

    graph: Graph
    answers: np.ndarray
    weight: float

    @classmethod
    def of(cls, graph: Graph, answers: np.ndarray, weight: float) -> Self:
        """With the features in half the memory."""
        return cls(Graph(*map(np.ndarray.astype, graph, _KINDS)), single(answers), weight)

    def with_links(self, kept: np.ndarray) -> Self:
        """With only those links, by index or by mask."""
        graph = Graph(*self.graph[:2], *(part[kept] for part in self.graph[2:]))
        return type(self)(graph, self.answers[kept], self.weight)


class Regime(NamedTuple):
    """How a training goes.

    Attributes:
        rate: The greatest learning rate.
        links: Those of a batch.
        decay: The weight of the L2 penalty on the weights themselves.
        pull: That of the one on their distance from where they started.
        noise: The share of the answers that may be wrong.
        freedom: How many times faster than the weights a bias by age learns. It takes up how much
            more often objects come back in the examples than in life, and is then dropped.
    """

    rate: float
    links: int
    decay: float = 0.0
    pull: float = 0.0
    noise: float = 0.0
    freedom: float = 0.0


def trained(
    start: Weights,
    examples: Sequence[Example],
    regime: Regime,
    steps: int,
    rng: np.random.Generator,
) -> tuple[Weights, float]:
    """The aligner's weights after so many steps from `start`, and the loss of the last tenth."""
    if not examples:
        return start, np.nan
    return _trainer().train(start, _batches(examples, regime.links, rng), regime, steps)


class _Trainer:
    """One traced graph serves every table, as the features have the same widths in all."""

    def __init__(self) -> None:
        self._aligner, self._lock = network.make_aligner(*encoder.WIDTHS), threading.Lock()
        self._weights = self._aligner.named_weights()
        self._start = {name: tf.Variable(x) for name, x in self._weights.items()}
        self._regime, self._biases = (
            tf.Variable(tf.zeros(len(Regime._fields))),
            tf.Variable([0.0] * 3),
        )
        shapes = [*([None, width] for width in encoder.WIDTHS), *[[None]] * 5]
        spec = list(map(tf.TensorSpec, shapes, (*_KINDS, np.float32, np.float32)))
        self._descent = Descent(self._loss, [*self._weights.values(), self._biases], spec)

    def train(
        self, start: Weights, batches: Iterator[list[np.ndarray]], regime: Regime, steps: int
    ) -> tuple[Weights, float]:
        with self._lock:
            for name, variable in self._weights.items():
                self._start[name].assign(variable.assign(start[name]))
            self._regime.assign(single(regime))
            self._biases.assign(tf.zeros_like(self._biases))
            losses = self._descent(batches, annealed_rates(regime.rate, steps))
            weights = {name: x.numpy() for name, x in self._weights.items()}
        return weights, float(losses[-steps // 10 :].mean())

    def _loss(self, batch: list[tf.Tensor]) -> tf.Tensor:
        (*parts, answers, shares), regime = batch, Regime(*tf.unstack(self._regime))
        graph = Graph(*(tf.cast(x, tf.float32) for x in parts[:3]), *parts[3:])
        log_ages = tf.gather(encoder.log_ages(graph.before), graph.sources)
        biases = tf.where(log_ages > 0.5, self._biases[0], self._biases[1])
        gains = regime.freedom * (biases + self._biases[2] * log_ages / 3)
        gains += network.gains_of(self._aligner, graph)
        count = tf.shape(graph.before)[0] + tf.shape(graph.after)[0]
        log_odds = link_log_odds(graph.sources, graph.targets, gains, count)
        losses = tf.nn.sigmoid_cross_entropy_with_logits(answers, log_odds)
        losses -= tf.nn.softplus(losses + tf.math.log(regime.noise + 1e-30))

        now, start = (
            tf.concat([tf.reshape(x, [-1]) for x in each.values()], 0)
            for each in (self._weights, self._start)
        )
        penalty = regime.decay * tf.nn.l2_loss(now) + regime.pull * tf.nn.l2_loss(now - start)
        return 100 * tf.reduce_sum(shares * losses) / regime.links + penalty


_trainer = functools.cache(_Trainer)


def _batches(
    examples: Sequence[Example], links: int, rng: np.random.Generator
) -> Iterator[list[np.ndarray]]:
    """Several graphs as one of about so many `links`, followed by each link's answer and weight."""
    count = max(round(links / np.mean([len(x.answers) for x in examples])), 1)
    while True:
        parts = max(len(examples) // count, 1)
        for chosen in np.array_split(rng.permutation(len(examples)), parts):
            graphs, each, weights = zip(*(examples[i] for i in chosen), strict=True)
            graph, answers = Graph(*map(np.concatenate, zip(*graphs, strict=True))), np.hstack(each)
            sizes = np.array([[len(part) for part in graph[:3]] for graph in graphs], np.int32)
            starts = (sizes.cumsum(axis=0, dtype=np.int32) - sizes).repeat(sizes[:, 2], axis=0)
            ends = graph.sources + starts[:, 0], graph.targets + starts[:, 1]
            shares = single(weights).repeat(sizes[:, 2]) * ~np.isnan(answers)
            yield [*graph[:4], *ends, np.nan_to_num(answers), shares]
