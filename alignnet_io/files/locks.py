"""Keeps two processes from working on one output.

The lock is a hidden file beside the output, held with `flock`, so that it ends with its process.
"""

import contextlib
import fcntl
import itertools
import os
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path

# Each lock of this process, with the thread that holds it and may take it again.
_held: set[tuple[Path, int]] = set()


@contextlib.contextmanager
def exclusive(target: Path) -> Iterator[None]:
    """Holds the lock of the absolute path `target`, or raises `BlockingIOError` at once.

    The folders above `target` are made for the lock, and removed again if they stay empty.
    """
    holder = (target, threading.get_ident())
    if holder in _held:
        yield
        return
    lock = target.with_name(f".lock-{zlib.crc32(os.fsencode(target.name)):08x}")
    with _parents_of(target), _locked(lock):
        _held.add(holder)
        try:
            yield
        finally:
            _held.remove(holder)


@contextlib.contextmanager
def _parents_of(target: Path) -> Iterator[None]:
    missing = list(itertools.takewhile(lambda parent: not parent.exists(), target.parents))
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):  # Only an empty folder can be removed.
            for parent in missing:
                parent.rmdir()


@contextlib.contextmanager
def _locked(lock: Path) -> Iterator[None]:
    while True:
        with lock.open("ab") as file:
            take(file.fileno())
            # The last holder may have removed the file after it was opened here.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield
                finally:
                    lock.unlink(missing_ok=True)
                return


def take(descriptor: int) -> None:
    """Locks an open file or folder until it is closed, or raises `BlockingIOError` at once."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        pass  # Some network file systems have no locks, and writing there is still fine.
