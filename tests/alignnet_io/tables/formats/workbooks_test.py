import numpy as np
import openpyxl
import pandas as pd
import pytest

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import numbers, walkers, with_ids


def test_each_sheet_of_detections_is_a_recording_unless_one_is_named(tmp_path):
    path, table = tmp_path / "in.xlsx", walkers().assign(x=1.125)
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["mice"]}).to_excel(book, sheet_name="notes")
        table.to_excel(book, sheet_name="day 1", index=False, startrow=2)
        table[["y", "x", "frame"]].to_excel(book, sheet_name="day 2", index=False)
    file = tables.TableFile.read(path)
    assert tables.find_columns(file.table).by == ("sheet",) and "'notes'" in file.describe()
    np.testing.assert_allclose(numbers(path), pd.concat([table, table]))
    np.testing.assert_allclose(numbers(path, sheet="day 2"), table)
    with pytest.raises(ValueError, match="no sheet 'day 3'; the sheets are 'notes', 'day 1'"):
        tables.read_table(path, sheet="day 3")


def test_text_stays_text_and_long_numbers_stay_whole(tmp_path):
    (tmp_path / "in.csv").write_text("time,x,note\n1714557600000000001,2.5,=1+1\n")
    file = tables.TableFile.read(tmp_path / "in.csv")
    file.write(with_ids(file), tmp_path / "out.xlsx")
    _, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    assert [cell.value for cell in row] == ["1714557600000000001", 2.5, "=1+1", 0, 0.5]
    assert row[2].data_type == "s"
