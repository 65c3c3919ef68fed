import numpy as np
import pandas as pd
import pytest

from alignnet_io.tables import find_columns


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
            ["centroid-0", "centroid-1"],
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
