import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import find_columns, numbers, tracked, walkers


def test_each_sheet_of_detections_is_a_recording_unless_one_is_named(tmp_path):
    path, table = tmp_path / "in.xlsx", walkers().assign(x=1.125)
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["mice"]}).to_excel(book, sheet_name="notes")
        table.to_excel(book, sheet_name="day 1", index=False, startrow=2)
        table[["y", "x", "frame"]].to_excel(book, sheet_name="day 2", index=False)
    file = tables.TableFile.read(path)
    assert find_columns(file.table).by == ("sheet",) and "'notes'" in file.describe()
    np.testing.assert_allclose(numbers(path), pd.concat([table, table]))
    np.testing.assert_allclose(numbers(path, sheet="day 2"), table)
    with pytest.raises(ValueError, match="no sheet 'day 3'; the sheets are 'notes', 'day 1'"):
        tables.read_table(path, sheet="day 3")


def test_text_stays_text_and_long_numbers_stay_whole(tmp_path):
    (tmp_path / "in.csv").write_text("time,x,note\n1714557600000000001,2.5,=1+1\n")
    file = tables.TableFile.read(tmp_path / "in.csv")
    file.write(tracked(file), tmp_path / "out.xlsx")
    _, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    assert [cell.value for cell in row] == ["1714557600000000001", 2.5, "=1+1", 0, 0.5]
    assert row[2].data_type == "s"


def saved(path, rows, hidden=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if hidden:
        book.create_sheet(hidden).sheet_state = "hidden"
    book.save(path)
    return path


def test_a_hidden_sheet_and_formulas_without_values_are_named(tmp_path):
    rows = [["frame", "x", "speed"], [1, 2.5, "=B2/2"], [2, 3.5, "=B3/2"]]
    notes = tables.TableFile.read(saved(tmp_path / "a.xlsx", rows, hidden="old")).describe()
    assert "'old': hidden" in notes and "'speed': formulas" in notes
    with pytest.raises(ValueError, match="'y' holds formulas whose values were never saved"):
        tables.read_table(saved(tmp_path / "b.xlsx", [["frame", "x", "y"], *rows[1:]]))


def test_durations_past_a_day_and_numbers_that_were_typed_as_text_are_read(tmp_path):
    rows = [[datetime.timedelta(hours=20 * n), f"{n},5"] for n in (0, 1, 2, 4)]
    file = tables.TableFile.read(saved(tmp_path / "in.xlsx", [["time", "x"], *rows]))
    assert numbers(file.path).tolist() == [[n, n + 0.5] for n in (0, 1, 2, 4)]
    file.write(tracked(file), tmp_path / "out.xlsx")
    assert [list(r[:2]) for r in openpyxl.load_workbook(tmp_path / "out.xlsx").active.values][
        1:
    ] == rows
