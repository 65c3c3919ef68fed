"""How often cells are born, die and divide, and which ones do."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import gammaln

from tf_alignnet.tracking.hindsight.divisions.cells import NEIGHBOURS, Cells, Events
from tf_alignnet.tracking.hindsight.divisions.motion import Forecast
from tf_alignnet.tracking.maths.densities import TINY, logistic_regression

# The weight of the hazard's squared coefficients.
_HAZARD_PENALTY = 5.0


def log_ball(axes: int) -> float:
    """The log volume of the unit ball."""
    return float(axes / 2 * np.log(np.pi) - gammaln(axes / 2 + 1))


def log_birth_density(places: np.ndarray, born: np.ndarray) -> np.ndarray:
    """[rows]: where births occur, such as along the border.

    It mixes a uniform density evenly with that of the nearest births, other than a row's own.
    """
    axes = places.shape[1]
    uniform = np.full(len(places), -np.log1p(np.ptp(places, axis=0)).sum())
    if born.sum() < 2 * NEIGHBOURS:
        return uniform
    radii = KDTree(places[born]).query(places, [NEIGHBOURS, NEIGHBOURS + 1])[0]
    volumes = log_ball(axes) + axes * np.log1p(np.where(born, radii[:, 1], radii[:, 0]))
    return np.logaddexp(uniform, np.log((NEIGHBOURS - 1) / born.sum()) - volumes) - np.log(2)


def log_hazard(cells: Cells, events: Events, forecast: Forecast, divisions: float) -> np.ndarray:
    """[rows]: the log-odds that a cell divides now, given that there are about so many `divisions`.

    It is a logistic regression on the cell's age, its measurements and their last change, how
    unexpected its last step was, and its spacing.
    """
    times = cells.times
    mean = np.log((divisions + 0.5) / len(times))
    if not len(events.divisions):
        return np.full(len(times), mean)
    ids, parents = events.lineage(times)
    began = np.full(ids.max() + 1, times.max())
    np.minimum.at(began, ids, times)
    age, known = np.log1p(times - began[ids]), parents >= 0
    change = cells.measurements - cells.measurements[forecast.previous]
    history = [known, age * known, age * ~known]
    cues = np.column_stack(
        [*history, cells.measurements, change, forecast.last_error, cells.spacing]
    )
    cues = np.column_stack([np.ones(len(times)), (cues - cues.mean(0)) / (cues.std(0) + TINY)])
    at_risk, divides = times < times.max(), np.isin(np.arange(len(times)), events.divisions[:, 0])
    penalty = _HAZARD_PENALTY * (np.arange(cues.shape[1]) > 0)
    weights = logistic_regression(cues[at_risk], divides[at_risk], penalty, offset=mean)
    return np.minimum(mean + cues @ weights, 0)
