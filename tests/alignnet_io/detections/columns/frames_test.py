import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alignnet_io.detections import Detections
from tests.alignnet_io.detections.walkers import find_columns, walkers


def timed(table, stamps, name="timestamp"):
    return table.drop(columns="frame").assign(**{name: stamps})


@settings(max_examples=15)
@given(
    objects=st.integers(2, 30),
    delay=st.sampled_from([0, 1e-6, 2e-4]),
    jitter=st.sampled_from([0, 1e-4, 3e-3]),
    pause=st.sampled_from([0, 1, 5000]),
    digits=st.sampled_from([3, 7]),
)
def test_rows_with_stamps_of_their_own_make_the_true_frames(objects, delay, jitter, pause, digits):
    table = walkers(30, objects)
    frames = table["frame"] + pause * (table["frame"] // 10)
    noise = np.random.default_rng(0).uniform(0, jitter, len(table))
    stamps = frames / 25 + delay * (table.index % objects) + noise
    table = timed(table, stamps.round(digits)).sample(frac=1, random_state=0)
    found = Detections.find(table).frames
    assert np.unique(found, return_inverse=True)[1].tolist() == list(table.index // objects)


@pytest.mark.parametrize("objects", [1, 5])
@pytest.mark.parametrize("burst", [2, 3, 20])
def test_bursts_of_real_frames_stay_frames(objects, burst):
    table = walkers(60, objects)
    assert not find_columns(
        timed(table, table["frame"] / 10 + table["frame"] // burst * 60)
    ).stamp_gap


def test_a_frame_lasts_as_long_as_a_column_of_times_says():
    table = walkers().assign(time_ms=lambda rows: rows["frame"] * 40)
    assert find_columns(table).in_frames("2s", 1) == 50
    with pytest.raises(ValueError, match="nothing says how long a frame of 'frame' lasts"):
        find_columns(walkers()).in_frames("2s", 1)


def test_cellprofilers_time_wins_over_its_image_number_unless_it_is_constant():
    table = walkers().rename(columns={"frame": "ImageNumber"}).assign(Metadata_Frame=0)
    assert find_columns(table).frame == "ImageNumber"
    assert find_columns(table.assign(Metadata_T=table["ImageNumber"] % 6)).frame == "Metadata_T"


def test_an_unusual_name_is_the_frame_if_its_values_run_like_time():
    table = walkers().assign(dwell_time=np.random.default_rng(0).random(48))
    dates = pd.to_datetime(table["frame"], unit="s").astype(str)
    assert find_columns(timed(table, dates, "Zeit")).frame == "Zeit"
    assert find_columns(timed(table, table["frame"], "video_frame")).frame == "video_frame"
    with pytest.raises(ValueError, match="No column holds the frame"):
        find_columns(timed(table, 640, "frame_width"))


def test_the_images_of_two_videos_are_not_taken_for_one():
    table = timed(walkers(2, 2), ["a_1.jpg", "a_2.jpg", "b_1.jpg", "b_2.jpg"], "image")
    with pytest.raises(ValueError, match="several recordings: 'a_', 'b_'"):
        find_columns(table)
