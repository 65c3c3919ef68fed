import numpy as np
import pandas as pd
import pytest

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import (
    numbers,
    posed,
    tracked,
    walkers,
)

LONG = walkers(objects=3)


def wide(pattern, animals="123", long=LONG):
    fields = list(long.columns[1:])
    names = [pattern.format(a=animal, f=field) for animal in animals for field in fields]
    values = long[fields].to_numpy().reshape(-1, len(names))
    return pd.DataFrame(values, columns=names).rename_axis("frame")


@pytest.mark.parametrize(
    ("pattern", "animals"),
    [
        ("{f}{a}", "123"),
        ("{f}_{a}", "012"),
        ("fish{a}_{f}", "123"),
        ("Animal {a} {f} (px)", "123"),
        ("{a}.{f}", ["ann", "bob", "cy"]),
        ("{f}_{a}", "ABD"),
    ],
)
def test_each_pair_of_columns_is_an_animal(tmp_path, pattern, animals):
    wide(pattern, animals).to_csv(tmp_path / "in.csv")
    np.testing.assert_allclose(numbers(tmp_path / "in.csv"), LONG)


@pytest.mark.parametrize("animals", [["m1", "m2"], ["resident", "intruder"]])
def test_an_animal_may_have_keypoints(tmp_path, animals):
    long = posed(objects=2)
    wide("{a}_{f}", animals, long).to_csv(tmp_path / "in.csv")
    expected = long.drop(columns=["nose_score", "tail_score"])
    np.testing.assert_allclose(numbers(tmp_path / "in.csv"), expected)


def test_one_animals_parts_stay_together_unless_the_user_says_otherwise(tmp_path):
    wide("{a}_{f}", ["head", "body", "tail"]).to_csv(tmp_path / "parts.csv")
    wide("{f}{a}").to_csv(tmp_path / "numbered.csv")
    assert len(numbers(tmp_path / "parts.csv")) == 12
    assert len(numbers(tmp_path / "parts.csv", wide=True)) == 36
    assert len(numbers(tmp_path / "numbered.csv", wide=False)) == 12


def test_absent_animals_get_no_row_and_tracks_get_columns(tmp_path):
    (tmp_path / "in.csv").write_text("t,x1,y1,x2,y2\n0,9,8,1,2\n1,nan,nan,9,7\n2,,,,\n")
    file = tables.TableFile.read(tmp_path / "in.csv")
    assert file.table["t"].tolist() == [0, 0, 1, 2]
    file.write(tracked(file, [0, 1, 0, -1]), tmp_path / "out.csv", format="wide")
    out = pd.read_csv(tmp_path / "out.csv")[["t", "track0_y", "track1_y"]]
    np.testing.assert_array_equal(out, [[0, 8, 2], [1, 7, np.nan], [2, np.nan, np.nan]])
    np.testing.assert_array_equal(numbers(tmp_path / "out.csv")[:, :3], numbers(file.path))


def test_half_a_pair_is_refused():
    with pytest.raises(ValueError, match="'x3' lacks its other coordinate"):
        tables.stack_animals(wide("{f}{a}").drop(columns="y3"))
