import pytest

import nsm_keras as nsm
from tests import tiny_encoders


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    return tiny_encoders.write(tmp_path_factory.mktemp("weights"))


@pytest.fixture(scope="session")
def scene(weights):
    return nsm.detect(tiny_encoders.photo(), weights=weights)
