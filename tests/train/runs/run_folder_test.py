import contextlib
import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from alignnet_io.files import outputs
from train.run_folder import RunFolder, earlier_settings, follow_run

RESULTS = ("model/config.json", "model/weights.index", "saved_model/1/saved_model.pb")


def start(folder, settings=None, **options):
    return RunFolder.open("aligner", settings or {"seed": 0}, output_dir=folder, **options)


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def work(run, step):
    """Writes what a program does, with `step` as every file's content."""
    for name in (f"checkpoints/ckpt-{step}.index", *RESULTS):
        put(run.path / name, str(step))
    with outputs.file(run.path / "pairs.png") as partial:
        partial.write_text(str(step))


def train(folder, step, **options):
    with start(folder, {"steps": step}, **options) as run:
        work(run, step)
        run.finish({"steps": step})
    return run


def as_released(folder):
    """Takes away the list of files, which the first release did not keep."""
    config = json.loads((folder / "config.json").read_text())
    del config["files"], config["overwrite"]
    (folder / "config.json").write_text(json.dumps(config))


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
    train(tmp_path, 1)
    with pytest.raises(FileExistsError, match="a finished run"):
        train(tmp_path, 1)
    with pytest.raises(FileExistsError, match="steps=1, not 2"):
        train(tmp_path, 2)
    with start(tmp_path, {"steps": 1}, reuse_finished=True) as run:
        assert run.metrics() == {"steps": 1}
    run = train(tmp_path, 2, overwrite=True)
    assert (run.path, run.model, run.metrics()) == (tmp_path, tmp_path / "model", {"steps": 2})


def test_a_run_that_failed_before_it_trained_does_not_block_the_corrected_command(tmp_path):
    start(tmp_path).close()
    start(tmp_path, {"seed": 1}).close()
    assert json.loads((tmp_path / "config.json").read_text())["settings"] == {"seed": 1}


def test_two_processes_cannot_share_a_folder(tmp_path):
    with start(tmp_path), pytest.raises(BlockingIOError, match="Another process"):
        start(tmp_path)


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    "name", ["config.json", "metrics.json", "pairs.png", "model", "checkpoints/ckpt-1.index"]
)
def test_someone_elses_files_are_not_taken_for_a_run(tmp_path, name, overwrite):
    put(tmp_path / name, '{"format_version": 1, "run": "aligner", "settings": {}}')
    before = files(tmp_path)
    with pytest.raises(FileExistsError, match=f"no run wrote.*{name}"):
        start(tmp_path, overwrite=overwrite)
    assert files(tmp_path) == before


@pytest.mark.parametrize("released", [False, True])
def test_a_replacement_leaves_nothing_of_the_old_run_and_all_of_the_users(tmp_path, released):
    train(tmp_path / "fresh", 2, overwrite=True)
    folder = train(tmp_path / "run", 1).path
    mine = ["walk.png", "model/notes", "checkpoints/best/ckpt-1.index", "saved_model/2/a.pb"]
    if released:
        as_released(folder)
    else:
        mine.append("checkpoints/ckpt-7.index")
    for name in mine:
        put(folder / name)
    train(folder, 2, overwrite=True)
    assert files(folder) == files(tmp_path / "fresh") | dict.fromkeys(mine, b"mine")
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize("name", ["pairs.png", "model/config.json"])
def test_a_file_that_the_user_has_edited_stops_the_replacement_at_once(tmp_path, name):
    train(tmp_path, 1)
    put(tmp_path / name)
    with pytest.raises(FileExistsError, match=name):
        start(tmp_path, overwrite=True)


def test_nothing_is_replaced_through_a_link(tmp_path):
    folder = train(tmp_path / "run", 1).path
    (folder / "model").symlink_to((folder / "model").rename(tmp_path / "elsewhere"))
    with pytest.raises(FileExistsError, match="write: model"):
        start(folder, overwrite=True)


def test_the_old_run_lasts_until_the_new_one_finishes_and_the_same_command_resumes(tmp_path):
    train(tmp_path, 1)
    before = files(tmp_path)
    with start(tmp_path, {"steps": 2}, overwrite=True) as run:
        work(run, 2)
    start(tmp_path, {"steps": "a mistake"}, overwrite=True).close()
    assert files(tmp_path).items() >= before.items()
    assert len(list(tmp_path.glob(".*"))) == 1

    place = {"output_dir": tmp_path, "overwrite": True}
    with follow_run("aligner", {"steps": 2}, **place) as worker:
        assert worker.checkpoints == run.checkpoints
    with start(tmp_path, {"steps": 2}, overwrite=True) as run:
        assert os.listdir(run.checkpoints) == ["ckpt-2.index"]
        assert not run.saved_model.exists()
    train(tmp_path, 3, overwrite=True)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("began_with_overwrite", [False, True])
def test_overwrite_resumes_only_a_run_that_it_began(tmp_path, began_with_overwrite):
    with start(tmp_path, overwrite=began_with_overwrite) as run:
        work(run, 1)
    with start(tmp_path, overwrite=True) as run:
        assert run.checkpoints.exists() == began_with_overwrite


def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_new_run(tmp_path):
    train(tmp_path, 1)
    with start(tmp_path, {"steps": 2}, overwrite=True) as run:
        work(run, 2)
        put(tmp_path / "pairs.png")
        with pytest.raises(FileExistsError, match=r"pairs\.png"):
            run.finish({"steps": 2})
    assert (tmp_path / "pairs.png").rename(tmp_path / "moved").read_text() == "mine"
    with start(tmp_path, {"steps": 2}, reuse_finished=True) as run:
        assert run.metrics() == {"steps": 2}


@pytest.mark.parametrize("released", [False, True])
def test_a_swap_that_is_stopped_at_any_rename_is_completed_later(tmp_path, monkeypatch, released):
    mine = {"model/notes": b"mine"}
    expected = files(train(tmp_path / "fresh", 2, overwrite=True).path) | mine
    folder, replace, stops = tmp_path / "run", Path.replace, 0
    while True:
        renames = itertools.count()

        def killed(source, target, renames=renames, fatal=stops):
            if ".partial-" not in str(source) and next(renames) == fatal:
                raise KeyboardInterrupt
            return replace(source, target)

        put(train(folder, 1).path / "model/notes")
        if released:
            as_released(folder)
        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", killed)
            train(folder, 2, overwrite=True)
            break
        start(folder, {"steps": 2}, reuse_finished=True).close()
        assert files(folder) == expected
        shutil.rmtree(folder)
        stops += 1
    assert stops == 13  # Six entries leave, six arrive, and the user's file goes back.


def test_an_earlier_releases_interrupted_run_lends_its_settings(tmp_path):
    with start(tmp_path, {"preset": "small"}) as run:
        work(run, 1)
    assert earlier_settings("aligner", tmp_path) == {}
    run.record(format_version=1)
    assert earlier_settings("aligner", tmp_path) == {"preset": "small"}
    assert earlier_settings("nsm", tmp_path) == {}
