import gzip
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from alignnet_io import tables
from alignnet_io.tables import contents
from tests.alignnet_io.detections.walkers import find_columns, halfway, numbers, tracked, walkers

TABLE = walkers()


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_compressed_text_goes_out_and_in(tmp_path, suffix):
    TABLE.to_csv(tmp_path / "in.csv.zip", index=False)
    file, path = tables.TableFile.read(tmp_path / "in.csv.zip"), tmp_path / f"out.csv{suffix}"
    file.write(tracked(file), path)
    assert not path.read_bytes().startswith(b"frame")
    np.testing.assert_allclose(numbers(path), TABLE)


def test_the_limit_counts_unpacked_bytes_and_a_cut_file_is_refused(tmp_path):
    data = gzip.compress(b"frame,x\n" + b"1,2\n" * 1000)
    (tmp_path / "in.csv.gz").write_bytes(data)
    with (
        mock.patch.object(contents, "MAX_TEXT_BYTES", 999),
        pytest.raises(ValueError, match="limit"),
    ):
        tables.read_table(tmp_path / "in.csv.gz")
    (tmp_path / "in.csv.gz").write_bytes(data[:-12])
    with pytest.raises(ValueError, match="cut short"):
        tables.read_table(tmp_path / "in.csv.gz")


def test_each_file_is_a_recording_and_an_earlier_output_is_none(tmp_path):
    TABLE.to_csv(tmp_path / "well10.csv", index=False)
    TABLE[["y", "frame", "x"]].rename(columns=str.upper).to_csv(
        tmp_path / "well9.tsv", sep="\t", index=False
    )
    (tmp_path / "well11.csv").write_text("frame,x,y\n")
    file = tables.TableFile.read(tmp_path)
    file.write(tracked(file), tmp_path / "tracks.csv")
    assert "'well11.csv'" in file.describe()
    written = pd.read_csv(tmp_path / "tracks.csv")
    assert list(written["file"].unique()) == ["well9.tsv", "well10.csv"]
    np.testing.assert_allclose(written[["FRAME", "X", "Y"]], pd.concat([TABLE, TABLE]))
    (tmp_path / "notes.docx").touch()
    again = tables.TableFile.read(tmp_path)
    assert len(again.table) == 2 * len(TABLE)
    assert "'tracks.csv': earlier outputs" in again.describe() and "notes.docx" in again.describe()
    again.write(tracked(again), tmp_path / "tracks.csv", overwrite=True)
    with pytest.raises(ValueError, match="is the input"):
        file.write(tracked(file), tmp_path / "well10.csv", overwrite=True)


@pytest.mark.parametrize("kept", [["x", "y"], ["frame", "x", "y"]])
def test_a_file_may_hold_one_frame(tmp_path, kept):
    for frame, rows in TABLE.groupby("frame"):
        rows[kept].to_csv(tmp_path / f"t{frame}.csv", index=False)
    np.testing.assert_allclose(numbers(tmp_path), TABLE)
    assert not find_columns(tables.read_table(tmp_path)).by


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("frame,x,z\n1,2,3\n", "b.csv and a.csv differ in the column 'y'"),
        ("frame,x,y\n1,2,3\n2,?,3\n", r"'x' holds '\?' in line 3 of b.csv"),
    ],
)
def test_a_fault_in_one_of_several_files_is_named(tmp_path, other, message):
    TABLE.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "b.csv").write_text(other)
    with pytest.raises(ValueError, match=message):
        numbers([tmp_path / "a.csv", tmp_path / "b.csv"])


def test_added_rows_and_columns_are_written_in_the_style_of_the_input(tmp_path):
    (tmp_path / "in.csv").write_text("frame;x;note\n1;1,50;a\n3;2,0;b\n")
    file = tables.TableFile.read(tmp_path / "in.csv")
    file.write(halfway(tracked(file, [0]), 0, 1), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "frame;x;note;track_id;track_confidence;filled",
        *("1;1,50;a;0;0,5;False", "3;2,0;b;0;0,5;False", "2;1,75;;0;0,25;True"),
    ]


def test_a_folder_of_outputs_is_read_and_a_tag_that_one_file_lacks_stays_whole(tmp_path):
    for name, tag in (("a", 2**60 + 1), ("=b", "")):
        (tmp_path / "in.csv").write_text(f"frame,x,tag_id\n1,1.5,{tag}\n2,2.5,{tag}\n")
        file = tables.TableFile.read(tmp_path / "in.csv")
        file.write(tracked(file), tmp_path / f"out/{name}_tracks.csv")
    file = tables.TableFile.read(tmp_path / "out")
    assert file.table["tag_id"].dropna().tolist() == [2**60 + 1] * 2
    file.write(tracked(file), tmp_path / "both.csv")
    assert (tmp_path / "both.csv").read_text().split()[1].startswith("'=b_tracks.csv,1,1.5,,")
