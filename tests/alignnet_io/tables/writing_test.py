import csv
import datetime
import decimal
import itertools
import resource
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from alignnet_io import tables
from alignnet_io.tables import values
from tests.alignnet_io.detections.walkers import halfway, tracked
from tests.alignnet_io.tables.formats.sleap_test import save_project

SUFFIXES = (".csv", ".xlsx", ".parquet", ".json")
PLACES = {"frame": [1, 3, 4], "x": [0.5, 2.5, 3.5], "y": [7.25] * 3}
WORDS = ["=2*3", "'=A1", "@me", "-x", "-5", "NA", "None", " a ", "TRUE", "_x000D_", "#N/A", "1,5"]
CODES = ["0042", "3.10", "3.1", "7E2", "123456789012345678901", "+15550100"]


ROWS = len(WORDS)


def column(cell):
    return st.lists(st.none() | cell, min_size=ROWS, max_size=ROWS)


def copied(source, target):
    """Tracks a file, and gives the output's table without the tracker's columns."""
    file = tables.TableFile.read(source)
    file.write(tracked(file, features=[]), target)
    return tables.read_table(target)


@settings(max_examples=3, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    words=column(st.sampled_from(WORDS) | st.text("a,;\"\t\n\r#é='\x0b", min_size=1)),
    code=column(st.sampled_from(CODES)),
    count=column(st.integers(-(2**63), 2**63 - 1)),
    ratio=column(st.floats(allow_nan=False, allow_infinity=False).filter(lambda v: v % 1)),
    truth=column(st.booleans()),
    moment=column(st.datetimes(datetime.datetime(1890, 1, 1), datetime.datetime(2100, 1, 1))),
)
def test_every_cell_comes_back_through_every_pair_of_formats(words, **columns):
    # One plain word says that a column is text, which CSV has no other way to say.
    columns |= {"words": ["word", *words[1:]], "awkward": WORDS}
    expected = {name: list(map(values.text, cells)) for name, cells in columns.items()}
    table = pa.table({"frame": range(ROWS), "x": np.arange(ROWS) / 2, "y": [0.5] * ROWS} | columns)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pq.write_table(table, folder / "start.parquet")
        for first in SUFFIXES:
            copied(folder / "start.parquet", folder / f"a{first}")
        for first, second in itertools.product(SUFFIXES, SUFFIXES):
            last = copied(folder / f"a{first}", folder / f"b{first}{second}")
            found = {name: list(map(values.text, values.of_column(last[name]))) for name in columns}
            assert found == expected, (first, second)


def test_a_workbooks_cells_keep_their_types_for_each_formats_own_reader(tmp_path):
    cells = {"tag": "4" * 18, "lot": "2.10", "state": "NA", "note": "=A1", "n": 12, "ok": True}
    cells |= {"ratio": 0.1 + 0.2, "day": datetime.datetime(2024, 3, 1, 8, 5)}
    book = openpyxl.Workbook()
    book.active.append([*PLACES, *cells])
    for place in zip(*PLACES.values(), strict=True):
        book.active.append([*place, *cells.values()])
        book.active.cell(book.active.max_row, 7).data_type = "s"
        exact = book.active.cell(book.active.max_row, 10, repr(cells["ratio"]))
        exact.data_type = "n"
    book.save(tmp_path / "in.xlsx")
    file = tables.TableFile.read(tmp_path / "in.xlsx")
    for name in ("out.xlsx", "out.parquet", "out.csv"):
        file.write(halfway(tracked(file, [0]), 0, 1), tmp_path / name)

    page = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert repr([cell.value for cell in page[2][3:11]]) == repr(list(cells.values()))
    assert (page["G2"].data_type, page["A5"].value, page["H5"].value) == ("s", 2, None)
    assert repr(
        pq.read_table(tmp_path / "out.parquet", columns=list(cells)).to_pylist()[0]
    ) == repr(cells)
    row = next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row[name] for name in cells][:5] == ["4" * 18, "2.10", "NA", "'=A1", "12"]


@pytest.mark.parametrize("fill", [False, True])
def test_parquets_types_survive(tmp_path, fill):
    columns = {
        "tag": pa.array([2**62 + 1, None, 3]),
        "small": pa.array([1, 2, None], pa.uint8()),
        "ratio": pa.array([np.nan, None, 0.1], pa.float32()),
        "price": pa.array([decimal.Decimal("1.10"), None, None], pa.decimal128(9, 2)),
        "day": pa.array([datetime.date(2024, 1, 2)] * 3),
        "zoned": pa.array([1, 2, None], pa.timestamp("ns", "Europe/Oslo")),
        "kind": pa.array(["a", None, "a"]).dictionary_encode(),
        "parts": pa.array([[1, None, 2], [], None], pa.list_(pa.int16())),
        "raw": pa.array([b"\0", b"", None]),
    }
    pq.write_table(pa.table(PLACES | columns), tmp_path / "in.parquet")
    file = tables.TableFile.read(tmp_path / "in.parquet")
    tracks = tracked(file, [0])
    file.write(halfway(tracks, 0, 1) if fill else tracks, tmp_path / "out.parquet")
    before, after = (pq.read_table(tmp_path / name) for name in ("in.parquet", "out.parquet"))
    after = after.select(before.column_names)[:3]
    assert after.schema.types == before.schema.types
    assert repr(after.to_pydict()) == repr(before.to_pydict())
    assert pd.read_parquet(tmp_path / "out.parquet")["tag"][0] == 2**62 + 1


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".h5", ".slp"])
def test_on_a_full_disk_the_old_file_stays(tmp_path, suffix):
    file = tables.TableFile.read(save_project(tmp_path / "in.slp"))
    tracks, path = tracked(file, [0, 1]), tmp_path / f"out{suffix}"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=r"Cannot write .*out.*Free some space"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
        try:
            file.write(tracks, path, overwrite=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 2
