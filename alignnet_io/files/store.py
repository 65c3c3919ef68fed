"""Stores a model as a folder of a JSON header and NumPy weights, and upgrades an old one.

Whatever is read here comes out in today's format, so nothing else knows of an earlier one.
"""

import contextlib
import dataclasses
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import json_files, migrations, outputs
from .paths import PathLike, local
from .stored import FORMAT_VERSION, WEIGHTS, Arrays, Stored, read_arrays

# Every path that a release has written in a stored folder, apart from its header.
PARTS = rf"{re.escape(WEIGHTS)}|{migrations.FORMAT_1_PARTS}"

_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, EOFError, zipfile.BadZipFile)
_STATE = "tracker's state"


@dataclasses.dataclass(frozen=True)
class Store:
    """One kind of stored folder.

    Attributes:
        kind: What messages and the header call it.
        header: The name of its JSON file.
        upgrade: Reads a folder of format 1, given its header.
    """

    kind: str
    header: str
    upgrade: Callable[[Path, dict[str, Any]], Stored]

    def reserve(
        self, folder: PathLike, *, overwrite: bool = False, flag: str | None = None
    ) -> Path:
        """Raises the error that `write` would. See `outputs.reserve_folder`."""
        return outputs.reserve_folder(
            folder, kind=self.kind, is_ours=self._fills, overwrite=overwrite, flag=flag
        )

    def write(self, folder: PathLike, stored: Stored, *, overwrite: bool = False) -> None:
        """Writes a new folder, whole or not at all. `overwrite` lets it replace one of its kind."""
        header = {"format_version": FORMAT_VERSION, "kind": self.kind, **stored.header}
        with outputs.folder(
            folder, kind=self.kind, is_ours=self._fills, overwrite=overwrite
        ) as new:
            (new / self.header).write_text(_to_json(header) + "\n", encoding="utf-8")
            np.savez(new / WEIGHTS, allow_pickle=False, **stored.weights)

    def find(self, folder: PathLike) -> Path:
        """The stored folder, which is `folder` or a run's `model/`. It reads no weights."""
        return self._open(folder)[0]

    def read(self, folder: PathLike) -> Stored:
        """What `write` was given, by this release or an earlier one."""
        folder, header = self._open(folder)
        with reading(folder, self.kind):
            if header.pop("format_version") < FORMAT_VERSION:
                return self.upgrade(folder, header)
            del header["kind"]
            return Stored(header, read_arrays(folder / WEIGHTS))

    def _open(self, folder: PathLike) -> tuple[Path, dict[str, Any]]:
        given = local(folder)
        folder = given / "model" if (given / "model" / self.header).is_file() else given
        path = folder / self.header
        if not path.is_file():
            raise FileNotFoundError(
                f"{given} holds no {self.kind}: it has no {self.header}. Name the folder that it "
                "was saved in."
            )
        with reading(path, self.kind):
            header = json_files.read(path)
            if "run" in header:
                raise FileNotFoundError(f"The run in {given} has not yet saved a {self.kind}.")
            version = header["format_version"]
        require_version(path, version)
        with reading(path, self.kind):
            kind = migrations.kind_of(header) if version < FORMAT_VERSION else header["kind"]
            if kind != self.kind:
                raise ValueError(f"it holds a {kind}")
        return folder, header

    def _fills(self, folder: Path) -> bool:
        """Whether `folder` holds one of this kind, with weights, and nothing else."""
        try:
            self.find(folder)
        except (OSError, ValueError):
            return False
        others = [path for path in folder.rglob("*") if path != folder / self.header]
        return bool(others) and all(
            re.fullmatch(PARTS, path.relative_to(folder).as_posix()) and not path.is_symlink()
            for path in others
        )


ALIGNNET = Store("model", "config.json", migrations.aligners.upgrade)
NSM = Store("Neural State Machine", "config.json", migrations.machines.upgrade)
TRACKER = Store("tracker", "tracker.json", migrations.trackers.upgrade)


def write_state(path: PathLike, arrays: Arrays, *, overwrite: bool = False) -> None:
    """Writes a tracker's state as one `.npz` file."""
    with outputs.file(path, overwrite=overwrite) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)


def read_state(path: PathLike) -> Arrays:
    """What `write_state` was given, by this release or an earlier one."""
    path = local(path)
    with reading(path, _STATE):
        arrays = read_arrays(path)
        version = int(arrays.pop("format_version"))
    require_version(path, version)
    with reading(path, _STATE):
        return migrations.trackers.upgrade_state(arrays) if version < FORMAT_VERSION else arrays


@contextlib.contextmanager
def reading(path: PathLike, kind: str) -> Iterator[None]:
    """Turns whatever a damaged file makes the block raise into one line that names the file."""
    try:
        yield
    except _DAMAGE as error:
        # Keras ends a long message with its cause.
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[-1]
        raise ValueError(
            f"Cannot load the {kind}: {path} is damaged, or is something else "
            f"({reason.rstrip('.')}). Name another, or copy it again."
        ) from error


def require_version(path: Path, version: object) -> None:
    """Raises an error unless this release reads that version of the format."""
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"{path} has format {version}, and this release reads formats up to {FORMAT_VERSION}. "
            "Upgrade tf-alignnet."
        )


def _to_json(value: Any, indent: str = "") -> str:
    """A line for each key. A list, such as a vocabulary, stays on its key's line."""
    if not isinstance(value, Mapping) or not value:
        return json.dumps(value, separators=(",", ":"))
    inner = indent + "  "
    lines = (f"{inner}{json.dumps(str(k))}: {_to_json(v, inner)}" for k, v in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
