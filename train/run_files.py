"""Tells a run's own files from the user's, and swaps one run for another."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from alignnet_io.files import json_files, migrations, outputs, store
from alignnet_io.files.stored import FORMAT_VERSION

CONFIG, METRICS = "config.json", "metrics.json"
EXPORTS = ("saved_model", "saved_memory")
MODELS = ("model", "question_only", "memory")
PROGRESS = ("checkpoints", "tensorboard")
# Where the old run lies, within the new one's folder, while the two are swapped.
REPLACED = ".replaced"

_SUBFOLDERS = (*MODELS, *EXPORTS, *PROGRESS)
# The models that a run trains beside its own.
_PART = """(
    (aligner | relation_network | perfect_memory | all_observations | last_observation
    | question_only)/)?"""
_SHARDS = r"\.(index|data-\d+-of-\d+)"
# Every path that a run writes in its subfolders, including what a killed process leaves behind.
_LAYOUT = re.compile(
    rf"""
    ({"|".join(MODELS)})/(config\.json | {store.PARTS})
    | ({"|".join(EXPORTS)})/(
        1/((saved_model|fingerprint)\.pb | variables/variables{_SHARDS} | assets
            | assets\.extra/(tf_serving_warmup_requests | sample_request(_\w+)?\.json))
        | \.partial-.*)
    | checkpoints/{_PART}(checkpoint | ckpt-\d+{_SHARDS} | ckpt-\d+_temp(/part-.*)? | \.partial-.*)
    | tensorboard/{_PART}events\.out\.tfevents\.\d+\..*\.v2
    """,
    re.VERBOSE,
)


def read_config(folder: Path) -> dict[str, Any] | None:
    """The config.json of the run in `folder`, upgraded, or None if no run wrote one."""
    if (folder / CONFIG).is_symlink():
        return None
    with contextlib.suppress(OSError, ValueError):
        match config := json_files.read(folder / CONFIG):
            case {"format_version": int(), "run": str(), "settings": {}, "versions": {"python": _}}:
                is_old = config["format_version"] < FORMAT_VERSION
                return migrations.runs.upgrade(config) if is_old else config
    return None


def owned(folder: Path) -> set[str]:
    """The paths in `folder` that its run wrote, and that the user has not edited."""
    config = read_config(folder)
    if config is None:
        return set()
    examples = _examples(config)
    names = {name for name in _contents(folder, _SUBFOLDERS) if _LAYOUT.fullmatch(name)}
    if (folder / MODELS[0]).exists():  # A run draws its examples after it has saved its model.
        names |= _contents(folder, examples)
    if (listed := config.get("files")) is not None:
        names = {name for name in names if _is_as_listed(folder, name, listed)}
    names |= _contents(folder, [CONFIG, METRICS])
    return {name for name in names if not (folder / name).is_symlink()}


def checksums(folder: Path) -> dict[str, str]:
    """The list of its files that a run keeps in config.json when it finishes."""
    names = sorted(owned(folder) - {CONFIG, METRICS})
    return {name: outputs.checksum(folder / name) for name in names if (folder / name).is_file()}


def require_room(folder: Path, wanted: Mapping[str, Any], *, replacing: bool) -> None:
    """Raises an error if the user has files where the run `wanted` will write.

    A new run needs its subfolders to itself. One that is resumed only adds to its checkpoints and
    logs, and one that replaces another takes over whatever the user keeps in them.
    """
    theirs = _contents(folder, [CONFIG, METRICS, *_examples(wanted), *_SUBFOLDERS]) - owned(folder)
    if read_config(folder):
        theirs = {name for name in theirs if not ("/" in name and name.startswith(PROGRESS))}
    if replacing:
        theirs = {name for name in theirs if "/" not in name or _LAYOUT.fullmatch(name)}
    _refuse(folder, theirs)


def remove(folder: Path, names: Iterable[str]) -> None:
    """Deletes these contents of `folder`, and the subfolders that this leaves empty."""
    # config.json says whose the others are, so it goes last.
    for name in sorted(names, key=lambda name: (name == CONFIG, "/" in name)):
        if (folder / name).is_dir():
            (folder / name).rmdir()
        else:
            (folder / name).unlink()
        _prune(folder, name)


def swap(folder: Path, new: Path) -> None:
    """Puts the finished run in `new` in the place of that in `folder`, a subfolder at a time.

    If the process is killed on the way, a second call does the rest.
    """
    old = new / REPLACED
    if (new / CONFIG).exists() and (folder / CONFIG).exists():
        _set_aside(folder, old, arriving=_contents(new, os.listdir(new)))
    for name in sorted(set(os.listdir(new)) - {REPLACED}, key=_config_first_and_metrics_last):
        (new / name).replace(folder / name)
    for name in _contents(old, _SUBFOLDERS) - owned(old):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (old / name).replace(folder / name)
        _prune(old, name)
    remove(old, owned(old))
    _prune(folder, (old / CONFIG).relative_to(folder).as_posix())


def _set_aside(folder: Path, aside: Path, arriving: set[str]) -> None:
    ours = owned(folder)
    theirs = _contents(folder, {_top(name) for name in arriving} - {REPLACED}) - ours
    _refuse(folder, {name for name in theirs if any(_overlap(name, new) for new in arriving)})
    aside.mkdir(exist_ok=True)
    leaving = {_top(name) for name in ours | arriving} - {REPLACED}
    # The model goes after the examples, which are known to be the run's while it is there.
    for name in sorted(leaving, key=lambda name: (name == CONFIG, name in MODELS, name != METRICS)):
        if (folder / name).exists():
            (folder / name).replace(aside / name)


def _config_first_and_metrics_last(name: str) -> tuple[bool, bool]:
    return name != CONFIG, name == METRICS


def _examples(config: Mapping[str, Any]) -> tuple[str, ...]:
    """The pictures and sample inputs that such a run leaves beside its config.json."""
    if config["run"] == "nsm":
        in_rooms = str(config["settings"].get("dataset")).startswith("room_qa")
        return ("scene.json", "walk.png", *(("walk.csv", "memory.png") if in_rooms else ()))
    if config["run"] == "aligner":
        return ("slots.png",) if config["settings"].get("data") else ("pairs.png", "memory.png")
    return ()


def _contents(folder: Path, names: Iterable[str]) -> set[str]:
    """The files, links and empty subfolders at or under these names, relative to `folder`."""
    found = set()
    for name in names:
        path = folder / name
        if path.is_dir() and not path.is_symlink():
            below = _contents(folder, [f"{name}/{entry}" for entry in os.listdir(path)])
            found |= below or ({name} if "/" in name else set())
        elif os.path.lexists(path):
            found.add(name)
    return found


def _is_as_listed(folder: Path, name: str, listed: Mapping[str, str]) -> bool:
    if not (folder / name).is_file():
        return True
    if name.startswith(PROGRESS):  # Nobody edits a checkpoint: one that differs is damaged.
        return name in listed
    return listed.get(name) == outputs.checksum(folder / name)


def _refuse(folder: Path, obstacles: set[str]) -> None:
    if obstacles:
        more = f" and {len(obstacles) - 1} more" if len(obstacles) > 1 else ""
        raise FileExistsError(
            f"{folder} holds files that no run wrote, or that have changed since, where this run "
            f"must write: {min(obstacles)}{more}. Move them, or choose another --output_dir."
        )


def _top(name: str) -> str:
    return name.partition("/")[0]


def _overlap(one: str, other: str) -> bool:
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)


def _prune(folder: Path, name: str) -> None:
    with contextlib.suppress(OSError):  # Only an empty folder can be removed.
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
