import sys

import numpy as np
import pandas as pd
import pytest

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import find_columns, numbers, posed, tracked

POSES = posed(frames=3, objects=2)
EXPECTED = POSES.drop(columns=["nose_score", "tail_score"]).to_numpy()
LEVELS = ["scorer", "individuals", "bodyparts", "coords"]
FIELDS = ["x", "y", "likelihood"]


def predictions():
    """As DeepLabCut lays them out, with a corner of the arena under the individual "single"."""
    names = pd.MultiIndex.from_product([["net"], ["m1", "m2"], ["nose", "tail"], FIELDS])
    table = pd.DataFrame(POSES.to_numpy()[:, 1:].reshape(3, -1), columns=names.set_names(LEVELS))
    for field in FIELDS:
        table["net", "single", "corner", field] = 1.0
    return table


def save(table, path):
    if path.suffix == ".h5":
        table.to_hdf(path, key="tracks", format="table")
    else:
        table.to_csv(path)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".h5"])
def test_individuals_become_rows_and_tracks_become_individuals(tmp_path, suffix):
    source = save(predictions(), tmp_path / f"in{suffix}")
    np.testing.assert_allclose(numbers(source), EXPECTED)

    file, path = tables.TableFile.read(source), tmp_path / f"out{suffix}"
    file.write(tracked(file, [0, 1, 1, 0, 0, -1]), path, format="deeplabcut")
    is_text = suffix == ".csv"
    out = pd.read_csv(path, header=[0, 1, 2, 3], index_col=0) if is_text else pd.read_hdf(path)
    assert out.columns.names == LEVELS
    noses = out["net"].xs(("nose", "x"), axis=1, level=[1, 2])
    assert list(noses) == ["track0", "track1", "untracked0"]
    np.testing.assert_allclose(noses["track0"], POSES["nose_x"][[0, 3, 4]])
    np.testing.assert_allclose(noses["untracked0"], [np.nan, np.nan, POSES["nose_x"][5]])
    assert out["net", "track1", "tail", "likelihood"][0] == 0.75
    np.testing.assert_allclose(np.sort(numbers(path), axis=0), np.sort(EXPECTED, axis=0))
    assert out["net", "single", "corner", "x"].tolist() == [1, 1, 1]


def test_one_animal_and_an_absent_one_are_read(tmp_path):
    one = predictions().xs("m1", axis=1, level="individuals")
    np.testing.assert_allclose(numbers(save(one, tmp_path / "one.csv")), EXPECTED[::2])
    table = predictions()
    table.iloc[1, :6] = np.nan
    found = numbers(save(table, tmp_path / "two.csv"))
    np.testing.assert_allclose(found, np.delete(EXPECTED, 2, axis=0))


def test_labelled_frames_are_numbered_by_their_files(tmp_path):
    table = predictions().drop(columns="likelihood", level="coords")
    table.index = pd.MultiIndex.from_product(
        [["labeled-data"], ["v"], ["i0.png", "i1.png", "i2.png"]]
    )
    np.testing.assert_allclose(numbers(save(table, tmp_path / "in.csv")), EXPECTED)


@pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning")
def test_a_file_with_python_objects_is_not_unpickled(tmp_path):
    pd.DataFrame({"frame": [1, 2], "x": [range(2), 3]}).to_hdf(tmp_path / "in.h5", key="rows")
    with pytest.raises(ValueError, match="holds a pickle"):
        tables.read_table(tmp_path / "in.h5")


def test_a_missing_library_is_named_by_its_extra(tmp_path, monkeypatch):
    source = save(predictions(), tmp_path / "in.h5")
    monkeypatch.setitem(sys.modules, "tables", None)
    with pytest.raises(ValueError, match=r"pip install .*\[deeplabcut\]"):
        tables.read_table(source)


def test_body_parts_are_believed_whatever_their_names(tmp_path):
    parts = ["Center", "index", "B", "b", "v", "tail (tip)", "=frame"]
    names = pd.MultiIndex.from_product([["net"], ["m1"], parts, FIELDS], names=LEVELS)
    table = pd.DataFrame(np.linspace(2, 90, 42).reshape(2, -1).round(2), columns=names)
    file = tables.TableFile.read(save(table, tmp_path / "in.csv"))
    assert len(find_columns(file.table).keypoints) == len(parts)
    file.write(tracked(file, [0], ignore=["v_x", "v_y"]), tmp_path / "out.h5")
    pd.testing.assert_frame_equal(
        pd.read_hdf(tmp_path / "out.h5")["net", "track0"], table["net", "m1"]
    )


def test_padding_is_no_animal_and_the_output_has_every_frame_from_zero(tmp_path):
    table = predictions().set_axis([2, 3, 4])
    table.loc[[2, 4], :] = -1.0
    file = tables.TableFile.read(save(table, tmp_path / "in.csv"))
    file.write(tracked(file), tmp_path / "out.h5")
    out = pd.read_hdf(tmp_path / "out.h5")["net"]
    assert list(out.columns.unique("individuals")) == ["track0", "track1", "single"]
    assert out["track0", "nose", "x"].notna().to_dict() == {n: n == 3 for n in range(5)}
