import numpy as np
import pytest
import tensorflow_datasets as tfds

import tfds_builders  # noqa: F401
from alignnet_io.scenes.parses import Instruction, Parse
from tfds_builders.video_qa import answers, world

# A red cube that hides and returns, and one that enters late and then stands still.
VIDEO = world.Video(
    shapes=np.array(["cube", "cube"]),
    colors=np.array(["red", "blue"]),
    places=np.zeros([2, 6, 2]),
    in_view=np.array([[1, 1, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1]], bool),
    moving=np.array([[1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 0, 0]], bool),
)


def cubes_that(event, time=None, readout="count"):
    steps = [Instruction("name", (0,), role="first"), Instruction("attribute", (1,), 0, "", event)]
    steps += [Instruction("time", (2,), 1, "", time)] if time else []
    return Parse(("cubes", "do", "then"), tuple(steps), readout)


@pytest.mark.parametrize(
    ("parse", "true", "with_new_ids"),
    [
        (cubes_that("visible"), "2", "3"),
        (cubes_that("returning"), "1", "0"),
        (cubes_that("entering"), "2", "2"),
        (cubes_that("still"), "0", "0"),
        (cubes_that("still", "end"), "1", "1"),
        (cubes_that("visible", "start"), "1", "1"),
        (cubes_that("leaving", "end", "exist"), "no", "no"),
    ],
)
def test_answers_follow_what_happens(parse, true, with_new_ids):
    assert answers.answer(parse, VIDEO) == true
    assert answers.answer(parse, answers.with_new_ids(VIDEO)) == with_new_ids


def test_objects_hide_and_return_and_many_questions_need_their_ids(tmp_path):
    options = {"data_dir": tmp_path, "builder_kwargs": {"train_size": 6}}
    videos = list(tfds.as_numpy(tfds.load("video_qa", split="train", **options)))
    assert [video["video"] for video in videos] == [b"train-%d" % i for i in range(6)]
    for video in videos:
        frames, ids = video["detections"]["frame"], video["true_ids"]
        assert sum(np.diff(frames[ids == i]).max() > 10 for i in set(ids)) >= 2
        assert len(set(video["questions"]["question"])) == 8
    assert 0.3 < np.mean([video["questions"]["needs_ids"] for video in videos]) < 0.8
