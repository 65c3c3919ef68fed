"""Turns a name that a user gave into a path on this machine."""

import os
import re
from pathlib import Path

PathLike = str | os.PathLike[str]

# `Path` folds the two slashes of gs://bucket into one.
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")


def local(name: PathLike) -> Path:
    """`name` with `~` expanded. An address such as gs://bucket/tracks.csv is refused."""
    if scheme := _SCHEME.match(os.fspath(name)):
        raise ValueError(
            f"{name} is a {scheme[1]}:// address, and only files on this machine are read and "
            "written. Name a local path, or mount the storage as a folder."
        )
    return Path(name).expanduser()
