"""Finds the files of one kind in folders, gives each an id, and tells of all that it leaves out."""

import collections
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from alignnet_io.files.paths import PathLike, local
from alignnet_io.files.text import printable

# Is told of a file or a folder that is left out, and why: "it is hidden".
Report = Callable[[Path, str], object]


def find_files(
    sources: Iterable[PathLike],
    kind: str,
    suffixes: Sequence[str],
    on_left_out: Report,
    whole: Sequence[Path] = (),
) -> dict[str, Path]:
    """The named files, and those in the named folders and their subfolders, in order and by id.

    An id is the file's name without its suffix. Where two would share one, each goes by its path
    from the folder that holds them all.

    Args:
        sources: Files, which may have any name, and folders.
        kind: What is looked for, such as "photo", for messages.
        suffixes: Those of such files, in lower case.
        on_left_out: Is told of everything else in the folders.
        whole: Those of the folders that count as one file.
    """
    roots, found = list(map(local, sources)), []
    for root in roots:
        if not root.exists():
            raise FileNotFoundError(f"{root} does not exist.")
        is_searched = root.is_dir() and root not in whole
        found += _files_of_kind(root, kind, suffixes, on_left_out) if is_searched else [root]
    return _by_id(found, os.path.commonpath(map(os.path.abspath, roots)))


def _files_of_kind(
    root: Path, kind: str, suffixes: Sequence[str], on_left_out: Report
) -> list[Path]:
    found = []
    for path in _files_under(root, on_left_out):
        if path.suffix.lower() in suffixes:
            found.append(path)
        else:
            on_left_out(path, f"its suffix is not a {kind}'s")
    if not found:
        raise ValueError(f"{root} holds no {kind}: no file ends in {', '.join(suffixes)}.")
    return found


def _files_under(root: Path, on_left_out: Report) -> Iterator[Path]:
    """Each folder is read once. Links wait to the end, so that a folder goes by its own name."""
    waiting, visited = collections.deque([root]), set()
    while waiting:
        folder = waiting.popleft()
        real, above = folder.resolve(), {*root.resolve().parents, *folder.parent.resolve().parents}
        if real in visited:
            on_left_out(folder, "it leads to a folder that is read already")
        elif real in above and folder != root:
            on_left_out(folder, "it leads to a folder that it lies in")
        else:
            visited.add(real)
            files, folders = _contents(folder, on_left_out)
            yield from files
            waiting.extendleft(path for path in reversed(folders) if not path.is_symlink())
            waiting.extend(filter(Path.is_symlink, folders))


def _contents(folder: Path, on_left_out: Report) -> tuple[list[Path], list[Path]]:
    """The ordinary files in one folder, and the folders, each in the order of their names."""
    files, folders = [], []
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        on_left_out(folder, f"it cannot be read ({error.strerror})")
        return [], []
    for path in paths:
        if path.name.startswith("."):
            on_left_out(path, "it is hidden")
        elif os.path.isfile(path):
            files.append(path)
        elif os.path.isdir(path):
            folders.append(path)
        else:
            on_left_out(path, "it is a broken link, or no ordinary file")
    return files, folders


def _by_id(paths: Iterable[Path], root: str) -> dict[str, Path]:
    by_place = {os.path.relpath(path, root): path for path in paths}
    stems = {place: path.stem.strip() for place, path in by_place.items()}
    # The stem of a.png.jpg is the place of a.png, so places count as taken too.
    uses = collections.Counter([*stems.values(), *by_place])
    return {
        printable(stems[place] if uses[stems[place]] == 1 else place): path
        for place, path in by_place.items()
    }
