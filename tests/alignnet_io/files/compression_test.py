import gzip
import random
import zipfile

import pytest

from alignnet_io.files import compression

CONTENT = "café,1\r\n".encode("cp1252") * 100


def write(path, content=CONTENT):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("folder/a.csv", content)
            archive.writestr("__MACOSX/folder/._a.csv", b"\0")
    else:
        with compression.create(path) as stream:
            stream.write(content)
    return path.rename(path.with_name("data"))


@pytest.mark.parametrize("suffix", [".csv", ".zip", *compression.WRITTEN_SUFFIXES])
def test_the_content_tells_the_compression_and_the_limit_is_on_the_unpacked_size(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}")
    assert (path.stat().st_size < len(CONTENT)) == (suffix != ".csv")
    assert compression.read_text(path, limit=800) == "café,1\r\n" * 100
    with compression.open_text(path, limit=800) as stream:
        assert list(stream) == ["café,1\n"] * 100
    with pytest.raises(ValueError, match=r"data.* is past the limit of 799 bytes"):
        compression.read_text(path, limit=799)


@pytest.mark.parametrize("suffix", [".zip", *compression.WRITTEN_SUFFIXES])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"data is .*damaged"):
        compression.read_text(path, limit=800)


@pytest.mark.parametrize("name", ["bomb.bz2", "bomb.zip"])
def test_a_bomb_is_refused_long_before_the_limit(tmp_path, monkeypatch, name):
    monkeypatch.setattr(compression, "_SAMPLE_BYTES", 0)
    path = write(tmp_path / name, b" " * 2**20)
    with pytest.raises(ValueError, match="200 times its size"):
        compression.read_text(path, limit=2**40)


def test_a_large_file_is_judged_by_its_start(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "_SAMPLE_BYTES", 0)
    part = gzip.compress(random.Random(0).randbytes(2**20), 1)
    (tmp_path / "large").write_bytes(part * 3 + b"damage that is never reached" * 2**18)
    with pytest.raises(ValueError, match="past the limit of 4,194,304 bytes"):
        compression.read_text(tmp_path / "large", limit=2**22)


def test_what_is_not_one_file_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("a", "1")
        archive.writestr("b", "2")
    with pytest.raises(ValueError, match="a zip of 2 files"):
        compression.read_text(tmp_path / "two.zip", limit=9)
    with pytest.raises(OSError, match="is a folder"):
        compression.read_text(tmp_path, limit=9)
