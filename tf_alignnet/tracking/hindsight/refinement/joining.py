"""Cuts tracks where the two passes are unsure or disagree, and joins the tracklets again."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.cues.appearance import ANYWHERE
from tf_alignnet.tracking.cues.catalogue import Cues
from tf_alignnet.tracking.features.labels import Labels, gaps_of, ids_of, links_of
from tf_alignnet.tracking.hindsight.refinement.absences import Absences
from tf_alignnet.tracking.hindsight.refinement.evidence import BANDS, FEWEST_EXAMPLES
from tf_alignnet.tracking.hindsight.refinement.network import TrackletAligner, cut
from tf_alignnet.tracking.hindsight.refinement.tracklets import Ends, Tracklets
from tf_alignnet.tracking.hindsight.rows import Rows, Rule
from tf_alignnet.tracking.maths.matching import GREATEST_GAIN, best_events, event_log_odds
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame
from tf_alignnet.tracking.step.candidates import CANDIDATES

# A link that both passes made is trusted if it is so sure. Between successive frames it stands.
_SURE = 0.9
# Once all is joined, the tracks are cut again every so many frames and joined anew, as the longer
# tracklets tell more. That is done so many times, each at other frames.
_STRETCH, _REVISIONS = 32, 4
# A link that an online pass made gains up to so many nats, by its confidence there.
_VOTE = 3.0
# The gains count much of the evidence twice, so a confidence takes this share of them.
_TEMPER = 0.45
# Features give way to so many principal axes.
_MOST_FEATURES = 16
# Pairs are scored this many at a time, which keeps the memory flat.
_PAIRS_A_PART = 20_000


class Terms(NamedTuple):
    """What is known of links apart from the rows' motion.

    Attributes:
        allows: Which links may be made.
        cues: The step's.
        descriptors: [rows, width]: what those make of each row.
        longest: The longest gap that is cut or joined.
        closed: Whether the population is.
        cover: [rows]: how poorly each is seen, from 0 to 1.
    """

    allows: Rule
    cues: Cues
    descriptors: np.ndarray
    longest: int
    closed: bool
    cover: np.ndarray


def rejoin(
    rows: Rows,
    forwards: Labels,
    backwards: Labels,
    terms: Terms,
    steps: int,
    rng: np.random.Generator,
) -> Labels:
    """New tracks for rows that all have an id. With too few links to learn from, `forwards`.

    Args:
        rows: All rows, with the features in units of their noise.
        forwards: From the online tracker.
        backwards: From the same, given the frames in reverse.
        terms: What else is known.
        steps: The tracker's, which set the length of the tracklet aligner's training.
        rng: Seeds the training.
    """
    times = rows.times
    links, teaching = _standing_and_teaching(times, forwards, backwards, terms.longest)
    if len(teaching) < FEWEST_EXAMPLES:
        return forwards
    position = rows.position - camera.path(times, rows.position, forwards.ids)[times]
    rows = rows._replace(position=position, features=_main_axes(rows.features))
    trusted = Tracklets(rows, ids_of(times, teaching), terms.cover)
    if len(cuts := cut(trusted, terms.longest, rng)) < FEWEST_EXAMPLES:
        return forwards
    # Tracklets grow as they are joined.
    lengths = np.bincount(ids_of(times, links))
    aligner = TrackletAligner(
        rows, trusted, cuts, np.append(lengths, 3 * lengths), steps=steps, rng=rng
    )
    judge = _Judge(aligner, times, (forwards, backwards), terms)
    confidence, stands = forwards.confidence.copy(), np.isin(np.arange(len(times)), links[:, 0])

    def completed(links: np.ndarray) -> np.ndarray:
        """With the best links between their tracklets, whose confidences it sets."""
        tracklets = Tracklets(rows, ids_of(times, links), terms.cover)
        offered, gains = judge.offers(tracklets)
        sources, targets = offered.T
        chances = expit(event_log_odds(sources, [targets], _TEMPER * gains, len(times)))
        # In a closed population nothing comes or goes, so a link is made unless it is hopeless.
        gains += 2 * GREATEST_GAIN * terms.closed
        chosen = best_events(np.column_stack([sources, len(times) + targets]), gains)
        confidence[tracklets.order[tracklets.firsts]] = 1
        np.subtract.at(confidence, targets, chances)
        confidence[targets[chosen]] = chances[chosen]
        return np.vstack([links, offered[chosen]])

    links = completed(links)
    for offset in range(0, _STRETCH, _STRETCH // _REVISIONS):
        before, after = (times[links].T + offset) // _STRETCH
        links = completed(links[(before == after) | stands[links[:, 0]]])
    # A birth that was doubtful online stays so.
    linked = np.append(links[:, 1], links_of(times, forwards.ids)[:, 1])
    most = np.where(np.isin(np.arange(len(times)), linked), 1, forwards.confidence)
    return Labels(ids_of(times, links), confidence.clip(0, most))


def _standing_and_teaching(
    times: np.ndarray, forwards: Labels, backwards: Labels, longest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Of the online links, those that are not cut, and those that the aligner learns from."""
    links = links_of(times, forwards.ids)
    sure, gaps = forwards.confidence[links[:, 1]], gaps_of(times, links)
    agreed = backwards.ids[links[:, 0]] == backwards.ids[links[:, 1]]
    stands = (agreed & (gaps == 1) & (sure > _SURE)) | (gaps > longest)
    teaches = agreed & (gaps <= longest) & ((gaps == 1) | (sure > _SURE))
    return links[stands], links[teaches]


