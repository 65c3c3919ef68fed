"""The gain of a move or a division: its log-odds against its rows' dying and being born."""

import numpy as np

from tf_alignnet.tracking.features.labels import gaps_of
from tf_alignnet.tracking.hindsight.divisions import rates
from tf_alignnet.tracking.hindsight.divisions.cells import Cells, Events
from tf_alignnet.tracking.hindsight.divisions.motion import Forecast
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS, TINY, StudentT, robust_regression

# What is assumed of a division until the movie shows otherwise, and how many divisions that is
# worth. The daughters' midpoint errs so many times as much as a move, and so do their measurements.
_PRIOR_DIVISIONS = 3.0
_MIDPOINT_ERROR, _MEASUREMENT_ERROR = 1.5, 2.0
# The log of their distance is that of this share of the usual spacing, give or take so much, and
# grows with this power of the local spacing. Their mean measurement may shift by about so much.
_SEPARATION, _SEPARATION_SPREAD, _SPACING_POWER, _MEASUREMENT_SHIFT = 0.6, 0.5, 0.5, 0.3
# Before any division is known, this share of the tracks that begin late are taken for daughters.
_DAUGHTERS_AT_FIRST = 0.7


class Likelihoods:
    """The densities of moves and divisions, fitted to `events`.

    Args:
        cells: The movie.
        events: What has been found so far.
        first: Whether the events come from a tracker that knows no divisions.
    """

    def __init__(self, cells: Cells, events: Events, *, first: bool) -> None:
        self.cells, self.forecast = cells, Forecast.fit(cells, events)
        times, count = cells.times, len(cells.times)
        self._spacing = cells.spacing - np.median(cells.spacing)

        born = events.births(times)
        daughters = _DAUGHTERS_AT_FIRST * born.sum() * first
        self._birth = np.log((born.sum() - daughters + 1) / (times.max() + 1)) + cells.commonness
        self._birth += rates.log_birth_density(cells.places, born)
        self._death = np.log((events.deaths(times).sum() + 1) / count)
        divisions = len(events.divisions) + daughters
        self._hazard = rates.log_hazard(cells, events, self.forecast, divisions)

        direct = gaps_of(times, events.moves) == 1
        self._hiding = np.log(((~direct).sum() + 1) / count)
        self._move = [StudentT.fit(part) for part in self._of_moves(events.moves[direct])]
        self._fit_divisions(events.divisions)

    def move_gains(self, moves: np.ndarray) -> np.ndarray:
        """[moves], for `moves` [moves, 2]."""
        sources, targets = moves.T
        gaps, (errors, changes) = gaps_of(self.cells.times, moves), self._of_moves(moves)
        growth = np.log(gaps) / 2  # A hidden cell diffuses.
        density = self._move[0].log_density(errors / np.exp(growth)[:, None])
        density += self._move[1].log_density(changes)
        density -= errors.shape[1] * (self.forecast.log_scale[sources] + growth)
        hidden = np.where(gaps > 1, self._hiding - np.log(np.maximum(gaps - 1, 1)), 0)
        return density + hidden - self._birth[targets] - self._death

    def division_gains(self, divisions: np.ndarray) -> np.ndarray:
        """[divisions], for `divisions` [divisions, 3]."""
        mothers, axes = divisions[:, 0], self.cells.places.shape[1]
        parts = zip(self._division, self._of_divisions(divisions), strict=True)
        density = sum(fitted.log_density(values) for fitted, values in parts)
        # From the log of a distance to a vector in any direction, of which either end may be first.
        sphere = axes * self._log_distance(divisions) + rates.log_ball(axes) + np.log(axes / 2)
        density -= sphere + axes * self.forecast.log_scale[mothers]
        return self._hazard[mothers] + density - self._birth[divisions[:, 1:]].sum(1) - self._death

    def _fit_divisions(self, divisions: np.ndarray) -> None:
        self._spacing_power = _SPACING_POWER
        if len(divisions) >= FEWEST_LINKS:
            cues = np.column_stack([self._spacing[divisions[:, 0]], np.ones(len(divisions))])
            self._spacing_power = robust_regression(cues, self._log_distance(divisions))[0]
        place, change = self._move
        changes = _MEASUREMENT_ERROR**2 * np.diag(change.shape)
        separation = np.median(self.cells.spacing) + np.log(_SEPARATION)
        priors = [
            StudentT(0 * place.mean, _MIDPOINT_ERROR**2 * place.shape),
            StudentT(np.array([separation]), np.array([[_SEPARATION_SPREAD**2]])),
            StudentT(0 * change.mean, np.diag(changes + _MEASUREMENT_SHIFT**2)),
            StudentT(0 * change.mean, np.diag(changes)),
        ]
        # Each division is counted in both orders of its daughters, with half the weight.
        parts = self._of_divisions(np.vstack([divisions, divisions[:, [0, 2, 1]]]))
        self._division = [
            prior.updated(values, 2 * _PRIOR_DIVISIONS)
            for prior, values in zip(priors, parts, strict=True)
        ]

    def _of_moves(self, moves: np.ndarray) -> list[np.ndarray]:
        """The forecast's error, and the change in the measurements."""
        sources, targets = moves.T
        change = self.cells.measurements[targets] - self.cells.measurements[sources]
        return [self._error(sources, self.cells.places[targets]), change]

    def _of_divisions(self, divisions: np.ndarray) -> list[np.ndarray]:
        """The error of the daughters' midpoint, their log distance, and of their measurements the
        mean change and the difference."""
        mothers = divisions[:, 0]
        mother, first, second = self.cells.measurements[divisions.T]
        distance = self._log_distance(divisions) - self._spacing_power * self._spacing[mothers]
        midpoint = self._error(mothers, self.cells.places[divisions[:, 1:]].mean(axis=1))
        return [midpoint, distance[:, None], (first + second) / 2 - mother, first - second]

    def _error(self, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
        return (places - self.forecast.places[rows]) / np.exp(self.forecast.log_scale[rows, None])

    def _log_distance(self, divisions: np.ndarray) -> np.ndarray:
        first, second = self.cells.places[divisions[:, 1:].T]
        return np.log(np.linalg.norm(first - second, axis=1) + TINY)
