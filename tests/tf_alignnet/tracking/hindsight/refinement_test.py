import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking
from tf_alignnet.tracking.cues.catalogue import Cues
from tf_alignnet.tracking.cues.clutter import without_false_tracks
from tf_alignnet.tracking.features.labels import Labels, links_of, renumbered
from tf_alignnet.tracking.hindsight.refinement.joining import Terms, rejoin
from tf_alignnet.tracking.hindsight.refinement.network import TrackletAligner, cut
from tf_alignnet.tracking.hindsight.refinement.tracklets import USUAL_MEAN, Tracklets
from tf_alignnet.tracking.hindsight.refinement.weak_rows import with_weak_rows
from tf_alignnet.tracking.hindsight.rows import Rows


def scene(objects=6, frames=200, seed=0):
    table = tracking.example_table(objects=objects, frames=frames, seed=seed)
    place, size = table[["x", "y"]].to_numpy(), np.log(table[["w", "h"]].to_numpy())
    return Rows(table["frame"].to_numpy(), place, size, place[:, :0]), table["true_id"].to_numpy()


def rejoined(rows, forwards, backwards=None, *, longest=300, closed=False):
    passes = [forwards, forwards if backwards is None else backwards]
    passes = [Labels(ids, np.ones(len(ids))) for ids in passes]
    terms = Terms(np.not_equal, Cues(None, {}), rows.features, longest, closed, 0.0 * rows.times)
    return rejoin(rows, *passes, terms, 0, np.random.default_rng(0))


def broken_at_gaps(rows, truth):
    sources, targets = links_of(rows.times, truth).T
    ids = truth.copy()
    for row in targets[rows.times[targets] - rows.times[sources] > 1]:
        ids[(truth == truth[row]) & (rows.times >= rows.times[row])] = ids.max() + 1
    return ids


def test_a_swap_is_undone_and_broken_tracks_are_joined():
    rows, truth = scene()
    backwards = broken_at_gaps(rows, truth)
    assert len(set(backwards)) > len(set(truth))
    late = rows.times > 150
    forwards = np.where(late, np.roll(np.arange(backwards.max() + 1), 1)[backwards], backwards)
    found = rejoined(rows, forwards, backwards)
    np.testing.assert_array_equal(found.ids, renumbered(rows.times, truth))


def test_no_gap_longer_than_the_limit_is_joined_and_none_that_was_is_cut():
    rows, truth = scene()
    sources, targets = links_of(
        rows.times, rejoined(rows, broken_at_gaps(rows, truth), longest=4).ids
    ).T
    assert np.max(rows.times[targets] - rows.times[sources]) <= 4
    np.testing.assert_array_equal(
        rejoined(rows, truth, longest=4).ids, renumbered(rows.times, truth)
    )


def test_only_a_closed_population_takes_a_stranger_for_one_who_left():
    rows, truth = scene()
    stranger = (truth == 0) & (rows.times > 100)
    rows = rows._replace(
        size=rows.size + stranger[:, None], position=rows.position + 200 * stranger[:, None]
    )
    ids = np.where(stranger, 6, truth)
    assert [rejoined(rows, ids, closed=closed).ids.max() + 1 for closed in (False, True)] == [7, 6]


@settings(max_examples=15, deadline=None)
@given(st.integers(1, 5), st.integers(1, 70), st.integers(1, 300), st.integers(0, 1000))
def test_whatever_the_passes_say_no_track_has_two_rows_in_a_frame(objects, frames, longest, seed):
    rows, truth = scene(objects, frames, seed)
    rng = np.random.default_rng(seed)
    passes = [(truth + rows.times // period) % objects for period in rng.integers(5, 50, 2)]
    passes[1][rng.random(len(truth)) < 0.1] = -1
    ids, confidence = rejoined(rows, *passes, longest=longest)
    assert (ids >= 0).all()
    assert len(np.unique(np.c_[rows.times, ids], axis=0)) == len(ids)
    assert ((confidence >= 0) & (confidence <= 1)).all()


def test_a_tracklets_end_is_described_by_its_last_row_and_by_longer_means():
    covered = np.repeat([0.0, 1.0], 4)
    rows = Rows(np.arange(8), np.zeros((8, 2)), 1 + covered[:, None], np.zeros((8, 0)))
    tail = Tracklets(rows, np.zeros(8, int), covered).tails()
    assert tail.size[0, 0, [0, USUAL_MEAN]] == pytest.approx([2, 1.5])
    assert tail.cover[0, 0, [0, USUAL_MEAN]] == pytest.approx([1, 0.5])


def test_weak_rows_join_a_track_at_its_ends_and_in_a_gap_only_if_both_passes_agree():
    def labels(text):
        ids = np.array([-1 if letter == "." else int(letter) for letter in text])
        return Labels(ids, np.ones(len(ids)))

    passes = labels("..33333333"), labels(".5555.555.")
    for is_real, expected in ((False, ".0000.0000"), (True, ".000000000")):
        found = with_weak_rows(np.arange(10), labels("..00...00."), *passes, np.full(10, is_real))
        np.testing.assert_array_equal(found.ids, labels(expected).ids)


def test_a_brief_track_and_a_faint_one_are_false():
    ids, times = np.repeat([0, 1, 2], [2, 6, 4]), np.r_[0:2, 0:6, 0:4]
    realness = np.where(ids == 1, 0.3, 0.9)
    found = without_false_tracks(times, Labels(ids, np.ones(12)), realness)
    assert found.ids.tolist() == [-1] * 8 + [2] * 4


def test_the_network_tells_true_heads_from_neighbours_better_than_its_prior():
    """Objects in a crowd hop any way by one length, which no one-peaked density describes."""
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, (120, 12))
    hops = 5 * np.stack([np.cos(angles), np.sin(angles)], axis=2)
    table = scenes.table(rng.uniform(0, 20, (12, 2)) + hops.cumsum(axis=0))
    place = table[["x", "y"]].to_numpy()
    rows = Rows(table["frame"].to_numpy(), place, place[:, :0], place[:, :0])
    tracks = Tracklets(rows, table["true_id"].to_numpy())
    cuts = cut(tracks, 1, rng)
    taught, asked = (cuts[tracks.times[cuts[:, 0]] % 2 == side] for side in (0, 1))
    tails = np.unique(asked[:, 0]).repeat(12)
    heads = np.tile(tracks.firsts, len(tails) // 12) + tracks.times[tails] + 1

    def share_right(steps):
        aligner = TrackletAligner(rows, tracks, taught, np.ones(1, int), steps=steps, rng=rng)
        scores = aligner.scores(tracks.ends(tails, tails), tracks.ends(heads, heads))
        return np.mean(scores.reshape(-1, 12).argmax(axis=1) == tracks.track[tails[::12]])

    assert share_right(60) > share_right(0) + 0.1
