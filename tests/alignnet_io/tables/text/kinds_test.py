import pytest

from alignnet_io import tables
from alignnet_io.tables import values


def read(tmp_path, name, cells):
    lines = [f"{frame},{frame}.5,{cell}\n" for frame, cell in enumerate(cells)]
    (tmp_path / "in.csv").write_text("".join([f"frame,x,{name}\n", *lines]))
    return tables.read_table(tmp_path / "in.csv")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("dose", ["2.5", "2.50", "3.1"]),
        ("lot", ["4.20", "4.30"]),
        ("dose", ["12", "012"]),
        ("dose", ["3E7", "4E2"]),
        ("dose", ["+4930123", "+4930124"]),
        ("dose", ["12345678901234567890123", "1"]),
        ("dose", ["1714557600.123456789", "1.5"]),
        ("dose", ["NA", "NA"]),
        ("dose", ["NA", "None", "3"]),
        ("dose", ["0x10", "0x11"]),
        ("dose", [" two ", "\N{MINUS SIGN}"]),
    ],
)
def test_a_column_stays_text_if_numbers_would_lose_something(tmp_path, name, cells):
    assert read(tmp_path, name, cells)[name].tolist() == cells


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("dose", ["2.50", "3.10", "0"], [2.5, 3.1, 0.0]),
        ("y", ["2.5", "2.50", "NA", ""], [2.5, 2.5, None, None]),
        ("dose", ["3", "NA"], [3, None]),
        ("dose", ["1e-05", "2.000000000000000000e+00"], [1e-5, 2.0]),
        ("dose", ["900000000000000001", ""], [900000000000000001, None]),
        ("dose", ["TRUE", "", "FALSE"], [True, None, False]),
    ],
)
def test_any_other_column_gets_its_type(tmp_path, name, cells, expected):
    assert repr(values.of_column(read(tmp_path, name, cells)[name])) == repr(expected)


def test_codes_that_are_equal_as_numbers_are_two_recordings(tmp_path):
    table = read(tmp_path, "dish", ["7.2", "7.20", "7.2"])
    assert tables.read_detections(table, by="dish").recordings.tolist() == [0, 1, 0]
