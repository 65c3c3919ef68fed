import numpy as np
import pytest

from tf_alignnet.tracking.cues.classes import label_changes


@pytest.mark.parametrize(
    ("labels", "changes"),
    [
        pytest.param([[0, 1], [0, 1], [1, 0], [1, 0]], 0, id="two tracklets trade objects"),
        pytest.param([[0, 1], [1, 1], [0, 1], [0, 1]], 2, id="a label flickers"),
        pytest.param([[0, 1], [1, 0], [0, 1], [0, 1]], 4, id="two flicker at once"),
        pytest.param([[0, 1], [0, 1], [1, 1], [1, 1]], 1, id="a label changes for good"),
        pytest.param([[0, 1], [np.nan, 1], [0, 1], [0, 1]], 0, id="a label is missing"),
        pytest.param([[0, 1]], 0, id="no links"),
    ],
)
def test_a_wrong_link_between_classes_is_no_change_of_label(labels, changes):
    ranks, tracklets = np.indices(np.shape(labels)).reshape(2, -1)
    assert label_changes(np.ravel(labels), ranks, tracklets).sum() == changes
