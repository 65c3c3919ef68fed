"""How a tracklet's start differs from the end of its object's last one, at each length of gap."""

from typing import NamedTuple, Self

import numpy as np

from tf_alignnet.tracking.hindsight.refinement.tracklets import USUAL_MEAN, USUAL_VELOCITY, Ends
from tf_alignnet.tracking.hindsight.rows import Rows
from tf_alignnet.tracking.maths import boxes
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS, TINY, StudentT, robust_regression

# The longest gap of each band of gaps. Each band is fitted apart, if it has enough examples.
BANDS, FEWEST_EXAMPLES = 2 ** np.arange(10), 40

# An object can turn or change its look, so no cue but the place speaks against a link by more.
_LEAST_LIKELIHOOD_RATIO = 0.02
# Keeps the logarithm of a length finite, in units in which the usual one is 1.
_SHORT = 0.3
# Such a share of a size is about one unit to the network.
_SHARE = 0.05


class Evidence(NamedTuple):
    """What speaks for each pair of a tail and a head being one object.

    Attributes:
        prior: [pairs]: the sum of the cues' log likelihood ratios, against a random head.
        features: [pairs, width]: for the network, which corrects that.
    """

    prior: np.ndarray
    features: np.ndarray


class _Forecast(NamedTuple):
    """A linear forecast of one cue, with Student's t errors whose scale is log-linear."""

    coefficients: np.ndarray
    spread: np.ndarray
    usual: np.ndarray
    growth: np.ndarray
    errors: StudentT

    @classmethod
    def fit(cls, values: np.ndarray, inputs: np.ndarray, conditions: np.ndarray) -> Self:
        """From `values` [n, columns], `inputs` [n, columns, k] and `conditions` [n, c]."""
        usual = conditions.mean(axis=0)
        conditions = conditions - usual
        ridge = conditions.T @ conditions + FEWEST_LINKS * np.eye(len(usual))
        scales = np.abs(values - values.mean(axis=0)).mean(axis=0) + np.full_like(values, TINY)
        for _ in range(2):
            weighted = (inputs / scales[..., None]).reshape(-1, inputs.shape[2])
            coefficients = robust_regression(weighted, (values / scales).ravel())
            errors = values - inputs @ coefficients
            spread = (np.abs(errors) + np.sqrt(TINY) * np.abs(values)).mean(axis=0) + TINY
            lengths = np.sqrt(np.square(errors / spread).mean(axis=1))
            growth = np.linalg.solve(ridge, conditions.T @ np.log(lengths + _SHORT))
            scales = spread * np.exp(conditions @ growth)[:, None]
        fitted = StudentT.fit(errors / scales)
        return cls(coefficients, spread, usual, growth, fitted._replace(mean=0 * fitted.mean))

    def judge(
        self, values: np.ndarray, inputs: np.ndarray, conditions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log density [n], and the errors [n, columns] in units of their scale."""
        scales = self.spread * np.exp((conditions - self.usual) @ self.growth)[:, None]
        errors = (values - inputs @ self.coefficients) / scales
        return self.errors.log_density(errors) - np.log(scales).sum(axis=1), errors


class Prior:
    """Fitted to pairs of `tails` and `heads` that are known to be one object."""

    def __init__(self, rows: Rows, tails: Ends, heads: Ends) -> None:
        gaps = heads.times - tails.times
        self._size = float(rows.size.mean()) if rows.size.size else 0.0
        self._speed = np.abs((heads.place - tails.place) / gaps[:, None]).mean() + TINY
        self._log_volume = np.log(np.ptp(rows.position, axis=0) + TINY).sum()
        cues, conditions = self._cues(tails, heads), self._conditions(tails, heads)
        self._strangers = {k: StudentT.fit(values) for k, (values, _) in cues.items() if k}
        self._bands: list[dict[int, _Forecast]] = []
        for band in range(len(BANDS)):
            within = np.searchsorted(BANDS, gaps) == band
            if within.sum() < FEWEST_EXAMPLES and band:
                self._bands.append(self._bands[-1])
                continue
            within |= within.sum() < FEWEST_EXAMPLES
            fitted = {
                k: _Forecast.fit(values[within], inputs[within], conditions[within])
                for k, (values, inputs) in cues.items()
            }
            self._bands.append(fitted)

    def __call__(self, tails: Ends, heads: Ends) -> Evidence:
        """For each tail and the head beside it."""
        gaps, conditions = heads.times - tails.times, self._conditions(tails, heads)
        ratios, errors = self._ratios(tails, heads, conditions)
        reach = self._speed * np.sqrt(gaps) * self._relative_size(heads)
        velocities = np.dstack([0 * tails.place, tails.velocities, heads.velocities])
        misses = (heads.place - tails.place)[..., None] - velocities * gaps[:, None, None]
        features = [
            np.arcsinh(ratios) / 2,
            conditions / 2,
            np.log1p(np.abs(errors)),
            np.log(_SHORT + np.linalg.norm(misses, axis=1) / reach[:, None]) / 2,
            *np.log1p(np.abs(heads.size - tails.size) / _SHARE).swapaxes(0, 1) / 2,
            np.log1p(np.linalg.norm(heads.features - tails.features, axis=1)) / 2,
        ]
        if tails.size.shape[1] == tails.place.shape[1]:
            features += _box_features(tails, heads)
        return Evidence(ratios.sum(axis=1), np.hstack(features))

    def _ratios(
        self, tails: Ends, heads: Ends, conditions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log ratios [pairs, 4] of place, velocity, size and features, and the errors
        [pairs, columns] of their forecasts."""
        bands = np.searchsorted(BANDS[:-1], heads.times - tails.times)
        ratios, errors = np.zeros((len(bands), 4)), []
        for k, (values, inputs) in self._cues(tails, heads).items():
            errors.append(np.zeros_like(values))
            for band in np.unique(bands):
                i = np.flatnonzero(bands == band)
                forecast = self._bands[band][k]
                ratios[i, k], errors[-1][i] = forecast.judge(values[i], inputs[i], conditions[i])
            ratios[:, k] -= self._strangers[k].log_density(values) if k else -self._log_volume
        ratios[:, 1] *= heads.lengths > 1
        ratios[:, 1:] = np.logaddexp(ratios[:, 1:], np.log(_LEAST_LIKELIHOOD_RATIO))
        return ratios, np.hstack(errors)

    def _relative_size(self, ends: Ends) -> np.ndarray:
        """[n]. What is larger in an image is nearer, and so moves faster."""
        sizes = ends.size[..., USUAL_MEAN]
        return np.exp(sizes.mean(axis=1) - self._size) if sizes.size else np.ones(len(sizes))

    def _conditions(self, tails: Ends, heads: Ends) -> np.ndarray:
        """[n, 7]: what the scale of an error depends on."""
        size = np.sqrt(self._relative_size(tails) * self._relative_size(heads))
        speed = np.linalg.norm(tails.velocities[..., USUAL_VELOCITY], axis=1) / self._speed
        logs = np.log([heads.times - tails.times, size, speed + _SHORT])
        brevity = [ends.lengths**-0.5 for ends in (tails, heads)]
        cover = [ends.cover[..., 0] for ends in (tails, heads)]
        return np.column_stack([*logs, *brevity, *cover])

    def _cues(self, tails: Ends, heads: Ends) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """For each cue that the table has: the head's values, and what forecasts them."""
        gaps = (heads.times - tails.times)[:, None, None]
        speed = self._speed * self._relative_size(heads)[:, None, None]
        cues = (
            (heads.place - tails.place, np.dstack([tails.velocities, heads.velocities]) * gaps),
            ((heads.velocities / speed)[..., USUAL_VELOCITY], tails.velocities / speed),
            (heads.size[..., USUAL_MEAN], tails.size),
            (heads.features[..., USUAL_MEAN], tails.features),
        )
        return {k: cue for k, cue in enumerate(cues) if cue[0].shape[1]}


def _box_features(tails: Ends, heads: Ends) -> list[np.ndarray]:
    """A box that is partly hidden changes its size, but keeps some of its sides in place."""
    moves, (first, last) = heads.place - tails.place, np.exp([tails.size, heads.size])[..., 0]
    changes = [(2 * moves + side * (last - first)) / (first + last) for side in (-1, 1)]
    changes += [ends.size[..., 0] - ends.size[..., USUAL_MEAN] for ends in (tails, heads)]
    return [
        2 * boxes.overlap(boxes.sides(tails.place, first), boxes.sides(heads.place, last)),
        *(ends.cover[:, 0] for ends in (tails, heads)),
        np.log1p(np.abs(np.hstack(changes)) / _SHARE) / 2,
    ]
