import concurrent.futures
import errno
import os
from pathlib import Path

import pytest

from alignnet_io.files import outputs


def write(path, text, **options):
    with outputs.file(path, **options) as partial:
        partial.write_text(text)


def write_folder(path, text, **options):
    def is_ours(folder):
        return os.listdir(folder) == ["ours"]

    with outputs.folder(path, kind="model", is_ours=is_ours, **options) as new:
        (new / "ours").write_text(text)


def test_a_file_is_replaced_only_when_told_and_keeps_its_mode(tmp_path):
    path = tmp_path / "new" / "out.txt"
    write(path, "one")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write(path, "two")
    assert path.read_text() == "one"
    path.chmod(0o600)
    write(path, "three", overwrite=True)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("three", 0o600)
    assert os.listdir(path.parent) == ["out.txt"]


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(FileExistsError), outputs.file(tmp_path / "out") as partial:
        partial.write_text("ours")
        (tmp_path / "out").write_text("mine")
    assert (tmp_path / "out").read_text() == "mine"


def test_a_link_stays_a_link_and_protects_its_target(tmp_path):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to(target)
    write(link, "one")
    assert link.is_symlink() and target.read_text() == "one"
    target.write_text("mine")
    with pytest.raises(FileExistsError):
        write(link, "two")


@pytest.mark.parametrize("source", ["data/a.zip", "data/a.zip/entry.json", "data", "link"])
def test_an_input_is_never_an_output(tmp_path, source):
    path = tmp_path / "data" / "a.zip"
    path.parent.mkdir()
    path.write_text("mine")
    (tmp_path / "link").symlink_to(path)
    with pytest.raises(FileExistsError, match=r"never overwritten.*--output"):
        outputs.reserve_file(
            path, overwrite=True, inputs=[None, tmp_path / source], flag="--output"
        )


def test_a_full_disk_gives_one_line_and_keeps_the_old_file(tmp_path):
    write(tmp_path / "out", "old")
    message = r"^Cannot write \S+out: No space left on device. Free some space, and try again.$"
    with (
        pytest.raises(OSError, match=message),
        outputs.file(tmp_path / "out", overwrite=True) as partial,
    ):
        partial.write_text("ha")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_failure_to_read_is_not_blamed_on_the_output(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"), outputs.file(tmp_path / "out"):
        (tmp_path / "absent").read_text()


def test_a_folder_is_replaced_only_if_it_is_ours_and_overwrite_is_given(tmp_path):
    folder = tmp_path / "model"
    write_folder(folder, "one")
    with pytest.raises(FileExistsError, match="holds a model"):
        write_folder(folder, "two")
    write_folder(folder, "two", overwrite=True)
    (folder / "notes").write_text("mine")
    with pytest.raises(FileExistsError, match="other files"):
        write_folder(folder, "three", overwrite=True)
    assert sorted(path.read_text() for path in folder.iterdir()) == ["mine", "two"]


def test_an_interrupted_swap_puts_the_old_folder_back(tmp_path, monkeypatch):
    write_folder(tmp_path / "model", "old")
    rename = Path.rename

    def interrupted(source, target):
        if source.name == "new":
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "model", "new", overwrite=True)
    assert [path.read_text() for path in tmp_path.glob("*/*")] == ["old"]


@pytest.mark.parametrize("name", ["gs://bucket/out", Path("s3://bucket/out"), "https://host/a"])
def test_an_address_is_refused_and_not_taken_for_a_folder(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for writer in (write, write_folder):
        with pytest.raises(ValueError, match=r"is a \w+:// address"):
            writer(name, "text")
    assert os.listdir() == []


def test_a_reserved_output_is_nobody_elses_until_the_command_ends(tmp_path):
    path = tmp_path / "new" / "out"
    with concurrent.futures.ThreadPoolExecutor(1) as other:
        with outputs.reservations():
            outputs.reserve_file(path)
            with pytest.raises(BlockingIOError, match="Another process is writing"):
                other.submit(write, path, "theirs", overwrite=True).result()
            write(path, "ours")
        assert path.read_text() == "ours"
        other.submit(write, path, "theirs", overwrite=True).result()
    assert [file.read_text() for file in path.parent.iterdir()] == ["theirs"]


def test_a_reservation_that_is_not_used_leaves_nothing(tmp_path):
    with outputs.reservations():
        outputs.reserve_file(tmp_path / "a" / "b" / "out")
    assert os.listdir(tmp_path) == []
