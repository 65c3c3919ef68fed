import numpy as np
import pytest
import tensorflow_datasets as tfds
from hypothesis import given
from hypothesis import strategies as st
from tensorflow_datasets.core.utils import gcs_utils

import tfds_builders
from tfds_builders.room import world


def load(name, folder):
    few = {"download_config": tfds.download.DownloadConfig(max_examples_per_split=20)}
    splits = tfds.load(name, data_dir=folder, batch_size=-1, download_and_prepare_kwargs=few)
    return tfds.as_numpy(splits)


def least_distance(room):
    distances = np.linalg.norm(room[:, None, 4:] - room[None, :, 4:], axis=2)
    return distances[np.triu_indices(len(room), 1)].min()


@given(st.integers(0, 10**6))
def test_a_spaced_room_keeps_its_distance_and_ranges(seed):
    room = world.sample_room(np.random.default_rng(seed), 8, 0.25)
    assert least_distance(room) >= 0.25 - 1e-6
    assert room.min() >= 0 and room.max() <= 1
    assert set(room[:, 3]) <= {0, 0.5, 1}


def test_too_many_objects_for_the_spacing_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        world.sample_room(np.random.default_rng(0), 40, 0.25)


def test_rooms_are_generated_offline_alike_each_time_and_apart_by_split(tmp_path, monkeypatch):
    for function in ("is_dataset_on_gcs", "gcs_dataset_info_files"):
        monkeypatch.setattr(gcs_utils, function, lambda *_: pytest.fail("asked the cloud"))
    splits = load("room", tmp_path / "a")
    rooms = np.concatenate([split["objects"] for split in splits.values()])
    assert rooms.shape == (60, 8, 6)
    assert len(np.unique(rooms[:, :, :3].reshape(-1, 3), axis=0)) == 60 * 8
    assert min(map(least_distance, rooms)) >= 0.25 - 1e-6
    again = load("room/spaced", tmp_path / "b")
    np.testing.assert_array_equal(again["test"]["objects"], splits["test"]["objects"])
    assert min(map(least_distance, load("room/crowded", tmp_path / "a")["test"]["objects"])) < 0.1


def test_this_version_always_holds_the_same_rooms():
    assert str(tfds_builders.Room.VERSION) == "1.0.0"
    room = world.sample_room(np.random.default_rng([0, 0]), 8, 0.25)
    np.testing.assert_allclose(
        room[0], [0.636962, 0.269787, 0.040974, 0.0, 0.9501, 0.650459], atol=1e-6
    )


def test_a_walk_sees_exactly_what_is_within_45_degrees_of_its_heading(tmp_path):
    walks = load("room/walks", tmp_path)["train"]
    offsets = walks["objects"][:, None, :, 4:] - walks["poses"][:, :, None, :2]
    bearings = np.arctan2(offsets[..., 1], offsets[..., 0]) - walks["poses"][..., 2:]
    shown = (walks["seen_ids"][..., None] == np.arange(8)).any(axis=2)
    np.testing.assert_array_equal(shown, np.cos(bearings) > np.cos(np.pi / 4))
    walk, step, slot = np.nonzero(walks["seen_mask"])
    truth = walks["objects"][walk, walks["seen_ids"][walk, step, slot]]
    np.testing.assert_array_equal(walks["seen"][walk, step, slot], truth)
    assert 1 < shown.sum(axis=2).mean() < 4
    assert shown.any(axis=1).mean() > 0.9
