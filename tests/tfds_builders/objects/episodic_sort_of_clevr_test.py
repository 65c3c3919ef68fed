import dataclasses

import numpy as np
import pytest
import tensorflow_datasets as tfds
from hypothesis import given
from hypothesis import strategies as st

from tfds_builders.episodic_sort_of_clevr import EpisodicSortOfClevr, world


def test_the_questions_of_a_scene_worked_by_hand():
    places = [(0, 0), (0.1, 0), (0.3, 0), (0.7, 0), (1, 0), (0, 0.95)]
    scene = np.column_stack([list(world.COLOURS.values()), [0, 1, 1, 0, 1, 1], places, [1] * 6])
    questions, kinds, answers = world.all_questions(scene)
    assert [[world.ANSWERS[a] for a in row] for row in answers.reshape(6, 3)] == [
        ["magenta", "green", "2"],
        ["cyan", "red", "4"],
        ["cyan", "green", "4"],
        ["cyan", "magenta", "2"],
        ["cyan", "yellow", "4"],
        ["magenta", "red", "4"],
    ]
    assert world.KINDS[kinds[4]] == "nearest"
    assert questions[4].tolist() == [0, 1, 0, 0, 0, 0, *(0, 1, 0), *(0, 1), 1]


@given(st.integers(0, 1000), st.integers(1, 3), st.integers(6, 12), st.integers(2, 6))
def test_glimpses_show_every_object_and_one_scene_at_a_time(seed, scenes, observations, visible):
    ids = world.sample_glimpses(np.random.default_rng(seed), scenes, observations, visible)
    assert set(ids.ravel()) == set(range(6 * scenes))
    assert all(len(set(row)) == visible and len(set(row // 6)) == 1 for row in ids)
    assert np.bincount(ids[:, 0] // 6).tolist() == [observations] * scenes


def test_too_few_observations_are_refused():
    with pytest.raises(ValueError, match="cannot show a scene"):
        world.sample_glimpses(np.random.default_rng(0), 2, 2, 2)


def test_the_configs_hold_the_same_episodes_with_and_without_noise(tmp_path):
    def load(config, split):
        small = dataclasses.replace(config, name=f"few_{config.name}", sizes=(5, 5, 5))
        builder = EpisodicSortOfClevr(data_dir=tmp_path, config=small)
        builder.download_and_prepare()
        return tfds.as_numpy(builder.as_dataset(split, batch_size=-1))

    clean, noisy = (load(config, "train") for config in EpisodicSortOfClevr.BUILDER_CONFIGS)
    assert clean["observations"].shape == (5, 200, 2, 8)
    truth = clean["objects"][np.arange(5)[:, None, None], clean["observed_ids"]]
    np.testing.assert_array_equal(clean["observations"], truth)
    largest = np.abs(noisy["observations"] - truth).max(axis=(0, 1, 2))
    np.testing.assert_allclose(largest, [0.1] * 6 + [0] * 2, atol=0.002)
    np.testing.assert_array_equal(clean["answers"], noisy["answers"])
    assert np.count_nonzero(np.diff(clean["observed_ids"][0, :, 0] // 6)) > 50
    np.testing.assert_array_equal(clean["questions"][0, :, -1], np.arange(36) >= 18)

    test = load(EpisodicSortOfClevr.BUILDER_CONFIGS[0], "test")
    assert not np.isin(test["objects"][..., 4], clean["objects"][..., 4]).any()
