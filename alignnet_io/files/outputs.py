"""The one way in which files and folders are written: whole or not at all, and never unasked.

An output is made in a hidden folder beside its place, and is renamed into that place once it is
whole. Something that is already there is replaced only with `overwrite`, and an input never is.
"""

import contextlib
import contextvars
import errno
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from . import locks
from .paths import PathLike, local

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_reserved: contextvars.ContextVar[contextlib.ExitStack] = contextvars.ContextVar("reserved")


@contextlib.contextmanager
def reservations() -> Iterator[None]:
    """Until the block ends, no other process can write an output that is reserved in it."""
    with contextlib.ExitStack() as stack:
        stack.callback(_reserved.reset, _reserved.set(stack))
        yield


def reserve_file(
    path: PathLike,
    *,
    overwrite: bool = False,
    inputs: Iterable[PathLike | None] = (),
    flag: str | None = None,
) -> Path:
    """Raises the error that `file` would, so that a command can refuse before its slow work.

    Within `reservations`, which is around every command, it also locks the file.

    Args:
        path: The file to write. It may be new or empty.
        overwrite: Whether it may also be any other file that is not an input.
        inputs: The files, entries of archives and folders that the command reads.
        flag: The flag that gave `path`, such as "--output", for the message.

    Returns:
        `path`, with `~` expanded.
    """
    path = local(path)
    choose = _choose_another(flag)
    _lock(path, flag)
    if not path.exists():
        return path
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "not an ordinary file"
        raise IsADirectoryError(f"{path} is {kind}. Name a file. {choose}.")
    for source in (Path(given).expanduser() for given in inputs if given is not None):
        if role := _role_in(path, source):
            raise FileExistsError(f"{path} is {role}, and is never overwritten. {choose}.")
    if path.stat().st_size and not overwrite:
        raise FileExistsError(f"{path} exists. {choose}, or pass {_overwrite(flag)} to replace it.")
    return path


@contextlib.contextmanager
def file(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yields a temporary path of the same name, which becomes `path` if the block succeeds.

    Missing folders are made, and a symbolic link is followed. See `reserve_file` for `overwrite`.
    """
    with reservations():
        path = reserve_file(path, overwrite=overwrite)
        target = _target(path)
        with staging(target.parent, path) as scratch:
            partial = scratch / path.name
            yield partial
            _flush(partial)
            reserve_file(path, overwrite=overwrite)  # The block may have run for hours.
            with contextlib.suppress(OSError):  # There may be no old file, or no modes.
                shutil.copymode(target, partial)
            partial.replace(target)


def write_json(path: PathLike, value: Any, *, overwrite: bool = False) -> None:
    """Writes `value` as `file` does."""
    with file(path, overwrite=overwrite) as partial:
        partial.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def reserve_folder(
    path: PathLike,
    *,
    kind: str,
    is_ours: Callable[[Path], bool],
    overwrite: bool = False,
    flag: str | None = None,
) -> Path:
    """Is to `folder` what `reserve_file` is to `file`.

    Args:
        path: The folder to write. It may be new or empty.
        kind: What is written, such as "model", for the message.
        is_ours: Whether a folder holds one of that kind and nothing else.
        overwrite: Whether such a folder may be replaced. No other ever is.
        flag: The flag that gave `path`, for the message.
    """
    path = local(path)
    choose = _choose_another(flag)
    _lock(path, flag)
    if path.exists() and not path.is_dir():
        raise FileExistsError(f"{path} is a file, and a {kind} is saved as a folder. {choose}.")
    if path.exists() and any(path.iterdir()):
        if not is_ours(path):
            raise FileExistsError(f"{path} holds other files than a {kind}. {choose}.")
        if not overwrite:
            raise FileExistsError(
                f"{path} holds a {kind}. {choose}, or pass {_overwrite(flag)} to replace it."
            )
    return path


@contextlib.contextmanager
def folder(
    path: PathLike, *, kind: str, is_ours: Callable[[Path], bool], overwrite: bool = False
) -> Iterator[Path]:
    """Yields an empty folder, which becomes `path` if the block succeeds. See `reserve_folder`."""
    with reservations():
        path = reserve_folder(path, kind=kind, is_ours=is_ours, overwrite=overwrite)
        target = _target(path)
        with staging(target.parent, path) as scratch:
            new, old = scratch / "new", scratch / "old"
            new.mkdir()
            yield new
            for written in filter(Path.is_file, new.rglob("*")):
                _flush(written)
            reserve_folder(path, kind=kind, is_ours=is_ours, overwrite=overwrite)
            try:
                if target.exists():
                    target.rename(old)
                new.rename(target)
            finally:
                if old.exists() and not target.exists():
                    old.rename(target)


@contextlib.contextmanager
def staging(parent: Path, name: PathLike | None = None) -> Iterator[Path]:
    """Yields a hidden folder in `parent`, from which finished work is renamed into place.

    The folder is then removed. A failure to write in it becomes one line about `name`.
    """
    with writing(name or parent, parent / ".partial-"):
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=parent) as scratch:
            yield Path(scratch)


@contextlib.contextmanager
def writing(name: PathLike, place: Path | None = None) -> Iterator[None]:
    """Turns a failure to write under `place` (by default, `name`) into a one-line `OSError`."""
    try:
        yield
    except Exception as error:
        # TensorFlow's errors are no OSErrors, but they quote the path and the system's reason.
        quoted = [code for code in errno.errorcode if os.strerror(code) in str(error)]
        code = max(quoted, key=lambda code: len(os.strerror(code)), default=None)
        if code is None or (code not in _DISK_FULL and str(place or name) not in str(error)):
            raise
        cure = "Free some space" if code in _DISK_FULL else "Put that right"
        raise OSError(
            f"Cannot write {name}: {os.strerror(code)}. {cure}, and try again."
        ) from error


def require_writable(path: Path, flag: str | None = None) -> None:
    """Raises an error unless the folder `path` takes files, or can be made. It makes nothing."""
    nearest = next(p for p in (path, *path.absolute().parents) if os.path.lexists(p))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        reason = f"{nearest} is a file" if nearest.is_file() else error.strerror
        raise OSError(
            f"Cannot write to the folder {path}: {reason}. {_choose_another(flag)}."
        ) from error


def checksum(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _lock(path: Path, flag: str | None) -> None:
    target = _target(path)
    require_writable(target.parent, flag)
    if (stack := _reserved.get(None)) is None:
        return
    try:
        stack.enter_context(locks.exclusive(target))
    except BlockingIOError:
        raise BlockingIOError(
            f"Another process is writing {path}. {_choose_another(flag)}, or wait for it."
        ) from None


def _role_in(path: Path, source: Path) -> str | None:
    """What the existing file `path` is to the input `source`, if anything."""
    # An entry of an archive has the archive among its parents.
    if any(place.exists() and place.samefile(path) for place in (source, *source.parents)):
        return "an input"
    if path.resolve().is_relative_to(source.resolve()):
        return f"part of the input {source}"
    return None


def _flush(path: Path) -> None:
    with path.open("rb") as written:
        os.fsync(written.fileno())


def _target(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _choose_another(flag: str | None) -> str:
    return f"Choose another with {flag}" if flag else "Choose another"


def _overwrite(flag: str | None) -> str:
    return "--overwrite" if flag else "overwrite=True"
