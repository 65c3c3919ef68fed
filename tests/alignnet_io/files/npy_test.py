import numpy as np
import pytest

from alignnet_io.files import npy


def test_arrays_come_back_and_share_one_limit(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", slots=np.arange(4.0), mask=np.ones(4, bool))
    arrays = npy.read_archive(tmp_path / "a.npz", limit=36)
    assert (arrays["slots"].tolist(), arrays["mask"].all()) == ([0, 1, 2, 3], True)
    with pytest.raises(ValueError, match="36 bytes of numbers, and the limit is 35"):
        npy.read_archive(tmp_path / "a.npz", limit=35)


@pytest.mark.parametrize(
    ("descr", "shape", "message"),
    [
        ("<f8", (10**6, 10**6), "the limit is"),
        ("<f8", (10**6, 10**6, 0), "the limit is"),
        ("<f8", (3,), "ends before"),
        ("|O", (3,), "not numbers"),
    ],
)
def test_a_header_is_refused_before_its_array_is_loaded(tmp_path, descr, shape, message):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": descr, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ValueError, match=message):
        npy.read(tmp_path / "a.npy")
