import numpy as np
import pandas as pd
import pytest

from alignnet_io.detections import Detections
from alignnet_io.detections.columns import declared
from tests.alignnet_io.detections.walkers import find_columns


def table(*names):
    return pd.DataFrame(np.random.default_rng(0).random((6, len(names))) + 1, columns=names)


@pytest.mark.parametrize(
    ("names", "frame", "position"),
    [
        (["Track n°", "Slice n°", "X", "Y"], "Slice n°", ["X", "Y"]),
        (
            ["POSITION_T", "POSITION_X", "POSITION_Y", "FRAME"],
            "FRAME",
            ["POSITION_X", "POSITION_Y"],
        ),
        (["z [µm]", "y [µm]", "x [µm]", "t"], "t", ["x [µm]", "y [µm]", "z [µm]"]),
        (
            ["frameIdx", "label", "centroid-0", "centroid-1"],
            "frameIdx",
            ["centroid-1", "centroid-0"],
        ),
        (["time", "north", "east"], "time", ["north", "east"]),
    ],
)
def test_usual_names_are_found(names, frame, position):
    columns = find_columns(table(*names))
    assert (columns.frame, list(columns.position), columns.features) == (frame, position, ())


def test_ids_and_indices_are_no_features_unless_asked_for():
    rows = table("x", "y", "area", "objectID", "particle", "Unnamed: 0").assign(
        frame=[0, 0, 0, 1, 1, 1], mouse=[1, 2, 3, 3, 1, 2], counter=range(6), kind="cat"
    )
    columns = find_columns(rows)
    assert columns.features == ("area",)
    assert list(columns.ignored) == [
        "objectID",
        "particle",
        "Unnamed: 0",
        "mouse",
        "counter",
        "kind",
    ]
    assert find_columns(rows, features=["Mouse"]).features == ("mouse",)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (table("x", "y"), {}, "No column holds the frame number; the columns are 'x', 'y'"),
        (table("frame", "id").assign(name="a"), {}, "no numeric column.*'name' is ignored"),
        (table("frame", "x").assign(y=[1, 2, np.inf, 4, 5, 6]), {}, "'y' holds 'inf' in row 2"),
        (table("frame", "x").assign(a=[1, 2, 3, "4 cm", 5, 6]), {}, "'a' holds '4 cm' in row 3"),
        (table("frame", "x").assign(y=1e20), {}, "'y' holds .* row 0, which is past the limit"),
        (table("x").assign(frame=[1, None, 3, 4, 5, 6]), {}, "'frame' is empty in row 1"),
        (table("frame", "x", "x"), {}, "Two columns are called 'x'"),
        (table("frame", "x"), {"position": ["q"]}, "no column 'q'"),
        (table("frame", "x"), {"position": ["x"], "ignore": ["x"]}, "'x' is given two roles"),
    ],
)
def test_a_fault_is_named(rows, options, message):
    with pytest.raises(ValueError, match=message):
        find_columns(rows, **options)


def test_an_infinite_feature_is_unknown_and_a_long_tag_is_no_feature():
    rows = table("frame", "x", "y").assign(ratio=[1, np.inf, 2, 3, -np.inf, 4], chip=9 * 10**17)
    found = Detections.find(rows)
    np.testing.assert_array_equal(found.values[:, 2:].T, [[1, np.nan, 2, 3, np.nan, 4]])


@pytest.mark.parametrize(
    ("names", "roles", "embedding"),
    [
        ("x y area emb_0 emb_1 emb_2", {}, "emb_0 emb_1 emb_2"),
        ("x y area f0 f1", {}, ""),
        ("x y area f0 f1", {"embedding": "f"}, "f0 f1"),
        ("x y area hue", {"embedding": ["hue", "area"]}, "hue area"),
        ("f0 f1 f2 f3", {"embedding": "f"}, ""),
    ],
)
def test_an_embedding_of_any_width_is_named_or_given(names, roles, embedding):
    rows = table("frame", *names.split())
    found = Detections.find(rows, **roles)
    assert sorted(found.columns.inputs) == sorted(names.split())
    np.testing.assert_array_equal(found.embedding, rows[embedding.split()])


def test_very_many_features_are_an_embedding_under_any_names():
    assert (
        len(find_columns(table("frame", "x", "y", *map("d{}".format, range(97)))).embedding) == 97
    )


@pytest.mark.parametrize(
    ("names", "roles", "y_down"),
    [
        ("x y", {}, False),
        ("lon lat score", {}, False),
        ("x y w h", {}, True),
        ("x y score", {}, True),
        ("row col", {}, True),
        ("nose_x nose_y tail_x tail_y", {}, True),
        ("x y w h", {"y_down": False}, False),
    ],
)
def test_y_grows_downwards_in_an_image(names, roles, y_down):
    assert find_columns(table("frame", *names.split()), **roles).y_down is y_down


def test_a_declared_role_is_believed_unless_the_user_or_an_edit_overrules_it():
    rows = table("frame", "t", "x", "y", "a", "b")
    declared.declare(rows, frame="t", position=["a", "b"])
    assert (find_columns(rows).frame, find_columns(rows).position) == ("t", ("a", "b"))
    assert find_columns(rows, frame="frame").frame == "frame"
    assert find_columns(rows, ignore=["a"]).position == ("x", "y")
    assert find_columns(rows.drop(columns="b")).position == ("x", "y")
