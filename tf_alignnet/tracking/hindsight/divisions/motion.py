"""Forecasts each cell's next place, and that forecast's error, from the events found so far."""

from typing import NamedTuple, Self

import numpy as np

from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.features.labels import gaps_of
from tf_alignnet.tracking.hindsight.divisions.cells import Cells, Events
from tf_alignnet.tracking.maths.densities import TINY, robust_regression


class Forecast(NamedTuple):
    """For each row, from its own past and its neighbours' steps, but never from its own step.

    Attributes:
        places: [rows, axes]: where it is expected in the next frame.
        log_scale: [rows]: the log of the expected error, relative to that of a usual row.
        previous: int [rows]: the cell's row in the frame before, or the row itself if none.
        last_error: [rows]: the log error of the forecast that led to this row, less its mean.
    """

    places: np.ndarray
    log_scale: np.ndarray
    previous: np.ndarray
    last_error: np.ndarray

    @classmethod
    def fit(cls, cells: Cells, events: Events) -> Self:
        """Two linear regressions over the moves between successive frames."""
        times, places = cells.times, cells.places
        sources, targets = events.moves[gaps_of(times, events.moves) == 1].T
        mothers, first, second = events.divisions.T
        steps, stepped = np.zeros_like(places), np.zeros(len(times))
        steps[sources] = places[targets] - places[sources]
        steps[mothers] = (places[first] + places[second]) / 2 - places[mothers]
        stepped[sources] = stepped[mothers] = 1
        previous = np.arange(len(times))
        previous[targets] = sources
        has_past = previous != np.arange(len(times))

        weights = stepped[cells.neighbours] * cells.nearness
        weights /= weights.sum(axis=1, keepdims=True) + TINY
        flow = np.einsum("nk,nka->na", weights, steps[cells.neighbours])
        from_sister = np.zeros_like(places)
        from_sister[first] = places[first] - places[second]
        from_sister[second] = -from_sister[first]
        past = [values[previous] * has_past[:, None] for values in (steps, flow)]
        cues = np.stack([flow, _drift(times, steps, stepped > 0), from_sister, *past], axis=2)
        expected = places + cues @ robust_regression(
            np.vstack(cues[sources]), steps[sources].ravel()
        )

        distances = np.linalg.norm(places[targets] - expected[sources], axis=1)
        errors = np.zeros(len(times))
        errors[sources] = np.log1p(distances / (distances.mean() + TINY))
        errors[sources] -= errors[sources].mean()
        last_error = errors[previous] * has_past
        around = (weights * errors[cells.neighbours]).sum(axis=1)
        spacing = cells.spacing - np.median(cells.spacing)
        cues = np.column_stack([around, last_error, spacing, from_sister.any(axis=1)])
        log_scale = cues @ robust_regression(cues[sources], errors[sources])
        return cls(expected, log_scale, previous, last_error)


def _drift(times: np.ndarray, steps: np.ndarray, stepped: np.ndarray) -> np.ndarray:
    """[rows, axes]: the median step of the other cells in each row's frame."""
    medians, of_others = camera.median_steps(times[stepped], steps[stepped])
    by_frame = np.zeros((times.max() + 1, steps.shape[1]))
    by_frame[times[stepped]] = medians
    drift = by_frame[times]
    drift[stepped] = of_others
    return drift
