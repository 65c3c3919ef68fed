import numpy as np
import pytest

from alignnet_io.tables import read_detections
from tests.alignnet_io.detections.walkers import find_columns, walkers


def posed(**changes):
    table = walkers()
    x, y = table.pop("x"), table.pop("y")
    return table.assign(nose_x=x + 5, nose_y=y, tail_x=x - 5, tail_y=y).assign(**changes)


@pytest.mark.parametrize("placeholder", [0, -1])
def test_a_keypoint_at_the_origin_is_missing_but_one_on_an_edge_is_not(placeholder):
    table = posed()
    table.loc[3, ["nose_x", "nose_y"]] = table.loc[4, "tail_x"] = placeholder
    assert np.argwhere(np.isnan(read_detections(table).values)).tolist() == [[3, 0], [3, 1]]


@pytest.mark.parametrize(
    ("name", "high", "low"),
    [("nose_likelihood", 0.99, 0.3), ("Nose.score", 90, 4), ("nose_v", 2, 0)],
)
def test_a_keypoint_with_a_low_score_is_missing_and_the_score_is_no_feature(name, high, low):
    table = posed(**{name: np.where(np.arange(48) % 8 == 2, low, high)})
    detections = read_detections(table)
    assert detections.columns.inputs == ["nose_x", "nose_y", "tail_x", "tail_y"]
    assert np.isnan(detections.values).sum(axis=0).tolist() == [6, 6, 0, 0]
    assert np.isfinite(read_detections(table, min_keypoint_score=0).values).all()


def test_scores_that_are_merely_middling_keep_their_keypoints():
    assert np.isfinite(read_detections(posed(nose_score=np.linspace(0.3, 1, 48))).values).all()


def test_an_offset_from_the_position_is_no_keypoint():
    noise = np.random.default_rng(0).normal(size=48)
    table = walkers().assign(ELLIPSE_X0=noise, ELLIPSE_Y0=noise)
    assert list(find_columns(table.assign(nose_x=table["x"], nose_y=table["y"])).axes) == [
        "nose_x",
        "nose_y",
    ]
