import json

import pytest

from train.run_folder import RunFolder, atomic_file


def start(folder, settings=None, **options):
    return RunFolder.open("aligner", settings or {"seed": 0}, output_dir=folder, **options)


def test_default_folders_resume_an_interrupted_run_and_pass_over_the_others(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with start(None) as first, start(None) as while_locked:
        assert (first.path.name, while_locked.path.name) == ("aligner-1", "aligner-2")
        first.checkpoints.mkdir()
        while_locked.checkpoints.mkdir()
    with start(None, {"seed": 1}) as other:
        assert other.path.name == "aligner-3"
    with start(None) as resumed:
        assert resumed.path.name == "aligner-1"
        resumed.finish({"accuracy": 0.5})
    with start(None) as after_finishing:
        assert after_finishing.path.name == "aligner-2"


def test_a_finished_or_different_run_is_replaced_only_when_told(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with start(tmp_path) as run:
        run.finish({"accuracy": 0.5})
    with pytest.raises(FileExistsError, match="a finished run"):
        start(tmp_path)
    with pytest.raises(FileExistsError, match="seed=0, not 1"):
        start(tmp_path, {"seed": 1})
    with start(tmp_path, reuse_finished=True) as run:
        assert run.metrics() == {"accuracy": 0.5}
    with start(tmp_path, {"seed": 1}, overwrite=True) as run:
        assert not run.finished
    assert json.loads((tmp_path / "config.json").read_text())["settings"] == {"seed": 1}
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_run_that_failed_before_it_trained_does_not_block_the_corrected_command(tmp_path):
    start(tmp_path).close()
    start(tmp_path, {"seed": 1}).close()
    assert json.loads((tmp_path / "config.json").read_text())["settings"] == {"seed": 1}


def test_someone_elses_files_are_not_taken_for_a_run(tmp_path):
    (tmp_path / "config.json").write_text('{"theirs": 1}')
    with pytest.raises(FileExistsError, match="without a readable config"):
        start(tmp_path)
    assert (tmp_path / "config.json").read_text() == '{"theirs": 1}'


def test_two_processes_cannot_share_a_folder(tmp_path):
    with start(tmp_path), pytest.raises(BlockingIOError, match="Another process"):
        start(tmp_path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(tmp_path / "a.txt") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [("a.txt", "old")]
