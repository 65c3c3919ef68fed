import numpy as np
import pytest
import tensorflow as tf
from scipy.spatial import KDTree

from tf_alignnet.tracking.maths import neighbours


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_nearby_finds_the_nearest_point_and_no_repeated_one(dimensions):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2000, dimensions)).astype(np.float32) ** 3
    queries = points[:500] * np.float32(1.01)
    found = neighbours.nearby(queries, points)
    tensors = map(tf.constant, (queries, points))
    np.testing.assert_array_equal(neighbours.nearby(*tensors), found)
    nearest = KDTree(points).query(queries)[1]
    assert (found == nearest[:, None]).any(axis=1).mean() > 0.96
    assert all(len(set(row[row >= 0])) == (row >= 0).sum() for row in found)