class _Judge:
    """Weighs links between tracklets: by the `aligner`, the gap, the two `passes` and the cues."""

    def __init__(
        self,
        aligner: TrackletAligner,
        times: np.ndarray,
        passes: tuple[Labels, Labels],
        terms: Terms,
    ) -> None:
        self._aligner, self._terms = aligner, terms
        self._absences = Absences(times, passes[0].ids, terms.longest)
        self._nexts = np.full((len(passes), len(times)), -1)
        self._votes = np.zeros(self._nexts.shape)
        for way, labels in enumerate(passes):
            links = links_of(times, labels.ids)
            # A link's confidence is on the row that its pass met second.
            sure = labels.confidence[links[:, 1 - way]]
            self._nexts[way, links[:, 0]] = links[:, 1]
            self._votes[way, links[:, 0]] = _VOTE * sure**2

    def offers(self, tracklets: Tracklets) -> tuple[np.ndarray, np.ndarray]:
        """Links [links, 2] from one tracklet's last row to another's first, and their gains."""
        terms, tails, heads = self._terms, tracklets.tails(), tracklets.heads()
        pairs = _candidates(tails, heads, self._nexts, terms.longest)
        pairs = pairs[terms.allows(tails.rows[pairs[:, 0]], heads.rows[pairs[:, 1]])]
        sources, targets = tails.rows[pairs[:, 0]], heads.rows[pairs[:, 1]]
        gains = self._absences.log_odds(sources, targets)
        gains += (self._votes[:, sources] * (self._nexts[:, sources] == targets)).sum(axis=0)
        before, after = (
            tracklets.means(terms.descriptors, x) for x in (tracklets.lasts, tracklets.firsts)
        )
        for start in range(0, len(pairs), _PAIRS_A_PART):
            part = slice(start, start + _PAIRS_A_PART)
            tail, head = pairs[part].T
            gains[part] += self._aligner.scores(tails.take(tail), heads.take(head))
            looks = terms.cues.log_ratio(before[tail], after[head])[:, 0]
            gains[part] = (
                np.maximum(gains[part], -ANYWHERE) + looks if terms.cues.width else gains[part]
            )
        return np.column_stack([sources, targets]), gains


def _candidates(tails: Ends, heads: Ends, nexts: np.ndarray, longest: int) -> np.ndarray:
    """int [pairs, 2]: each tail with the nearest heads at every scale of gap, and its `nexts`."""
    at_rows = np.full(nexts.shape[1] + 1, -1)
    at_rows[heads.rows] = np.arange(len(heads.rows))
    offered = [at_rows[nexts[:, tails.rows]].T]
    for first, last in zip([1, *BANDS + 1], BANDS, strict=False):
        # Frames are pooled in spans as long as the band, which then reaches into two of them.
        span, places = last - first + 1, tails.forecast(first)
        for gap in {first, last} if first <= longest else ():
            at = (tails.times + gap) // span
            near, _ = nearest_in_frame(heads.times // span, heads.place, at, places, CANDIDATES)
            offered.append(near)
    found = np.sort(np.hstack(offered), axis=1)
    gaps = heads.times[found] - tails.times[:, None]
    fits = (np.diff(found, axis=1, prepend=-1) > 0) & (gaps > 0) & (gaps <= longest)
    return np.column_stack([np.nonzero(fits)[0], found[fits]])


def _main_axes(features: np.ndarray) -> np.ndarray:
    """The directions in which objects differ most."""
    if features.shape[1] <= _MOST_FEATURES:
        return features
    return features @ np.linalg.eigh(np.cov(features.T))[1][:, -_MOST_FEATURES:]
