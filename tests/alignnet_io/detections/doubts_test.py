import numpy as np
import pandas as pd
import pytest

from alignnet_io.detections import doubts
from tests.alignnet_io.detections.walkers import tracked, walkers

RIGHT = np.arange(48) % 4


def about(table, ids=RIGHT, max_age=300, **roles):
    return " ".join(doubts.about_tracks(tracked(table, ids, **roles), max_age))


@pytest.mark.parametrize("name", ["Metadata_Well", "camera_id", "Schale"])
def test_a_column_that_looks_like_a_recording_is_pointed_out(name):
    table = pd.concat([walkers(seed=i).assign(**{name: i}) for i in range(3)])
    assert f"--by={name} " in about(table)
    assert not about(table, by=[name]) and not about(table, ignore=[name])


def test_recordings_are_noticed_in_two_columns_or_in_none():
    wells = [walkers(seed=i).assign(Row=i // 2, Column=i % 2) for i in range(4)]
    table = pd.concat(wells, ignore_index=True)
    assert "--by=Row,Column " in about(table)
    assert "frames start again in row 48" in about(table[["frame", "x", "y"]])
    assert not about(walkers(3, 40).sample(frac=1, random_state=0))


def test_a_class_a_file_for_each_frame_and_rows_sorted_by_object_are_no_recordings():
    table = walkers().assign(kind=list("abab") * 12, who=list("abcd") * 12, video="v")
    table["file"] = table["frame"].astype(str) + ".png"
    assert not about(table) and not about(table.sort_values(["who", "frame"]))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"ids": np.arange(48)}, "48 rows make 48 tracks"),
        ({}, {"ids": np.arange(48), "max_age": 0}, "--max_age is only 0"),
        ({"frame": 7}, {}, "All rows have the same 'frame'"),
        ({"frame": 0, "time": np.arange(48) / 100}, {}, "No two rows share a time in 'time'"),
        ({"frame": 0, "time": np.arange(48) // 24}, {}, "several frames shared a time"),
        ({"x": [1.5] + [np.nan] * 47}, {}, "47 of 48 rows have no position"),
        ({"x": [0, 0, 5, 9] * 12, "y": [0, 0, 5, 9] * 12}, {}, "24 rows are at exactly 0,0"),
        ({"x": "", "y": "", "area": 2.5, "box": "[1, 2, 3, 4]"}, {}, "'box' holds several numbers"),
        ({"bodypart": "nose"}, {}, "each row is a keypoint"),
    ],
)
def test_a_result_that_is_plainly_wrong_is_explained(change, options, message):
    assert message in about(walkers().assign(**change), **options)
