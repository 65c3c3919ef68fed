import pytest

import nsm_keras as nsm


@pytest.fixture(scope="session")
def model():
    return nsm.pretrained()
