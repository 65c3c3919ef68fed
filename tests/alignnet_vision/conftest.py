import pytest

from alignnet_vision.detector import load_detector
from tests import tiny_encoders


@pytest.fixture(scope="session")
def detector(tmp_path_factory):
    return load_detector(tiny_encoders.write(tmp_path_factory.mktemp("weights")))
