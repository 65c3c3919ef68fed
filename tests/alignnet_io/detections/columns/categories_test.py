import numpy as np
import pandas as pd
import pytest

from tests.alignnet_io.detections.walkers import find_columns

ROWS = pd.DataFrame({"frame": [0, 0, 0, 1, 1, 1], "x": np.arange(6) / 7, "y": 0.5})


@pytest.mark.parametrize(
    ("name", "values", "is_class"),
    [
        ("class_id", [0, 1, 2] * 2, True),
        ("Species", ["fly", "bee", "fly"] * 2, True),
        ("label", [1, 1, 2] * 2, True),
        ("label", [1, 2, 3] * 2, False),
        ("class", ["car"] * 6, False),
    ],
)
def test_a_class_is_found_by_its_name_unless_it_is_constant_or_like_ids(name, values, is_class):
    assert find_columns(ROWS.assign(**{name: values})).category == (name if is_class else None)


def test_text_becomes_codes_and_an_empty_or_new_class_is_unknown():
    columns = find_columns(ROWS.assign(kind=["fly", "bee", "fly"] * 2), category="kind")
    later = ROWS.assign(kind=["bee", " fly", "", None, "ant", "fly"])
    np.testing.assert_array_equal(columns.read(later)[:, -1], [0, 1, np.nan, np.nan, np.nan, 1])
