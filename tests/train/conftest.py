from unittest import mock

import pytest

from tfds_builders import EpisodicSortOfClevr, Room


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    """A TFDS folder in which a few rooms and episodes are already generated."""
    folder = str(tmp_path_factory.mktemp("tfds"))
    for builder, sizes in ((Room, (400, 60, 40)), (EpisodicSortOfClevr, (30, 1, 1))):
        for config in builder.BUILDER_CONFIGS[:2]:
            with mock.patch.object(config, "sizes", sizes):
                builder(data_dir=folder, config=config).download_and_prepare()
    return folder
