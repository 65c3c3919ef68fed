import numpy as np
import pytest
import tensorflow_datasets as tfds

from tfds_builders import Room
from tfds_builders.scene_qa import splits
from train import datasets

pytest.importorskip("array_record", reason="TFDS installs it on Linux only.")


def data_source(name, folder, **arguments):
    arguments["file_format"] = "array_record"
    return tfds.data_source(name, split="train", data_dir=folder, builder_kwargs=arguments)


def test_rooms_are_read_after_data_source_has_prepared_the_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(Room.BUILDER_CONFIGS[0], "sizes", (3, 1, 1))
    rooms = [example["objects"] for example in data_source("room", tmp_path)]
    builder = datasets.prepare("room/spaced", str(tmp_path))
    np.testing.assert_array_equal(datasets.arrays(builder, "train")["objects"], rooms)
    assert len(data_source("room", tmp_path)) == 3


def test_questions_are_read_after_data_source_has_prepared_the_folder(tmp_path):
    texts = [e["question"].decode() for e in data_source("gqa_style", tmp_path, train_size=20)]
    builder = datasets.prepare("gqa_style", str(tmp_path), train_size=20)
    assert [question.text for _, question in splits.read_split(builder, "train")] == texts


def test_generating_takes_one_line_that_does_not_speak_of_a_download(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Room.BUILDER_CONFIGS[0], "sizes", (3, 1, 1))
    builder = datasets.prepare("room/spaced", str(tmp_path))
    assert capsys.readouterr() == ("", f"Generating room/spaced in {builder.data_dir}, once.\n")
