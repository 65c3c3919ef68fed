import numpy as np
import pandas as pd
import pytest

from alignnet_io import tables
from tests.alignnet_io.detections.walkers import numbers, tracked


@pytest.mark.parametrize(
    "box",
    [
        "{'x1': 10.5, 'y1': 20, 'x2': 50, 'y2': 8e1}",
        "[10.5, 20, 50, 80]",
        "[10.5 20.  50.  80. ]",
        "(np.float64(10.5), np.float64(20), np.float64(50), np.float64(80))",
        "tensor([10.5, 20., 50., 80.], device='cpu')",
    ],
)
def test_a_box_in_one_cell_is_read_and_written_as_it_was(tmp_path, box):
    table = pd.DataFrame({"frame": [1, 2], "box": box, "outline": ["[1, 2]", "[1, 2, 3, 4]"]})
    table.to_csv(tmp_path / "in.csv", index=False)
    assert numbers(tmp_path / "in.csv")[1].tolist() == [2, 10.5, 20, 50, 80]
    file = tables.TableFile.read(tmp_path / "in.csv")
    file.write(tracked(file), tmp_path / "out.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv").iloc[:, :-2], table)


def test_parquets_lists_and_structs_become_columns(tmp_path):
    points = {"x": [1.5, 2.5], "y": [3.5, 4.5]}
    table = pd.DataFrame({"frame": [1, 2], "pose": [points] * 2, "code": [[0.25, 0.5], None]})
    table.to_parquet(tmp_path / "in.parquet")
    expected = [[1, 1.5, 3.5, 2.5, 4.5, 0.25, 0.5], [2, 1.5, 3.5, 2.5, 4.5, np.nan, np.nan]]
    np.testing.assert_array_equal(numbers(tmp_path / "in.parquet"), expected)
