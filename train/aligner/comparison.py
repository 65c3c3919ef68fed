"""Scores a model beside the baselines, on the same examples."""

from collections.abc import Mapping

import numpy as np

from tf_alignnet import baselines, metrics
from tf_alignnet.learning.corruption import Corruption, Noise
from tf_alignnet.memory import scoring
from tf_alignnet.metrics import Scorer
from tf_alignnet.slots import Inputs, Pair

from .. import tables
from .rooms import ROTATION, RotatingCorruption, Sets

OURS = "AlignNet"
HUNGARIAN = "gated Hungarian"
LIKELIHOOD = "likelihood matcher"

MEMORY_STEPS = 7
MEMORY_SEQUENCES = 1000

Scores = dict[str, dict[str, float | None]]


def tuned_baselines(sets: Sets, corruption: Corruption) -> dict[str, Scorer]:
    """The paper's two baselines and stronger ones, whose gates are tuned on validation pairs."""
    inputs, targets = sets.validation_pairs(corruption)
    noise = corruption.noise
    matchers = {HUNGARIAN: baselines.GatedHungarian()}
    if np.ndim(noise):
        # Features in unequal units. Columns that only noise moves are hidden from the matchers
        # that are told the noise, by giving them an endless one.
        spread = inputs["after"][inputs["after_mask"]].numpy().std(axis=0)
        noise = tuple(np.where(sets.train.std(axis=(0, 1)) > 0, noise, np.inf))
        matchers = {
            HUNGARIAN: baselines.GatedHungarian(scale=tuple(spread)),
            "Hungarian told the noise": baselines.GatedHungarian(scale=noise),
        }
    likelihood = baselines.LikelihoodMatcher(noise=noise, noise_on=corruption.noise_on)
    view = _turned_back if isinstance(corruption, RotatingCorruption) else Pair.of
    likelihood = likelihood.tuned(view(inputs), targets)
    return {
        "MSE": baselines.mse_logits,
        "cosine": baselines.cosine_logits,
        **{name: matcher.tuned(inputs, targets) for name, matcher in matchers.items()},
        LIKELIHOOD: lambda pair: likelihood(view(pair)),
    }


def _turned_back(inputs: Inputs) -> Pair:
    pair = Pair.of(inputs)
    return pair._replace(after=pair.after @ ROTATION.T)


def beside_baselines(model: Scorer, sets: Sets, corruption: Corruption) -> dict[str, Scorer]:
    """The model, then `tuned_baselines`."""
    return {OURS: model, **tuned_baselines(sets, corruption)}


def score_pairs(scorers: Mapping[str, Scorer], sets: Sets, corruption: Corruption) -> Scores:
    """Each scorer's `AlignmentMetrics` on the test pairs."""
    batches = list(sets.test_pairs(corruption))
    return {name: metrics.evaluate(scorer, batches) for name, scorer in scorers.items()}


def test_sequences(sets: Sets, visible: int, noise: Noise) -> scoring.Sequences:
    """The sequences of Fig. 14 in which `visible` objects are in view at each step."""
    rooms = sets.test[:MEMORY_SEQUENCES]
    return scoring.make_sequences(
        rooms, steps=MEMORY_STEPS, visible=visible, noise=noise, seed=visible
    )


def score_memory(
    scorers: Mapping[str, Scorer], sets: Sets, noise: Noise
) -> dict[str, list[list[float]]]:
    """Each scorer's accuracy at driving the memory, by objects in view (from 1) and by step."""
    cases = [test_sequences(sets, visible, noise) for visible in range(1, sets.test.shape[1])]
    return {
        name: [scoring.memory_accuracy(scorer, case).tolist() for case in cases]
        for name, scorer in scorers.items()
    }


def pairs_table(scores: Scores) -> str:
    """The result of `score_pairs`, a row a method."""
    shares = ("accuracy", "set_accuracy", "kept_accuracy", "dropped_accuracy", "added_accuracy")
    return tables.markdown(
        ["method", "slots %", "sets %", "kept %", "dropped %", "added %", "entropy", "gap"],
        [
            [
                name,
                *(tables.percent(score[key]) for key in shares),
                *(f"{abs(score[key] or 0):.3f}" for key in ("entropy", "hard_soft_gap")),
            ]
            for name, score in scores.items()
        ],
    )


def memory_table(scores: Mapping[str, list[list[float]]]) -> str:
    """The result of `score_memory`, averaged over the steps."""
    rows = [[name, *map(tables.percent, np.mean(score, axis=1))] for name, score in scores.items()]
    return tables.markdown(["objects in view", *map(str, range(1, len(rows[0])))], rows)
