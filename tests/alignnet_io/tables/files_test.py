from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alignnet_io import tables
from alignnet_io.tables import files, find_columns, text_tables
from tests.alignnet_io.detections.walkers import with_ids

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
        (b"PK\3\4", "cannot be unpacked"),
        (b"PAR1 cut short", "in.csv: "),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        find_columns(read(tmp_path, content).table)


def test_text_past_the_limit_is_refused(tmp_path):
    with mock.patch.object(files, "MAX_TEXT_BYTES", 10), pytest.raises(ValueError, match="limit"):
        read(tmp_path, CLEAN)


def test_cells_are_written_as_they_were_read(tmp_path):
    file = read(tmp_path, ";frame;x;code\n0;1;1,50;007\n1;2;2,0e1;NA\n")
    file.write(with_ids(file), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == (
        ";frame;x;code;track_id;track_confidence\n0;1;1,50;007;0;0,5\n1;2;2,0e1;NA;1;0,5\n"
    )


@settings(max_examples=25)
@given(st.lists(st.text('ab,;"\t\n#é'), min_size=2, max_size=2), st.sampled_from(",;\t"))
def test_any_text_in_a_cell_survives(notes, separator):
    table = pd.DataFrame({"frame": [1, 2], "x": [3, 4], "note": [f"a{note}" for note in notes]})
    parsed = text_tables.parse(table.to_csv(sep=separator, index=False).encode())
    assert list(parsed.cells["note"]) == list(table["note"])


@pytest.mark.parametrize("tail", ["0.9", "0.9, 1, 0.8", "0.9, -1, -1, -1"])
def test_mot_files_are_read_and_written_with_frames_and_ids_from_one(tmp_path, tail):
    lines = [f"{frame}, -1, 10.5, 20, 30, 40, {tail}\n" for frame in (1, 0, 1)]
    file = read(tmp_path, "".join(lines), "det.txt")
    assert find_columns(file.table).inputs == ["bb_left", "bb_top", "bb_width", "bb_height", "conf"]
    file.write(with_ids(file, [0, 0, -1]), tmp_path / "out.txt")
    expected = [f"{frame},1,10.5,20,30,40,0.9,-1,-1,-1" for frame in (1, 2)]
    assert (tmp_path / "out.txt").read_text().split() == expected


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
        file.write(with_ids(file), tmp_path / name)
    assert np.load(tmp_path / "out.npy").tolist() == [[0, 1, 2], [3, 4, 5]]
    pd.testing.assert_frame_equal(tables.read_table(tmp_path / "out.parquet"), with_ids(file))


def test_the_input_is_never_overwritten_and_no_output_is_left_half_written(tmp_path):
    file = read(tmp_path, CLEAN)
    (tmp_path / "link.csv").symlink_to(file.path)
    with pytest.raises(ValueError, match="is the input"):
        file.write(with_ids(file), tmp_path / "link.csv")

    def fill_the_disk(_, path, **options):
        path.write_bytes(b"PAR1")
        raise OSError("No space left on device")

    with mock.patch.object(pd.DataFrame, "to_parquet", fill_the_disk), pytest.raises(OSError):
        file.write(with_ids(file), tmp_path / "out.parquet")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "link.csv"]
    assert file.path.read_text() == CLEAN
