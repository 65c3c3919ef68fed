"""How often objects hide, for how long, and how often they come or go for good."""

import numpy as np
from scipy.optimize import brentq

from tf_alignnet.tracking.features.labels import links_of


class Absences:
    """The prior log-odds of a link, counted from the online tracks.

    Args:
        times: int [rows]. A pause of more than `longest` frames is taken as between recordings.
        ids: int [rows]: the online tracks, with one for every row.
        longest: The longest gap that a link may have.
    """

    def __init__(self, times: np.ndarray, ids: np.ndarray, longest: int) -> None:
        sources, targets = links_of(times, ids).T
        gaps = times[targets] - times[sources]
        counts = np.bincount(gaps, minlength=longest + 1)[1 : longest + 1]
        hidden = _smoothed_absences(counts)
        # The share of absences that last longer than each number of frames.
        unseen = np.append(1, 1 - np.cumsum(hidden) / hidden.sum()).clip(0)

        frames = np.unique(times)
        pauses = np.flatnonzero(np.diff(frames) > longest)
        firsts, lasts = frames[np.append(0, pauses + 1)], frames[np.append(pauses, -1)]
        part = np.searchsorted(lasts, times)
        rates = np.append(max(counts[0], 1), hidden[1:]) * (lasts - firsts + 1).sum()
        self._of_gaps = np.log(rates / hidden.sum() ** 2)

        absences = np.sum(gaps > 1)
        self._deaths = _for_good(
            unseen[np.minimum(lasts[part] - times, longest)], sources, absences
        )
        self._births = _for_good(
            unseen[np.minimum(times - firsts[part], longest)], targets, absences
        )
        self._times = times

    def log_odds(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Of links between these rows, against a death at one and a birth at the other."""
        gaps = self._times[targets] - self._times[sources]
        return self._of_gaps[gaps - 1] - self._deaths[sources] - self._births[targets]


def _smoothed_absences(counts: np.ndarray) -> np.ndarray:
    """From how many links span 1, 2, ... frames, to how many absences of each length to expect."""
    lengths = np.arange(1, len(counts) + 1)
    # An absence stands for those from half its length to twice it, and one more is imagined.
    near = (np.abs(np.log2(lengths[:, None] / lengths)) <= 1)[1:, 1:] / lengths[1:, None]
    expected = 1 / lengths / np.log(len(counts) + 1)
    expected[1:] += near @ (counts[1:] / near.sum(axis=0))
    return expected


def _for_good(cut_short: np.ndarray, linked: np.ndarray, absences: int) -> np.ndarray:
    """[rows]: the log-odds that a track which breaks off at a row has no more rows.

    Args:
        cut_short: [rows]: the share of absences that would outlast the recording from there.
        linked: int [links]: the rows at which tracks do not end.
        absences: How many of those links span a gap.
    """
    loose = np.delete(cut_short, linked)

    def surplus(odds: float) -> float:
        gone = np.sum(odds / (odds + loose))
        return (gone + 0.5) / (len(loose) + absences - gone + 0.5) - odds

    most = 2 * (len(loose) + absences + 1)
    return np.log(brentq(surplus, 1 / most, most) + cut_short)
