"""The two trainings that make the shipped model."""

import itertools
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
import tensorflow as tf
import tqdm

from alignnet_io.keras.descent import Descent, annealed_rates
from alignnet_io.scenes.parses import Parse
from nsm_keras.keras2 import Layer
from nsm_keras.tree.language import supervision
from nsm_keras.tree.model import TreeStateMachine
from nsm_keras.tree.pretraining import matching

READER_BATCH = 48
_MATCHER_RATE = 1e-2
_SORTED_BATCHES = 32  # This many batches are sorted by length together, to spare padding.
_REPORTED_STEPS = 100
_LARGEST_GRADIENT = 5.0

_Arrays = Mapping[str, np.ndarray]
_Batch = Mapping[str, tf.Tensor]


def train_matcher(model: TreeStateMachine, steps: int, seed: int) -> None:
    """Teaches the matcher which words of the model's thesaurus describe which."""

    def loss(batch: _Batch) -> tf.Tensor:
        phrases = model.lexicon(
            batch["phrases"], batch["phrase_kinds"], mend=True, hidden=batch["phrase_hidden"]
        )
        labels = model.lexicon(
            batch["labels"], batch["label_kinds"], mend=False, hidden=batch["label_hidden"]
        )
        logits = model.matcher((phrases, labels))
        losses = tf.nn.sigmoid_cross_entropy_with_logits(batch["targets"], logits)
        return tf.reduce_sum(losses) / matching.TEXTS

    batches = iter(matching.MatchingBatches(model.lexicon.thesaurus, random.Random(seed)))
    _minimize(loss, model.matcher, batches, steps, _MATCHER_RATE)


def train_reader(
    model: TreeStateMachine, parses: Iterable[Parse], steps: int, rate: float, seed: int
) -> None:
    """Teaches the reader to parse, on `READER_BATCH` questions a step."""

    def loss(batch: _Batch) -> tf.Tensor:
        return tf.reduce_mean(model.parsing_loss(batch, training=True))

    batches = _of_like_length(parses, random.Random(seed))
    _minimize(loss, model.reader, batches, steps, rate)


def _of_like_length(parses: Iterable[Parse], rng: random.Random) -> Iterator[_Arrays]:
    remaining = iter(parses)
    while pool := list(itertools.islice(remaining, READER_BATCH * _SORTED_BATCHES)):
        pool.sort(key=lambda parse: len(parse.words))
        groups = [pool[i : i + READER_BATCH] for i in range(0, len(pool), READER_BATCH)]
        rng.shuffle(groups)
        yield from map(supervision.to_arrays, groups)


def _minimize(
    loss: Callable[[_Batch], tf.Tensor],
    layer: Layer,
    batches: Iterator[_Arrays],
    steps: int,
    rate: float,
) -> None:
    first = next(batches)
    specs = {k: tf.TensorSpec([None] * v.ndim, tf.constant(v).dtype) for k, v in first.items()}
    descent = Descent(loss, layer.trainable_variables, specs, greatest_norm=_LARGEST_GRADIENT)
    batches = itertools.islice(itertools.chain([first], batches), steps)
    with tqdm.tqdm(batches, layer.name, steps, unit="step", mininterval=20) as shown:
        losses = descent(shown, annealed_rates(rate, steps))
    print(f"{layer.name}: loss {np.mean(losses[-_REPORTED_STEPS:]):.3f}", file=sys.stderr)
