"""Tells a run's own files from the user's, and swaps one run for another file by file."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from alignnet_io.files import outputs, store

CONFIG, METRICS = "config.json", "metrics.json"
EXPORTS = ("saved_model", "saved_memory")
MODELS = ("model", "question_only", "memory")
PROGRESS = ("checkpoints", "tensorboard")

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
    """The config.json of the run in `folder`, or None if there is none that a run wrote."""
    with contextlib.suppress(OSError, ValueError):
        match config := json.loads((folder / CONFIG).read_bytes()):
            case {"format_version": int(), "run": str(), "settings": {}, "versions": {"python": _}}:
                return None if (folder / CONFIG).is_symlink() else config
    return None


def examples(config: Mapping[str, Any]) -> tuple[str, ...]:
    """The pictures and sample inputs that such a run leaves beside its config.json."""
    if config["run"] == "nsm":
        in_rooms = str(config["settings"].get("dataset")).startswith("room_qa")
        return ("scene.json", "walk.png", *(("walk.csv", "memory.png") if in_rooms else ()))
    if config["run"] == "aligner":
        return ("slots.png",) if config["settings"].get("data") else ("pairs.png", "memory.png")
    return ()


def contents(folder: Path, names: Iterable[str]) -> set[str]:
    """The files, links and empty subfolders at or under these names, relative to `folder`."""
    found = set()
    for name in names:
        path = folder / name
        if path.is_dir() and not path.is_symlink():
            below = contents(folder, [f"{name}/{entry}" for entry in os.listdir(path)])
            found |= below or ({name} if "/" in name else set())
        elif os.path.lexists(path):
            found.add(name)
    return found


def owned(folder: Path) -> set[str]:
    """Those of the contents of `folder` that its run wrote."""
    config = read_config(folder)
    if config is None:
        return set()
    names = contents(folder, [METRICS, *examples(config), *MODELS, *EXPORTS, *PROGRESS])
    return {CONFIG} | {name for name in names if _is_owned(folder, name, config)}


def _is_owned(folder: Path, name: str, config: Mapping[str, Any]) -> bool:
    path = folder / name
    is_example = name in examples(config)
    if path.is_symlink() or not (is_example or name == METRICS or _LAYOUT.fullmatch(name)):
        return False
    if name == METRICS or path.is_dir():
        return True
    if (listed := config.get("files")) is not None:
        # Nobody edits a checkpoint, so one that differs is damaged, and still the run's.
        is_progress = name.startswith(PROGRESS)
        return name in listed and (is_progress or listed[name] == outputs.checksum(path))
    if "files" in config:  # The run has not finished.
        return not is_example or (folder / MODELS[0]).exists()
    # Release 0.1.0 kept no list and stamped nothing. It wrote one sample request for each export,
    # and its examples after its export.
    if path.name.startswith("sample_request_"):
        return False
    return not is_example or any((folder / name).exists() for name in (EXPORTS[0], METRICS))


def checksums(folder: Path) -> dict[str, str]:
    """The list of its files that a run keeps in config.json when it finishes."""
    names = sorted(owned(folder) - {CONFIG, METRICS})
    return {name: outputs.checksum(folder / name) for name in names if (folder / name).is_file()}


def obstacles(folder: Path, wanted: Mapping[str, Any], *, replacing: bool) -> set[str]:
    """What the user has in the places where the run `wanted` will write.

    A run needs its subfolders to itself, except for those of a run that is already there: a
    resumed run only adds to its checkpoints and logs, and a replacement is moved in file by file.
    """
    subfolders = (*MODELS, *EXPORTS, *PROGRESS)
    theirs = contents(folder, [CONFIG, METRICS, *examples(wanted), *subfolders]) - owned(folder)
    if replacing:
        return {
            name
            for name in theirs
            if "/" not in name or (_LAYOUT.fullmatch(name) and not name.startswith(PROGRESS))
        }
    return {name for name in theirs if not (name.startswith(PROGRESS) and read_config(folder))}


def refuse(folder: Path, obstacles: set[str]) -> None:
    """Raises an error that names the first of the obstacles, if there are any."""
    if obstacles:
        more = f" and {len(obstacles) - 1} more" if len(obstacles) > 1 else ""
        raise FileExistsError(
            f"{folder} holds files that no run wrote, or that have changed since, where this run "
            f"must write: {min(obstacles)}{more}. Move them, or choose another --output_dir."
        )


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
    """Moves the finished run in `new` into `folder`, in place of the run that is there.

    If the process is killed on the way, a second call does the rest.
    """
    arriving, old = contents(new, os.listdir(new)), owned(folder)
    taken = contents(folder, {name.split("/")[0] for name in arriving}) - old
    refuse(folder, {t for t in taken for name in arriving if _overlap(Path(t), Path(name))})
    # What has already been moved is in the new run's list.
    listed = (read_config(new) or read_config(folder) or {}).get("files") or {}
    remove(folder, old & {METRICS})
    remove(folder, old - arriving - listed.keys() - {CONFIG, METRICS})
    for name in sorted(arriving, key=lambda name: (name == METRICS, name == CONFIG)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (new / name).replace(folder / name)
        _prune(new, name)


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _prune(folder: Path, name: str) -> None:
    with contextlib.suppress(OSError):  # Only an empty folder can be removed.
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
