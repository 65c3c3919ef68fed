import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tf_alignnet import tracking
from tf_alignnet.tracking.cues.clutter import Verdict
from tf_alignnet.tracking.features.labels import Labels, links_of, renumbered
from tf_alignnet.tracking.hindsight.refinement import refined
from tf_alignnet.tracking.hindsight.tracklets import Passes
from tf_alignnet.tracking.hindsight.weak_rows import with_weak_rows
from tf_alignnet.tracking.prior.scenes import scene
from tf_alignnet.tracking.step.shipped import Prior, shipped

TABLE = tracking.example_table(objects=6, frames=200)
TIMES, TRUTH = TABLE["frame"].to_numpy(float), TABLE["true_id"].to_numpy()


@pytest.fixture(scope="module")
def step():
    return tracking.Tracker().fit(TABLE)._step


def rejoined(step, forwards, backwards=None, *, table=TABLE):
    labels = [forwards, forwards if backwards is None else backwards]
    labels = [Labels(ids, np.full(len(ids), 0.999)) for ids in labels]
    seen, ones = step.read(table[list("xywh")].to_numpy()), np.ones((len(table), 1), np.float32)
    passes = Passes(table["frame"].to_numpy(float), seen, Verdict(ones, 0 * ones), *labels)
    return refined(step, passes, lambda graph, _: shipped().joiner(graph))


def broken_at_gaps():
    (sources, targets), ids = links_of(TIMES, TRUTH).T, TRUTH.copy()
    for row in targets[TIMES[targets] - TIMES[sources] > 1]:
        ids[(TRUTH[row] == TRUTH) & (TIMES[row] <= TIMES)] = ids.max() + 1
    return ids


def test_a_swap_is_undone_and_broken_tracks_are_joined(step):
    backwards = broken_at_gaps()
    assert len(set(backwards)) > len(set(TRUTH))
    forwards = np.where(
        TIMES > 150, np.roll(np.arange(backwards.max() + 1), 1)[backwards], backwards
    )
    np.testing.assert_array_equal(rejoined(step, forwards, backwards).ids, renumbered(TIMES, TRUTH))


def test_no_gap_longer_than_the_limit_is_joined(step):
    sources, targets = links_of(TIMES, rejoined(step.limited(3), broken_at_gaps()).ids).T
    assert np.max(TIMES[targets] - TIMES[sources]) <= 4


def test_only_a_closed_population_takes_a_stranger_for_one_who_left(step):
    """The step is told nothing of lifetimes, as in its own table nobody is ever new."""
    step = step.changed({"lifetimes/facts": 0 * step.weights["lifetimes/facts"]})
    table = TABLE[(TRUTH > 0) | (np.abs(TIMES - 100) > 20)].copy()
    stranger = (table["true_id"] == 0) & (table["frame"] > 100)
    table.loc[stranger, list("xywh")] += [300, 300, 100, 100]
    steps, ids = (step, step.changed(max_objects=6)), np.where(stranger, 6, table["true_id"])
    assert [rejoined(each, ids, table=table).ids.max() + 1 for each in steps] == [7, 6]


@settings(max_examples=10, deadline=None)
@given(st.integers(1, 5), st.integers(1, 70), st.integers(0, 300), st.integers(0, 1000))
def test_whatever_the_passes_say_no_track_has_two_rows_in_a_frame(step, objects, frames, age, seed):
    table, rng = (
        tracking.example_table(objects=objects, frames=frames, seed=seed),
        np.random.default_rng(seed),
    )
    times, truth = table["frame"].to_numpy(), table["true_id"].to_numpy()
    passes = [(truth + times // period) % objects for period in rng.integers(5, 50, 2)]
    passes[1][rng.random(len(truth)) < 0.1] = -1
    ids, confidence = rejoined(step.limited(age), *passes, table=table)
    assert (ids >= 0).all()
    assert len(np.unique(np.c_[times, ids], axis=0)) == len(ids)
    assert ((confidence >= 0) & (confidence <= 1)).all()


def test_weak_rows_join_a_track_at_its_ends_and_in_a_gap_only_if_both_passes_agree():
    def labels(text):
        ids = np.array([-1 if letter == "." else int(letter) for letter in text])
        return Labels(ids, np.ones(len(ids)))

    passes = labels("..33333333"), labels(".5555.555.")
    found = with_weak_rows(np.arange(10), labels("..00...00."), *passes)
    np.testing.assert_array_equal(found.ids, labels(".0000.0000").ids)


def test_the_network_joins_unseen_scenes_better_than_its_prior_logits(monkeypatch):
    fitted = [(tracking.Tracker().fit(s.detections), s) for s in map(scene, range(10_001, 10_004))]

    def errors():
        found = [(t.track(s.detections, refine=True).ids, s) for t, s in fitted]
        return sum(
            sum(tracking.count_errors(s.detections.frames, s.objects[:, 0], ids))
            for ids, s in found
        )

    learned = errors()
    monkeypatch.setattr(Prior, "joiner", property(lambda _: lambda graph: graph.prior))
    assert learned < 0.9 * errors()
