import numpy as np
import pandas as pd
import pytest

from alignnet_io.detections import Detections
from tf_alignnet.tracking.features.geometry import geometry


@pytest.mark.parametrize(
    "box",
    [
        {"x": 20, "y": 50, "w": 20, "h": 60},
        {"left": 10, "top": 20, "width": 20, "height": 60},
        {"x1": 10, "y1": 20, "x2": 30, "y2": 80},
    ],
)
def test_every_form_of_a_box_gives_one_centre_and_size(box):
    rows = pd.DataFrame([{"frame": 0, **box}])
    found = Detections.find(rows)
    centre, size, _ = geometry(found.columns, found.values)
    np.testing.assert_allclose([centre[0], np.exp(size[0])], [[20, 50], [20, 60]])
