import numpy as np
import pandas as pd
import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking
from tf_alignnet.tracking.cues import catalogue
from tf_alignnet.tracking.cues.cue import Cue, Evidence
from tf_alignnet.tracking.maths.backends import backend


def embedded(table, identities, width=256):
    """The cosine is about 0.7 within an identity, and 0.4 between two."""
    rng = np.random.default_rng(0)
    common, own, noise = (rng.normal(size=(n, width)) for n in (1, 200, len(table)))
    values = 0.63 * common + 0.55 * own[identities] + 0.55 * noise
    return table.join(pd.DataFrame(values).add_prefix("e"))


def swapped(objects):
    """Two objects trade places while they are hidden, and a stranger takes that of a third."""
    places, visible = scenes.walkers(20, objects), np.ones((20, objects), bool)
    places[12:, [0, objects - 1]] = places[12:, [objects - 1, 0]]
    visible[10:12, [0, 1, objects - 1]] = False
    table = scenes.table(places, visible)
    table.loc[(table["true_id"] == 1) & (table["frame"] > 10), "true_id"] = objects
    return table


@pytest.mark.parametrize("objects", [6, 120])
def test_an_embedding_brings_an_object_back_anywhere_and_refuses_a_stranger(untrained, objects):
    table = swapped(objects)
    table = embedded(table, table["true_id"])
    table.loc[table["frame"] == 5, "e0":] = np.nan
    assert scenes.scores(untrained.fit(table).track(table)).idf1 == 1
    assert "embedding    'e0', 'e1' and 254 more" in untrained.describe()
    assert "no limit" in untrained.describe()


def test_a_useless_embedding_changes_no_id(untrained, crowd):
    crowd = crowd[crowd["frame"] < 30]
    expected = untrained.fit(crowd).track(crowd)["track_id"]
    table = embedded(crowd, np.zeros(len(crowd), int))
    assert untrained.fit(table).track(table)["track_id"].equals(expected)
    assert "tells no objects apart" in " ".join(untrained.describe().split())


@pytest.mark.parametrize("labels", [[7, 3], ["cat", "dog"]])
def test_classes_do_not_mix_and_a_label_that_flickers_keeps_its_id(untrained, labels):
    table = swapped(6)
    kinds = table["true_id"].isin([0, 1, 2]).to_numpy()
    table["class"] = np.take(labels, kinds.astype(int))
    tracks = untrained.fit(table).track(table)
    assert tracks.groupby("track_id")["class"].nunique().max() == 1
    table.loc[(table["true_id"] == 2) & table["frame"].isin([4, 15]), "class"] = labels[0]
    assert len(scenes.ids_of(untrained.fit(table).track(table), 2)) == 1


def test_descriptors_are_served_and_stored(untrained, tmp_path):
    table = swapped(6)
    table = embedded(table, table["true_id"]).assign(species=table["true_id"] % 2)
    expected = untrained.fit(table).track(table)
    scenes.assert_served_alike(untrained, table[table["frame"].between(9, 12)])
    for _, rows in table[table["frame"] < 11].groupby("frame"):
        untrained.update(rows)
    untrained.save(tmp_path / "tracker")
    untrained.save_state(tmp_path / "state.npz")
    loaded = type(untrained).load(tmp_path / "tracker")
    loaded.load_state(tmp_path / "state.npz")
    later = [loaded.update(rows) for _, rows in table[table["frame"] >= 11].groupby("frame")]
    pd.testing.assert_frame_equal(pd.concat(later), expected[expected["frame"] >= 11])


@pytest.mark.parametrize("noisy_columns", [1e-2, 1e2], ids=["weighted down", "in larger units"])
def test_a_narrow_embedding_keeps_its_weighting_unless_equal_weights_do_better(noisy_columns):
    table, rng = swapped(6), np.random.default_rng(0)
    telling = np.eye(8)[table["true_id"]].repeat(2, axis=1) + rng.normal(0, 0.02, (len(table), 16))
    noise = noisy_columns * rng.normal(size=(len(table), 60 if noisy_columns < 1 else 1))
    table = table.join(pd.DataFrame(np.hstack([telling, noise])).add_prefix("look"))
    tracker = tracking.Tracker(embedding="look", steps=0).fit(table)
    assert scenes.scores(tracker.track(table)).idf1 == 1
    divisors = tracker._step.weights["embedding/moments"][1]
    assert (np.ptp(divisors) == 0) == (noisy_columns < 1)


def test_hindsight_keeps_what_only_the_embedding_shows(untrained):
    table = swapped(6)
    table = embedded(table, table["true_id"])
    assert scenes.scores(untrained.fit(table).track(table, refine=True)).idf1 == 1


def test_a_new_cue_needs_only_its_class_and_its_name(untrained, monkeypatch):
    class Tag(Cue):
        """Two rows whose tags differ are never one object."""

        width = 1

        @staticmethod
        def reads(columns):
            return tuple(name for name in columns.features if name == "tag")

        @staticmethod
        def measure(values, sample):
            return Evidence({"cost": np.float32(1e4)})

        def encode(self, values):
            return backend(values).cast(values, np.float32)

        def log_ratio(self, remembered, found):
            return -self.weights["cost"] * backend(found).abs(remembered - found)[:, 0]

    table = scenes.table(scenes.walkers(30, 3))
    table["tag"] = 0.5 * ((table["true_id"] == 0) & (table["frame"] >= 20))
    assert len(scenes.ids_of(untrained.fit(table).track(table), 0)) == 1
    monkeypatch.setitem(catalogue.CUES, "tag", Tag)
    assert len(scenes.ids_of(untrained.fit(table).track(table, refine=True), 0)) == 2
    scenes.assert_served_alike(untrained, table[table["frame"].between(19, 20)])
