"""Finds divisions by hard EM: fit the likelihoods to the events, then choose the best events."""

import itertools

import numpy as np
import pandas as pd
from scipy.special import expit

from tf_alignnet.tracking.features.labels import Labels, gaps_of, links_of
from tf_alignnet.tracking.hindsight.divisions.cells import NEIGHBOURS, Cells, Events
from tf_alignnet.tracking.hindsight.divisions.likelihoods import Likelihoods
from tf_alignnet.tracking.hindsight.rows import Rows, Rule
from tf_alignnet.tracking.maths.matching import best_events, event_log_odds, first_come
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame

_ROUNDS = 5
# An event that is this many nats worse than a move that it excludes is not considered.
_HOPELESS = 10.0
# Objects that appear side by side look like divisions, and those that vanish so like divisions
# in reverse. Cells seldom merge, so real divisions are at least this many times as common.
_MORE_THAN_MERGERS = 3


def find_divisions(rows: Rows, labels: Labels, allows: Rule) -> tuple[Labels, np.ndarray] | None:
    """New labels, and each row's parent track or -1; or None if nothing divides.

    It starts from `labels` for all rows. Links between successive frames are chosen anew, and those
    over gaps may be kept.
    """
    links = links_of(rows.times, labels.ids)
    found, confidence = _explain(rows, links, allows)
    events = _without_partings(found, links, rows)
    divisions, returns = len(events.divisions), np.sum(gaps_of(rows.times, events.moves) > 1)
    if 0 < divisions < events.births(rows.times).sum() + returns:
        reversed_rows = rows._replace(times=rows.times.max() - rows.times)
        mergers = len(_explain(reversed_rows, links[:, ::-1], allows)[0].divisions)
        divisions *= divisions >= _MORE_THAN_MERGERS * (mergers - len(found.divisions) + divisions)
    if not divisions:
        return None
    ids, parents = events.lineage(rows.times)
    return Labels(ids, confidence), parents


def _without_partings(events: Events, links: np.ndarray, rows: Rows) -> Events:
    """The events with moves in place of each division that only undoes a merger.

    There, the tracker's `links` [links, 2] take a daughter for a cell that was lost. It was then
    as near the mother as a daughter is, and the mother's next row lay between the two.
    """
    times, divisions, tracks = rows.times, events.divisions, events.lineage(rows.times)[0]
    earlier = np.full(len(times), -1)
    earlier[links[:, 1]] = links[:, 0]
    mothers, back, stayed = np.vstack([divisions, divisions[:, [0, 2, 1]]]).T
    lost, places = earlier[back], pd.MultiIndex.from_arrays([tracks, times])
    merged = places.get_indexer(pd.MultiIndex.from_arrays([tracks[mothers], times[lost] + 1]))
    partner = earlier[merged]

    def apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.linalg.norm(rows.position[first] - rows.position[second], axis=1)

    parted = (np.min([lost, merged, partner], axis=0) >= 0) & (times[partner] == times[lost])
    parted &= (apart(lost, partner) < 2 * apart(back, stayed)) & (partner != lost)
    parted &= apart(merged, lost) < 3 * apart(merged, partner)
    parted &= apart(merged, lost) < apart(partner, lost)
    ends = [partner, lost, mothers], [merged, back, stayed]
    moves = np.c_[tuple(np.array(side)[:, parted].ravel() for side in ends)]
    sources, targets = moves.T
    is_taken = np.isin(divisions[:, 0], sources) | np.isin(divisions[:, 1:], targets).any(axis=1)
    moves = np.vstack([moves, events.moves])
    return Events(moves[first_come(moves + len(times) * np.arange(2))], divisions[~is_taken])


def _explain(rows: Rows, links: np.ndarray, allows: Rule) -> tuple[Events, np.ndarray]:
    direct = gaps_of(rows.times, links) == 1
    best = Events(links, np.zeros((0, 3), int)), np.ones(len(rows.times))
    if not direct.any():
        return best
    cells = Cells.of(rows, links[direct])
    for done in range(_ROUNDS):
        found = _choose(Likelihoods(cells, best[0], first=not done), links[~direct], allows)
        if not (gaps_of(rows.times, found[0].moves) == 1).any():
            break
        best = found
    return best


def _choose(
    likelihoods: Likelihoods, returns: np.ndarray, allows: Rule
) -> tuple[Events, np.ndarray]:
    """The likeliest events among each row's candidates and the links over gaps, `returns`.

    With them comes the probability [rows] of the event that leads to each row, or of none.
    """
    count = len(likelihoods.cells.times)
    moves, divisions = _offers(likelihoods, allows)
    moves = np.vstack([moves, returns])
    gains = np.append(likelihoods.move_gains(moves), likelihoods.division_gains(divisions))
    # A row is left once and reached once. The second is numbered after all rows' first.
    needs = np.vstack([np.column_stack([moves, np.full(len(moves), -1)]), divisions])
    needs[:, 1:] += count * (needs[:, 1:] >= 0)
    best_move = np.zeros(2 * count + 1)
    np.maximum.at(best_move, needs[: len(moves), :2], gains[: len(moves), None])
    considered = gains >= best_move[needs].max(axis=1) - _HOPELESS
    needs, gains = needs[considered], gains[considered]
    chosen = best_events(needs, gains)
    picked = needs[chosen] - [0, count, count]
    events = Events(picked[picked[:, 2] < 0, :2], picked[picked[:, 2] >= 0])
    return events, _arrival_chances(needs, gains, chosen, count)


def _offers(likelihoods: Likelihoods, allows: Rule) -> tuple[np.ndarray, np.ndarray]:
    """The moves [n, 2] and the divisions [n, 3] to the rows nearest each forecast."""
    cells, rows = likelihoods.cells, np.arange(len(likelihoods.cells.times))
    candidates, _ = nearest_in_frame(
        cells.times, cells.places, cells.times + 1, likelihoods.forecast.places, NEIGHBOURS
    )
    columns = [np.where(allows(rows, column), column, -1) for column in candidates.T]
    moves, divisions = (
        np.vstack([np.column_stack([rows, *ends]) for ends in itertools.combinations(columns, n)])
        for n in (1, 2)
    )
    return moves[(moves >= 0).all(axis=1)], divisions[(divisions >= 0).all(axis=1)]


def _arrival_chances(
    needs: np.ndarray, gains: np.ndarray, chosen: np.ndarray, count: int
) -> np.ndarray:
    """[rows]: the probability of the `chosen` event that leads to each row, or of none doing so."""
    # A move has no second daughter, so it gets one that nothing else needs.
    ends = np.where(needs >= 0, needs, 2 * count + np.arange(len(needs))[:, None])
    total = 2 * count + len(needs)
    chances = expit(event_log_odds(ends[:, 0], list(ends[:, 1:].T), gains, total))
    arrivals = np.ones(total)
    np.subtract.at(arrivals, ends[:, 1:], chances[:, None])
    arrivals[ends[chosen, 1:]] = chances[chosen, None]
    return arrivals[count : 2 * count].clip(0, 1)
