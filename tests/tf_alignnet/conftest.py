import numpy as np
import pytest

import tf_alignnet as an
from tf_alignnet.keras2 import keras


@pytest.fixture(scope="session")
def sets():
    """Sets of five objects whose features have very different units."""
    return np.random.default_rng(0).random((3000, 5, 4)).astype("f") * [1, 1, 100, 0.01] + 7


@pytest.fixture(scope="session")
def noise():
    return (0.02, 0.02, 2.0, 0.0002)


@pytest.fixture(scope="session")
def trained(sets, noise):
    """A model of the preset that needs only a few hundred steps."""
    keras.utils.set_random_seed(0)
    model = an.AlignNet.from_preset("small", steps=200)
    model.fit(an.make_pairs(sets[:1600], noise=noise).batch(32), epochs=4, verbose=0)
    return model
