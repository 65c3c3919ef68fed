import re

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

import alignnet_vision as vision
from alignnet_io.detections import Detections, Tracks
from alignnet_vision.towers import detr
from alignnet_vision.video import detection, moving, named, task
from tests import clips, tiny_encoders

DARK = (40, 40, 40)


def found_in(path, find="moving", every=None, weights=None):
    return detection.find_in({"a": vision.Video(path)}, detection.finder_for(find, weights), every)


def assert_at(table, places, tolerance):
    """Each frame has one row at each place, and no other."""
    found = table.sort_values(["frame", "x"])[["x", "y"]].to_numpy() - 0.5
    np.testing.assert_allclose(found, places.reshape(-1, 2), atol=tolerance)


def test_an_animal_that_rests_for_most_of_the_video_is_kept_as_the_light_changes(tmp_path):
    places = np.array([[[30 + 12 * max(t - 26, 0), 60]] for t in range(32)])
    frames = clips.discs(places, [DARK], floor=clips.texture((160, 120)))
    dimmed = [
        (pixels * (1 - 0.4 * (t % 8 == 3))).astype(np.uint8) for t, pixels in enumerate(frames)
    ]
    assert_at(found_in(clips.write(tmp_path / "a.mp4", dimmed)), places, 1)


@pytest.mark.parametrize("start", [0, 14])
def test_animals_that_touch_are_parted_even_from_the_first_frame(tmp_path, start):
    gaps = [max(7, 3 * abs(t - 20) - 14) for t in range(start, 50)]
    places = np.array(
        [[[80 - gap, 20 + 2 * t], [80 + gap, 20 + 2 * t]] for t, gap in enumerate(gaps)]
    )
    table = found_in(clips.write(tmp_path / "a.mp4", clips.discs(places, [DARK] * 2, (160, 140))))
    assert_at(table, places, 2)


def test_a_video_in_which_nothing_moves_says_so(tmp_path):
    with pytest.raises(ValueError, match="Nothing was found"):
        found_in(clips.write(tmp_path / "a.mp4", [clips.texture((60, 40))] * 4))


def test_detr_finds_its_classes_and_owlvit_the_other_words(tmp_path, detector, monkeypatch, capsys):
    file = tiny_encoders.write_detr(tmp_path) / "model.safetensors"
    weights = safetensors.numpy.load_file(file)
    weights["class_labels_classifier.bias"][detr.CLASSES["dog"]] = 20
    weights["bbox_predictor.layers.2.weight"] *= 0
    weights["bbox_predictor.layers.2.bias"][:] = [0, 0, 0, -np.log(3)]
    safetensors.numpy.save_file(weights, file)
    monkeypatch.setattr(named, "_SHORT_SIDE", 32)
    clip = clips.write(tmp_path / "a.mp4", clips.counting(13, (80, 40)))
    with tiny_encoders.unoptimized_graphs():
        table = found_in(clip, None, weights=tmp_path)
        # Five frames a second and the last, and six equal boxes become one.
        assert table.iloc[:, 1:].to_numpy().tolist() == [
            [frame, frame / 25, 40, 20, 40, 10, "dog", 1] for frame in (0, 5, 10, 12)
        ]
        assert re.search(r"in 4 of 13 frames will take about \d+ s", capsys.readouterr().err)
        (tmp_path / detector.folders[0].name).symlink_to(detector.folders[0])
        both = found_in(clip, ["Dogs", "hat", "cat"], every=20, weights=tmp_path)
    assert set(both["class_name"]) == {"dog", "hat"}


@pytest.mark.parametrize("find", [[], "dog,", ["moving", "dog"]])
def test_words_that_cannot_be_found_are_refused(find):
    with pytest.raises(ValueError, match=r"find must name|without other words"):
        detection.finder_for(find)


def test_skipped_frames_are_filled_but_not_those_in_which_an_object_was_missed(tmp_path):
    times = np.arange(12) ** 2 / 100
    video = vision.Video(clips.write(tmp_path / "a.mkv", clips.counting(12), times=times))
    frames = np.array([0, 3, 9, 11])
    table = pd.DataFrame({"frame": frames, "time_s": times[frames], "x": 2.0 * frames, "y": 1.0})
    seen = Tracks(Detections.find(table, frame="frame"), np.zeros(4, int), np.ones(4))
    filled = vision.fill_skipped(seen, video).table
    assert filled["frame"].tolist() == [0, 1, 2, 3, 9, 10, 11]
    assert filled.loc[filled["filled"], "frame"].tolist() == [1, 2, 10]
    np.testing.assert_allclose(filled["x"], 2 * filled["frame"])
    np.testing.assert_allclose(filled["time_s"], times[filled["frame"]])


def test_a_killed_run_goes_on_within_a_video(tmp_path, monkeypatch):
    places = np.array([[[15 + 4 * t, 60]] for t in range(30)])
    clip, output = clips.write(tmp_path / "a.mp4", clips.discs(places, [DARK])), tmp_path / "a.csv"
    monkeypatch.setattr(moving.MovingFinder, "part", 10)
    find = moving.MovingFinder.find

    def killed(self, video, numbers):
        if numbers[0] == 20:
            raise KeyboardInterrupt
        return find(self, video, numbers)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(moving.MovingFinder, "find", killed)
        task.detect_all({"a": clip}, output, ["moving"])
    with pytest.warns(UserWarning, match="Skipped: .*none.mp4"):
        tally = task.detect_all({"a": clip, "b": tmp_path / "none.mp4"}, output, ["moving"])
    assert (tally.processed, tally.resumed) == (1, 2)
    assert_at(pd.read_csv(output), places, 1)
