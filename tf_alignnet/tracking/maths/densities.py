"""Student's t, which the tracker's errors follow, and the two regressions that it uses."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import multivariate_t

# Keeps a logarithm or a quotient finite, in units in which the usual value is about 1.
TINY = 1e-6

# Nothing is judged by fewer links than this.
FEWEST_LINKS = 20

# Trackers' errors have heavy tails. With lighter ones, a single odd value vetoes a true link.
FREEDOM = 3.0
REWEIGHTINGS = 4
# No column's spread is taken as less than this, so that exact data leave some room.
_LEAST_SPREAD = 1e-2


class StudentT(NamedTuple):
    """A multivariate Student's t distribution: `mean` [columns] and `shape` [columns, columns]."""

    mean: np.ndarray
    shape: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        """Fitted to `values` [n, columns], starting from their medians and mean deviations."""
        centre = np.median(values, axis=0)
        spread = np.abs(values - centre).mean(axis=0) + _LEAST_SPREAD
        return cls(centre, np.diag(np.square(spread))).updated(values, 1.0)

    def updated(self, values: np.ndarray, strength: float) -> Self:
        """Fitted by EM to `values` [n, columns], and to `strength` imagined draws of this one."""
        (mean, shape), columns = self, len(self.mean)
        for _ in range(REWEIGHTINGS):
            distances = ((values - mean) @ np.linalg.inv(shape) * (values - mean)).sum(axis=1)
            weights = (FREEDOM + columns) / (FREEDOM + distances)
            mean = (weights @ values + strength * self.mean) / (weights.sum() + strength)
            scatter = (weights * (values - mean).T) @ (values - mean) + strength * self.shape
            shape = scatter / (len(values) + strength) + _LEAST_SPREAD**2 * np.eye(columns)
        return type(self)(mean, shape)

    def log_density(self, values: np.ndarray) -> np.ndarray:
        """[n], for `values` [n, columns]."""
        if not values.size:
            return np.zeros(len(values))
        spread = np.sqrt(np.diag(self.shape))
        standard, shape = (values - self.mean) / spread, self.shape / np.outer(spread, spread)
        densities = multivariate_t.logpdf(standard, 0 * spread, shape, FREEDOM)
        return np.atleast_1d(densities) - np.log(spread).sum()


def robust_regression(inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """The coefficients [k] of `outputs` [n] on `inputs` [n, k], with errors of Student's t."""
    weights = np.ones(len(outputs))
    for _ in range(REWEIGHTINGS):
        weighted = weights * inputs.T
        coefficients = np.linalg.lstsq(weighted @ inputs, weighted @ outputs, rcond=TINY**2)[0]
        errors = np.square(outputs - inputs @ coefficients)
        weights = 1 / (FREEDOM + errors * weights.sum() / (weights @ errors + TINY**2))
    return coefficients


def logistic_regression(
    inputs: np.ndarray,
    answers: np.ndarray,
    penalty: ArrayLike = 0.05,
    *,
    offset: float = 0.0,
    least: ArrayLike = -np.inf,
) -> np.ndarray:
    """The weights [k] for which `offset` + `inputs` [n, k] @ weights are the log-odds of `answers`.

    They minimise the cross-entropy + Σ `penalty` weight², and none is under its `least`.
    """

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, pull = offset + inputs @ weights, np.multiply(penalty, weights)
        value = np.sum(np.logaddexp(0, logits) - answers * logits) + pull @ weights
        return value, (expit(logits) - answers) @ inputs + 2 * pull

    bounds = [(low, None) for low in np.broadcast_to(least, inputs.shape[1])]
    return minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
