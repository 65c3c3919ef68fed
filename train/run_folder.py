"""The folder that holds one training run, and the rules for resuming or replacing it.

A run that replaces another is made in a hidden subfolder, and is moved up when it has finished.
"""

import contextlib
import itertools
import json
import os
import platform
import sys
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from alignnet_io.files import json_files, locks, outputs
from alignnet_io.files.paths import PathLike, local
from alignnet_io.files.stored import FORMAT_VERSION

from . import run_files
from .run_files import CONFIG, METRICS

_REPLACEMENT = ".replacement-"
_LIBRARIES = ("tensorflow", "tf-keras", "tensorflow-gnn", "tensorflow-datasets", "numpy")


class RunFolder:
    """A run's files. It is locked against other processes until `close`.

    Attributes:
        path: Where the run writes. For a run that replaces another, `finish` changes it and the
            paths below it, so show them to the user only afterwards.
    """

    def __init__(self, path: Path) -> None:
        """Creates and locks `path`. Programs call `open` instead."""
        self._home = path
        self._work_in(path)
        outputs.require_writable(path, "--output_dir")
        path.mkdir(parents=True, exist_ok=True)
        self._lock = os.open(path, os.O_RDONLY)
        try:
            locks.take(self._lock)
        except BlockingIOError:
            self.close()
            raise BlockingIOError(
                f"Another process is training in {path}. Wait for it, or choose another "
                "--output_dir."
            ) from None

    @classmethod
    def open(
        cls,
        name: str,
        settings: Mapping[str, Any],
        *,
        output_dir: PathLike | None = None,
        overwrite: bool = False,
        reuse_finished: bool = False,
    ) -> Self:
        """Starts a run, or picks up an interrupted one with the same settings.

        Args:
            name: The kind of run, such as "aligner".
            settings: Everything that decides the result, as JSON values.
            output_dir: The folder. By default, `runs/NAME-1`, `runs/NAME-2` and so on.
            overwrite: Whether `finish` may replace the run that `output_dir` holds.
            reuse_finished: Whether a finished run with these settings is returned as it is.
        """
        wanted = _identity(name, settings)
        run = cls._first_free(wanted) if output_dir is None else cls(local(output_dir))
        try:
            for replacement in list(run.path.glob(f"{_REPLACEMENT}*")):
                if any((replacement / name).exists() for name in (METRICS, run_files.REPLACED)):
                    run._move_up(replacement)  # It had finished, and was stopped in the swap.
            if reuse_finished and run.finished and not _conflict(run.path, wanted):
                return run
            run._work_in(_choose_place(run.path, wanted, overwrite))
            if _started(run.path):
                run._clear_unfinished_results()
            else:
                config = {"format_version": FORMAT_VERSION, **wanted, "versions": _versions()}
                run._write(CONFIG, config)
            run.record(overwrite=overwrite, files=None)
        except BaseException:
            run.close()
            raise
        return run

    @classmethod
    def _first_free(cls, wanted: dict[str, Any]) -> Self:
        for number in itertools.count(1):
            path = Path("runs") / f"{wanted['run']}-{number}"
            never_started = run_files.read_config(path) and not _started(path)
            if not os.path.lexists(path) or never_started or _resumable(path, wanted):
                with contextlib.suppress(BlockingIOError):
                    return cls(path)
        raise AssertionError("unreachable")

    @property
    def finished(self) -> bool:
        """Whether the run has reached its end."""
        return (self.path / METRICS).exists()

    def metrics(self) -> dict[str, Any]:
        """What `finish` stored."""
        return read_json(self.path / METRICS)

    def record(self, **details: Any) -> None:
        """Adds to config.json what the settings resolved to, such as a preset's sizes."""
        self._write(CONFIG, read_json(self.path / CONFIG) | details)

    def finish(self, metrics: Mapping[str, Any]) -> None:
        """Writes metrics.json, which marks the run as finished, and replaces the old run."""
        self.record(files=run_files.checksums(self.path))
        self._write(METRICS, metrics)
        if self.path != self._home:
            self._move_up(self.path)

    def close(self) -> None:
        """Releases the lock."""
        if self.path != self._home and not _started(self.path):
            _discard(self.path)
        os.close(self._lock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _work_in(self, path: Path) -> None:
        self.path = path
        self.model = path / "model"
        self.saved_model = path / "saved_model"
        self.saved_memory = path / "saved_memory"
        self.checkpoints = path / "checkpoints"
        self.tensorboard = path / "tensorboard"

    def _write(self, name: str, value: Any) -> None:
        outputs.write_json(self.path / name, value, overwrite=True)

    def _clear_unfinished_results(self) -> None:
        """Deletes what a run stopped near its end has exported and drawn, as it does so again."""
        kept = (CONFIG, *run_files.MODELS, *run_files.PROGRESS)
        run_files.remove(
            self.path, [n for n in run_files.owned(self.path) if not n.startswith(kept)]
        )

    def _move_up(self, replacement: Path) -> None:
        run_files.swap(self._home, replacement)
        self._work_in(self._home)
        for abandoned in list(self._home.glob(f"{_REPLACEMENT}*")):
            _discard(abandoned)
        for version in self.saved_model.glob("[0-9]*"):
            if version.name != "1":
                print(
                    f"Kept {version}, which no run wrote. TF Serving prefers it to version 1.",
                    file=sys.stderr,
                )


@contextlib.contextmanager
def follow_run(
    name: str, settings: Mapping[str, Any], *, output_dir: str, overwrite: bool
) -> Iterator[RunFolder]:
    """For a worker other than the chief: a scratch run that reads the chief's checkpoints."""
    shared = _choose_place(local(output_dir), _identity(name, settings), overwrite)
    with (
        tempfile.TemporaryDirectory() as scratch,
        RunFolder.open(name, settings, output_dir=scratch) as run,
    ):
        run.checkpoints = shared / run.checkpoints.name
        yield run


def earlier_settings(name: str, output_dir: PathLike) -> dict[str, Any]:
    """The settings of an interrupted run of an earlier release, whose defaults may differ."""
    path = local(output_dir)
    config = run_files.read_config(path)
    if config is None or config["run"] != name or config["format_version"] >= FORMAT_VERSION:
        return {}
    return config["settings"] if _started(path) and not (path / METRICS).exists() else {}


def read_json(path: Path) -> dict[str, Any]:
    """The JSON object in a file, or an error that names the file."""
    value = json_files.read(path)
    if not isinstance(value, dict):
        raise ValueError(f"{path} is damaged: it holds no JSON object.")
    return value


def _identity(name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {"run": name, "settings": json.loads(json.dumps(settings))}


def _choose_place(home: Path, wanted: dict[str, Any], overwrite: bool) -> Path:
    """Where the run is made: in `home`, or beside the run that it replaces.

    It changes nothing, and the chief's `open` does not change its answer, so all workers agree.
    """
    replacing = False
    if _started(home):
        if overwrite:
            # Only a run that --overwrite itself began is resumed by it.
            began_so = read_json(home / CONFIG).get("overwrite")
            replacing = not (began_so and _resumable(home, wanted))
        elif not _resumable(home, wanted):
            run = "a finished run" if (home / METRICS).exists() else "a run"
            raise FileExistsError(
                f"{home} holds {run}{_conflict(home, wanted)}. Choose another --output_dir, or "
                "pass --overwrite to replace it."
            )
    run_files.require_room(home, wanted, replacing=replacing)
    key = zlib.crc32(json.dumps(wanted, sort_keys=True).encode())
    return home / f"{_REPLACEMENT}{key:08x}" if replacing else home


def _started(path: Path) -> bool:
    """Whether `path` holds more of a run than its settings, which is all that bad input leaves."""
    if run_files.read_config(path) is None:
        return False
    return any((path / name).exists() for name in (METRICS, *run_files.PROGRESS, *run_files.MODELS))


def _resumable(path: Path, wanted: dict[str, Any]) -> bool:
    return not (path / METRICS).exists() and not _conflict(path, wanted)


def _conflict(path: Path, wanted: dict[str, Any]) -> str:
    """How the run in `path` differs from `wanted`, as words to follow "a run"; or nothing."""
    config = run_files.read_config(path)
    if config is None:
        return " without a config.json"
    if config["format_version"] > FORMAT_VERSION:
        return f" of format {config['format_version']}, which this release does not know"
    if config["run"] != wanted["run"]:
        return f" of another kind ({config['run']})"
    # A setting that the stored run lacks came with a later release, and does not block resuming.
    changes = [
        f"{key}={value}, not {wanted['settings'].get(key)}"
        for key, value in config["settings"].items()
        if wanted["settings"].get(key) != value
    ]
    return f" with other settings ({'; '.join(changes)})" if changes else ""


def _discard(replacement: Path) -> None:
    run_files.remove(replacement, run_files.owned(replacement))
    with contextlib.suppress(OSError):  # Something of the user's may be in it.
        replacement.rmdir()


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in ("tf-alignnet", *_LIBRARIES):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions
