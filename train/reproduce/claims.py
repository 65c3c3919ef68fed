"""The paper's claims as checks on our accuracies, and the likely causes of those that fail."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..aligner.comparison import OURS

# Method -> the mean accuracy in each column, in percent.
Accuracies = Mapping[str, np.ndarray]

ENOUGH_SEEDS = 3

UNKNOWN_CAUSE = "Not known."
CLOSE_OBJECTS = (
    "Some of our objects cannot be told apart within the noise: the likelihood matcher misses it "
    "too. The paper's generator is unpublished."
)
NOISE_ON_BOTH = (
    "The paper may add noise to one list only. With noise on both, the likelihood matcher misses "
    "it too."
)
COUNTING = (
    "The paper's network needs its rounds to place new objects. Ours leaves that to counting."
)
SMALL_NETWORK = "The smallest edge model of App. G, trained for minutes on a CPU."
UNSTATED_BASELINE = (
    "The paper does not say how its baselines scale features or treat empty slots, and its "
    "generator is unpublished."
)


class Verdict(NamedTuple):
    """What became of a claim.

    Attributes:
        held: Whether our mean figures bear it out.
        paper: The paper's figures that decide it.
        ours: Ours.
        cause: Why it may fail.
        seeds: How many models are behind each of our figures.
    """

    held: bool
    paper: str
    ours: str
    cause: str = UNKNOWN_CAUSE
    seeds: int = 1

    def word(self) -> str:
        """The verdict, as the page states it."""
        if not self.held:
            return "**Not reproduced**"
        if self.seeds >= ENOUGH_SEEDS:
            return "Reproduced"
        return f"Holds, but rests on {'one seed' if self.seeds == 1 else f'{self.seeds} seeds'}"


Claim = Callable[[Accuracies], Verdict]


def reaches(paper: Sequence[str], row: str = OURS, cause: str = UNKNOWN_CAUSE) -> Claim:
    """Each of our figures is above the paper's bound, or rounds to at least its figure."""

    def holds(value: float, text: str) -> bool:
        if text.startswith(">"):
            return value > float(text[1:])
        return text == "-" or round(value, len(text.partition(".")[2])) >= float(text)

    return _in_every_column(holds, paper, row, cause)


def near(paper: Sequence[str], row: str) -> Claim:
    """Each figure of a baseline is within a point of the paper's."""
    return _in_every_column(
        lambda value, text: text == "-" or abs(value - float(text)) <= 1,
        paper,
        row,
        UNSTATED_BASELINE,
    )


def pattern(
    holds: Callable[[np.ndarray], bool], paper: str, *, row: str = OURS, cause: str = UNKNOWN_CAUSE
) -> Claim:
    """A condition on a row's figures, of which `paper` says what the paper found."""
    return lambda ours: Verdict(bool(holds(ours[row])), paper, listed(ours[row]), cause)


def listed(figures: Sequence[float] | np.ndarray) -> str:
    """Percentages, as a cell of a table."""
    return ", ".join(f"{figure:.2f}" for figure in figures)


def _in_every_column(
    holds: Callable[[float, str], bool], paper: Sequence[str], row: str, cause: str
) -> Claim:
    def judge(ours: Accuracies) -> Verdict:
        missed = [i for i, text in enumerate(paper) if not holds(ours[row][i], text)]
        stated = ", ".join(paper[i] for i in missed)
        return Verdict(not missed, stated, listed(ours[row][missed]), cause)

    return judge
