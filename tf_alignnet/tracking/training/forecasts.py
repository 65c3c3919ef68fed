"""Tunes the forecast on a table's own tracks, by hiding stretches whose ends are known."""

from typing import NamedTuple

import numpy as np

from tf_alignnet.learning.tracklets import from_links, other_rows, sightings_around
from tf_alignnet.tracking.cues import camera, motion
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.maths.densities import FREEDOM, REWEIGHTINGS
from tf_alignnet.tracking.step.histories import CommonMotion, slots_along, with_restarts

# The prior's coefficients count for as much as this many examples.
_PRIOR_EXAMPLES = 20.0


class Examples(NamedTuple):
    """Slots, and what became of their objects.

    Attributes:
        basis: [n, BASIS].
        terms: [n, terms, features].
        changes: [n, features]: from the slot's last value.
        weights: [n, features]: zero for an unknown value, and under one where examples overlap.
    """

    basis: np.ndarray
    terms: np.ndarray
    changes: np.ndarray
    weights: np.ndarray


def draw(
    forecast: motion.Forecast,
    times: np.ndarray,
    seen: Seen,
    strength: np.ndarray,
    links: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> tuple[Examples, bool]:
    """Up to `count` examples with gaps of all scales, and whether the camera is shaky.

    The rows are as `slots_along` takes them, and there is at least one link.
    """
    common, tracks = CommonMotion.of(times, seen, links), from_links(links, len(times))
    slots = slots_along(times, seen, strength, with_restarts(links, rng), common)
    ahead, rates = sightings_around(tracks)[1], slots.count[links[:, 0], 0] ** -0.5
    count = min(count, 4 * len(links), 8 * count // forecast.layout.width + 1)
    sources = rng.choice(links[:, 0], count, p=np.float64(rates) / np.float64(rates).sum())
    lags = np.minimum(ahead[sources] + 1, motion.USUAL_MAX_AGE) ** rng.uniform(-0.4, 1, count)
    lags = np.maximum(lags, 1).astype(int)
    targets, latest = (other_rows(sources, tracks, lags - back) for back in (0, 1))
    gaps = times[targets] - times[sources]
    hidden, drift = common.waiting(slots.take(sources), sources, targets, gaps)

    # A hidden object has no part in the common motion.
    order, own = np.argsort(tracks, kind="stable"), np.zeros(common.own.shape)
    own[order] = common.own[order].cumsum(axis=0, dtype=float)
    hidden = hidden._replace(carried=hidden.carried + single(own[latest] - own[sources]))
    drift += common.own[latest] * (lags > 1)[:, None]
    _, basis, terms = forecast.terms(hidden, drift)

    changes, axes = seen.values[targets] - hidden.last, forecast.layout.position
    shifts = _shifts(times, common.ranks, seen.values[:, :axes], slots, links)
    changes[:, :axes] -= 0 if shifts is None else shifts[targets]
    octaves = np.log2(lags).astype(int)
    independent = np.bincount(np.log2(ahead[ahead > 0]).astype(int))[::-1].cumsum()[::-1]
    shares = np.minimum(independent[octaves] / lags / np.bincount(octaves)[octaves], 1)
    weights = single(shares[:, None] * seen.known[targets] * hidden.known)
    return Examples(
        basis, terms.reshape(count, -1, changes.shape[1]), changes, weights
    ), shifts is not None


def _shifts(
    times: np.ndarray, ranks: np.ndarray, places: np.ndarray, slots: motion.Slots, links: np.ndarray
) -> np.ndarray | None:
    """[rows, axes]: how far the others in each row's frame are from their expected places, or None
    unless knowing that brings most rows nearer to their own."""
    sources, targets = links[np.diff(ranks[links])[:, 0] == 1].T
    expected = slots.velocities[sources, : places.shape[1]] * np.diff(
        times[np.c_[sources, targets]]
    )
    errors, shifts = places[targets] - places[sources] - expected, np.zeros_like(places)
    others = camera.median_steps(ranks[targets], errors)[1]
    shifts[targets] = others * (np.bincount(ranks[targets])[ranks[targets]] > 2)[:, None]
    with_it, without = (np.log1p(np.square(errors - x).sum(axis=1)) for x in (shifts[targets], 0))
    return shifts if with_it.sum() < without.sum() else None


def fitted_head(examples: Examples, prior: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The `Forecast`'s head of greatest posterior density, about a `prior` one.

    The errors of each of the `groups` [features, groups] share one draw of Student's t. It takes
    turns at reweighted least squares for the mean, and Fisher scoring for the log of the scale.
    """
    basis, terms, changes, weights = examples
    means, features = len(motion.MEAN_TERMS), prior.shape[2]
    inputs, starts, penalties = [], [], []
    for part in (slice(means), slice(means, None)):
        products = basis[:, :, None] * terms[:, part].transpose(2, 0, 1)[:, :, None]
        inputs.append(products.reshape(features, len(basis), -1))
        starts.append(prior[:, part].reshape(-1, features).T.astype(float))
        loose = np.where(np.arange(len(prior)) == 0, 0.1, 1).repeat(terms[:, part].shape[1])
        penalties.append(_PRIOR_EXAMPLES * loose)
    found = [start.copy() for start in starts]

    def outputs(i: int) -> np.ndarray:
        return (inputs[i] @ single(found[i][..., None]))[..., 0].T

    def improve(i: int, curvature: np.ndarray, slope: np.ndarray) -> None:
        weighted = inputs[i] * np.sqrt(single(curvature)).T[..., None]
        hessian = weighted.mT @ weighted + np.diag(penalties[i])
        gradient = inputs[i].mT @ single(slope).T[..., None]
        gradient = gradient - (penalties[i] * (found[i] - starts[i]))[..., None]
        # Rounding in float32 must not outweigh the penalty.
        hessian += 1e-5 * hessian * np.eye(len(penalties[i]))
        found[i] += np.linalg.solve(hessian, gradient)[..., 0]

    known = single(weights > 0)
    for _ in range(REWEIGHTINGS):
        for i in (1, 0):
            errors, log_scale = changes - outputs(0), outputs(1)
            precision = np.exp(-2 * log_scale.clip(motion.LEAST_LOG_SCALE, 30)) * known
            squares = np.square(errors) * precision
            trust = ((FREEDOM + known @ groups) / (FREEDOM + squares @ groups)) @ groups.T
            if i:
                slope = trust * squares - 1
                slope *= (slope > 0) | (log_scale > motion.LEAST_LOG_SCALE)
                improve(1, weights, weights * slope.clip(max=FREEDOM))
            else:
                improve(0, weights * trust * precision, weights * trust * precision * errors)
    parts = [each.T.reshape(len(prior), -1, features) for each in found]
    return single(np.concatenate(parts, axis=1))
