"""Checks the learned tracks against the plainest explanation: each row's nearest neighbour."""

import numpy as np
from scipy.special import xlogy

from tf_alignnet.tracking.features.labels import Labels, ids_of, links_of
from tf_alignnet.tracking.maths.densities import FEWEST_LINKS, StudentT, robust_regression
from tf_alignnet.tracking.training.links import nearest_links


def likelier(ranks: np.ndarray, places: np.ndarray, labels: Labels) -> Labels | None:
    """The tracks of nearest neighbours, if they explain the rows better by a nat a row.

    A link that the two explanations do not share gets a confidence of at most one half.

    Args:
        ranks: int [rows]: the rank of each row's frame, ascending from zero.
        places: [rows, axes], in units of a usual step.
        labels: The learned tracks, with an id for each row.
    """
    learned = links_of(ranks, labels.ids)
    learned = learned[np.diff(ranks[learned])[:, 0] == 1]
    if (
        min(len(ranks), places.size) < FEWEST_LINKS
        or len(plain := nearest_links(places, ranks, 0)) < FEWEST_LINKS
    ):
        return None
    if _nats(places, plain) > _nats(places, learned) - len(ranks):
        return None
    previous = np.full((2, len(ranks)), -1)
    for before, links in zip(previous, (learned, plain), strict=True):
        before[links[:, 1]] = links[:, 0]
    agreed = previous[0] == previous[1]
    return Labels(ids_of(ranks, plain), np.where(agreed, labels.confidence, 0.5))


def _nats(places: np.ndarray, links: np.ndarray) -> float:
    """The length of a code for all places: each linked row by its step, and any other by itself."""
    (sources, targets), rows = links.T, len(places)
    nats = -StudentT.fit(places).log_density(np.delete(places, targets, 0)).sum()
    nats -= sum(xlogy(count, count / rows) for count in (len(links), rows - len(links)))
    if len(links):
        steps = np.zeros_like(places)
        steps[targets] = places[targets] - places[sources]
        persistence = robust_regression(steps[sources].reshape(-1, 1), steps[targets].ravel())
        errors = steps[targets] - persistence * steps[sources]
        nats -= StudentT.fit(errors).log_density(errors).sum()
    return float(nats)
