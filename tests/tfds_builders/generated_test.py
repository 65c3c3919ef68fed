"""What all generated datasets do with their settings."""

import dataclasses
import pickle

import numpy as np
import pytest
import tensorflow_datasets as tfds

from tfds_builders import EpisodicSortOfClevr, GqaStyle, Room, RoomQa, SlotVideos
from tfds_builders.episodic_sort_of_clevr import EpisodeConfig


def prepared(builder, folder, **arguments):
    made = builder(data_dir=folder, **arguments)
    made.download_and_prepare()
    return made


@pytest.mark.parametrize("name", ["clean", "mine"])
def test_an_old_name_with_new_settings_gives_new_data(tmp_path, name):
    def episodes(**settings):
        config = EpisodeConfig(name=name, **settings)
        return prepared(EpisodicSortOfClevr, tmp_path, config=config, train_size=1)

    first, noisy, again = episodes(), episodes(noise=0.2), episodes()
    seen, noisier = (x.arrays("train")["observations"] for x in (first, noisy))
    assert 0.19 < np.abs(noisier - seen).max() <= 0.2
    assert again.data_dir == first.data_dir
    assert pickle.loads(pickle.dumps(noisy)).data_dir == noisy.data_dir


def test_a_copy_of_a_built_in_config_keeps_its_folder(tmp_path):
    copy = dataclasses.replace(Room.BUILDER_CONFIGS[1], description="Mine.")
    builder = Room(data_dir=tmp_path, config=copy, train_size=30_000)
    assert builder.data_dir == str(tmp_path / "room/crowded/1.0.0")


@pytest.mark.parametrize(
    ("builder", "config", "sizes", "inputs", "target"),
    [
        (Room, "walks", (8, 1, 2), {"seen", "seen_mask"}, "seen_ids"),
        (SlotVideos, "noisy", (4, 2, 5), "slots", "ids"),
        (EpisodicSortOfClevr, "noisy", (2, 1, 1), {"observations", "questions"}, "answers"),
        (RoomQa, "moving", (20, 1, 2), {"question", "walk_frame", "walk_color"}, "answer"),
        (GqaStyle, "detected", (20, 1, 2), {"question", "choice_probabilities"}, "answer"),
    ],
)
def test_train_size_and_supervised_keys(tmp_path, builder, config, sizes, inputs, target):
    made = prepared(builder, tmp_path, config=config, train_size=sizes[0])
    assert made.builder_config.name == f"{config}_{sizes[0]}"
    assert tuple(split.num_examples for split in made.info.splits.values()) == sizes
    whole = next(made.as_dataset("test").as_numpy_iterator())
    given, wanted = next(made.as_dataset("test", as_supervised=True).as_numpy_iterator())
    np.testing.assert_equal(wanted, whole[target])
    if isinstance(inputs, str):
        np.testing.assert_equal(given, whole[inputs])
    else:
        assert inputs <= given.keys()
        assert not [name for name in given if name.startswith(("step", "member", "walk_true"))]


@pytest.mark.parametrize("train_size", [0, 2.5, "10", True, 10**9])
def test_a_bad_train_size_is_refused(tmp_path, train_size):
    with pytest.raises(ValueError, match="must be a whole number from 1 to"):
        Room(data_dir=tmp_path, train_size=train_size)


def test_several_shards_hold_the_examples_in_their_order(tmp_path):
    builder = Room(data_dir=tmp_path, config="walks", train_size=7)
    builder.download_and_prepare(download_config=tfds.download.DownloadConfig(num_shards=3))
    assert builder.info.splits["train"].shard_lengths == [3, 2, 2]
    arrays = builder.arrays("train")
    np.testing.assert_equal(arrays, tfds.as_numpy(builder.as_dataset("train", batch_size=-1)))
    np.testing.assert_equal({name: x[6] for name, x in arrays.items()}, builder._draw(0, 6))


def test_an_old_version_is_never_generated(tmp_path):
    with pytest.raises(ValueError, match=r"only version 3\.0\.0 can be generated"):
        prepared(GqaStyle, tmp_path, version="1.0.0")
