from unittest import mock

import numpy as np
import pandas as pd
import pytest

from alignnet_io import tables
from alignnet_io.tables import contents
from tests.alignnet_io.detections.walkers import find_columns, tracked

CLEAN = "frame,x,y,note\n0,1.5,1200.25,µ\n1,2.5,,b\n"


def read(tmp_path, content, name="in.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tables.TableFile.read(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(name) for name in ("utf-8-sig", "latin-1", "utf-16", "utf-16-le")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n,,,\n")),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.25", '"1,200.25"').replace(",,", ",NA,"),
        "Mice, day 3\n\n" + CLEAN,
        CLEAN + "\x1a",
        CLEAN + "\0" * 9,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("note\n", "note\n,(px),(px),\n"),
        CLEAN.replace(",,", ",nan,").replace(",", "   "),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    expected = {"frame": [0, 1], "x": [1.5, 2.5], "y": [1200.25, np.nan], "note": ["µ", "b"]}
    table = read(tmp_path, content).table.reset_index(drop=True)
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "in.csv: The file is empty"),
        ("frame,x,y\n", "header in line 1, but no rows"),
        ("1,2,3\n4,5,6\n", "Line 1 holds numbers where the names"),
        ("frame,x\n1,2\n\n3,4,5\n", "Line 4 has 3 cells"),
        ("frame;x\n1;1,234\n", "'x' holds '1,234' in line 2, where the comma may mark"),
        ("frame,x,y\n\n1,2,3\n2,oops,4\n", "'x' holds 'oops' in line 4"),
        ("frame,x,y\n1,2,3\n2,-inf,4\n", "'x' holds '-inf' in line 3, which is infinite"),
        (b"PK\3\4", "damaged or incomplete zip"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", "It is a video, and no table"),
        (b"\x7fELF\2\1\1\0", "It is a binary file"),
        (b"PAR1 cut short", "in.csv: "),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        find_columns(read(tmp_path, content).table)


@pytest.mark.parametrize("limit", ["MAX_TEXT_BYTES", "MAX_CELLS", "MAX_WIDTH"])
def test_text_past_a_limit_is_refused(tmp_path, limit):
    with mock.patch.object(contents, limit, 3), pytest.raises(ValueError, match=r"limit (of|is) 3"):
        read(tmp_path, CLEAN)


@pytest.mark.parametrize("name", ["in.parquet", "in.npy", "in.h5"])
def test_other_formats_have_the_same_limit_of_cells(tmp_path, name):
    table = pd.DataFrame({"frame": [1, 2], "x": 1.5})
    table.to_parquet(tmp_path / "in.parquet"), table.to_hdf(tmp_path / "in.h5", key="rows")
    np.save(tmp_path / "in.npy", np.ones((2, 1, 2)))
    with mock.patch.object(contents, "MAX_CELLS", 3), pytest.raises(ValueError, match="limit of 3"):
        tables.read_table(tmp_path / name)


def test_cells_are_written_as_they_were_read(tmp_path):
    file = read(tmp_path, ";frame;x;code\n0;1;1,50;007\n1;2;2,0e1;NA\n")
    file.write(tracked(file), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == (
        ";frame;x;code;track_id;track_confidence\n0;1;1,50;007;0;0,5\n1;2;2,0e1;NA;1;0,5\n"
    )


def test_a_users_edits_are_written_in_the_place_of_the_cells_that_were_read(tmp_path):
    file = read(tmp_path, "frame,x,y\n1,1.50,7.0\n2,2.50,8.0\n")
    file.write(tracked(file).table.assign(y=[9, 8]), tmp_path / "edited.csv")
    file.write(tracked(file).table[::-1], tmp_path / "sorted.csv")
    assert (tmp_path / "edited.csv").read_text().split()[1] == "1,1.50,9,0,0.5"
    assert (tmp_path / "sorted.csv").read_text().split()[1] == "2,2.5,8.0,1,0.5"


def test_parquet_and_arrays_go_in_and_out(tmp_path):
    np.save(tmp_path / "in.npy", np.arange(12.0).reshape(2, 3, 2) / 8)
    file = tables.TableFile.read(tmp_path / "in.npy")
    assert file.table.iloc[4].to_dict() == {
        "frame": 1,
        "slot": 1,
        "feature_0": 1,
        "feature_1": 9 / 8,
    }
    for name in ("out.npy", "out.parquet"):
        file.write(tracked(file), tmp_path / name)
    assert np.load(tmp_path / "out.npy").tolist() == [[0, 1, 2], [3, 4, 5]]
    pd.testing.assert_frame_equal(tables.read_table(tmp_path / "out.parquet"), tracked(file).table)


def test_the_input_is_never_overwritten(tmp_path):
    file = read(tmp_path, CLEAN)
    (tmp_path / "link.csv").symlink_to(file.path)
    with pytest.raises(ValueError, match="is the input"):
        file.write(tracked(file), tmp_path / "link.csv")
    assert file.path.read_text() == CLEAN
