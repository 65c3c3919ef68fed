"""The cue of an absence: how often a table's objects are born, hide, and come back."""

import numpy as np

from tf_alignnet.tracking.cues.motion import AGE_KNOTS, BASIS
from tf_alignnet.tracking.features.labels import Labels, links_of
from tf_alignnet.tracking.maths.backends import Array, backend

# What the network is told of a table. Each is zero if nothing is known.
FACTS = ("returns at this age", "births", "returns against births", "events", "fullness")


def census(times: np.ndarray) -> dict[str, np.ndarray]:
    """What the `times` [rows] of the real rows tell, before any track is known.

    That is the size of a full `crowd`, and the last of the `facts` [BASIS, FACTS]: how steadily
    the frames keep their number of rows. A slot's basis times the facts gives those for its age.
    """
    facts = np.zeros((len(BASIS), len(FACTS)), np.float32)
    counts = np.unique(times, return_counts=True)[1]
    facts[0, -1] = np.log((len(times) + 1) / (np.abs(counts - np.median(counts)).sum() + 1))
    return {"facts": facts, "crowd": np.array(np.quantile(counts, 0.9), np.float32)}


def with_tracks(facts: np.ndarray, times: np.ndarray, labels: Labels, longest: float) -> np.ndarray:
    """The `facts` of a `census`, with the others.

    They are logs of counts along the tracker's own tracks, so they repeat its mistakes. The network
    has learned how far to trust them.

    Args:
        facts: [BASIS, FACTS].
        times: [rows], in intervals. A pause of more than `longest` parts two recordings.
        labels: With an id for each row.
        longest: The greatest age at which a slot is matched.
    """
    facts, frames = facts.copy(), np.unique(times)
    if len(frames) < 2:
        return facts
    (sources, targets), sure = links_of(times, labels.ids).T, labels.confidence
    gaps, is_pause = times[targets] - times[sources], np.diff(frames) > longest
    firsts, lasts = frames[np.r_[True, is_pause]], frames[np.r_[is_pause, True]]
    births = np.delete(sure * ~np.isin(times, firsts), targets).sum()
    left = np.delete(lasts[np.searchsorted(lasts, times)] - times, sources)

    # Of the absences that reach each band of ages, how many end in it, and how many go on.
    bands = len(AGE_KNOTS) + 1
    back = np.bincount(np.searchsorted(AGE_KNOTS, gaps), sure[targets], bands)
    lasted = np.searchsorted(AGE_KNOTS, np.append(gaps, 2 * left[left > 0]))
    beyond = len(lasted) - np.bincount(lasted, minlength=bands).cumsum()
    odds = np.log((back + 1) / (beyond + 1))
    facts[:bands, 0] = np.diff(odds, prepend=0)

    returns = back[2:].sum()
    facts[0, 1:-1] = (
        np.log((len(times) + 1) / (births + 1)),
        np.log((returns + 1) / (births + 1)),
        np.log1p(births + returns),
    )
    return facts


def counted(facts: Array) -> tuple[Array, Array, Array]:
    """[1] each: one more than the rows, the births and the returns that are behind the `facts`."""
    xp = backend(facts)
    rarity, returning, events = xp.split(xp.exp(facts[0, 1:-1]), (1, 1, 1))
    births = (events + 1) / (returning + 1)
    return rarity * births, births, returning * births
