import numpy as np
import pytest
import tensorflow_datasets as tfds
from hypothesis import given
from hypothesis import strategies as st

import tfds_builders  # noqa: F401
from tfds_builders.slot_videos import world


@pytest.fixture(scope="module")
def configs(tmp_path_factory):
    few = {"download_config": tfds.download.DownloadConfig(max_examples_per_split=40)}
    options = {"data_dir": tmp_path_factory.mktemp("data"), "download_and_prepare_kwargs": few}
    return {
        name: tfds.as_numpy(tfds.load(f"slot_videos/{name}", batch_size=-1, **options))
        for name in ("plain", "noisy")
    }


@given(st.integers(0, 10**6))
def test_an_object_keeps_its_looks_and_moves_in_small_steps(seed):
    factors, ids = world.sample_video(np.random.default_rng(seed))
    for number in np.unique(ids[ids >= 0]):
        sightings, times = factors[ids == number], np.nonzero(ids == number)[0]
        assert np.ptp(sightings[:, :7], axis=0).max() == 0
        steps = np.linalg.norm(np.diff(sightings[:, 7:9], axis=0), axis=1)
        assert np.all(steps <= 0.15 * np.diff(times))


def test_videos_have_late_arrivals_absences_and_duplicates(configs):
    test = configs["plain"]["test"]
    assert np.array_equal(np.isnan(test["slots"]).all(axis=3), test["ids"] < 0)
    assert np.array_equal(test["mask"], test["ids"] >= 0)
    counts = (test["ids"][..., None] == np.arange(world.SLOTS)).sum(axis=2)
    lives = ["".join(map(str, life)) for video in counts for life in video.T if life.any()]
    assert 0.2 < np.mean([life.startswith("0") for life in lives]) < 0.5
    assert 0.2 < np.mean(["00000" in life.strip("0") for life in lives]) < 0.5
    assert 0.02 < np.mean(["2" in life for life in lives]) < 0.3


def test_the_noisy_config_adds_noise_along_four_directions_to_the_same_videos(configs):
    plain, noisy = (configs[name]["train"] for name in ("plain", "noisy"))
    noise = (noisy["slots"] - plain["slots"])[plain["mask"]]
    assert np.linalg.matrix_rank(noise, tol=1e-2) == 4
    assert noise.std() == pytest.approx(0.5, abs=0.1)


def test_no_video_is_in_two_splits(configs):
    starts = [np.nansum(split["slots"][:, 0], axis=(1, 2)) for split in configs["plain"].values()]
    assert len(np.unique(starts)) == 120
