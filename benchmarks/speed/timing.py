"""Times rival computations in turns, so that a busy machine slows them alike."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

_ROUNDS = 5
_SECONDS_A_TURN = 0.3


class Line(NamedTuple):
    """One row of the result."""

    measure: str
    ratio: str
    target: str
    met: bool
    detail: str = ""


def seconds(*calls: Callable[[], object]) -> list[float]:
    """The median time of one call of each, after a first call that is not timed."""
    for call in calls:
        call()
    turns = [[_turn(call) for call in calls] for _ in range(_ROUNDS)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def _turn(call: Callable[[], object]) -> float:
    started, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < _SECONDS_A_TURN:
        call()
        count += 1
    return elapsed / count
