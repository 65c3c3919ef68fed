"""Finds the files that a path names, and those of a folder that are left out."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alignnet_io.detections.columns import cells
from alignnet_io.files import compression
from alignnet_io.tables.contents import Note

MAX_FILES = 200_000

# The files of a folder that are read, with or without a suffix such as .gz.
_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".parquet", ".pq", ".npy", ".xlsx", ".json", ".jsonl", ".h5"),
    *(".hdf5", ".slp"),
)
# The layouts of MOTChallenge's sequences, of Ultralytics' runs, and of any other folder.
_PATTERNS = ("det/det.txt", "*/det/det.txt", "labels/*.txt", "*")
# What `track --divisions` writes beside its table.
_LINEAGE_ENDINGS = ("_lineage.txt", "_graph.json")


def list_files(path: Path) -> list[Path]:
    """A file, or a folder's tables in natural order."""
    if not path.is_dir():
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
        if not path.is_file():
            raise OSError(f"{path} is a pipe or a device. Save the table, and name that file.")
        return [path]
    for pattern in _PATTERNS:
        found = [file for file in path.glob(pattern) if _is_table_name(file)]
        if len(found) > MAX_FILES:
            raise ValueError(f"{path} holds {len(found):,} tables, and the limit is {MAX_FILES:,}.")
        if found := [file for file in found if file.is_file()]:
            return sorted(found, key=_natural_order)
    raise FileNotFoundError(f"{path} holds no table: no file ends in {', '.join(_SUFFIXES)}.")


def gather(paths: Sequence[Path]) -> tuple[list[Path], list[Note]]:
    """The files to read, and notes on the others in the folders among `paths`."""
    files, outputs, others = list[Path](), list[Path](), list[Path]()
    for path in paths:
        found = list_files(path)
        if not path.is_dir():
            files += found
            continue
        stems = {path.resolve().name, *map(plain_stem, found)}
        own = [file for file in found if _is_output(file, stems)]
        own = own if len(own) < len(found) else []
        files += sorted({*found} - {*own}, key=_natural_order)
        outputs += own
        if not found[0].match("det/det.txt"):
            others += sorted(
                f for f in {*found[0].parent.iterdir()} - {*found} if not _is_hidden(f)
            )
    return files, left_out(outputs, "earlier outputs") + left_out(others, "no tables")


def left_out(files: Sequence[Path | str], why: str) -> list[Note]:
    """A note that names these files, if there are any."""
    names = [file.name if isinstance(file, Path) else file for file in files]
    return [("skipped", f"{cells.listed(names)}: {why}")] if files else []


def plain_stem(path: Path) -> str:
    """A file's name without its suffixes: "a" for a.csv.gz."""
    return compression.plain_name(path).stem


def short_names(paths: Sequence[Path]) -> list[str]:
    """The fewest last parts of the paths that tell them all apart."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("A file is named twice. Name each once.")
    parts = [path.absolute().parts for path in paths]
    depths = range(1, max(map(len, parts)) + 1)
    depth = next(n for n in depths if len({each[-n:] for each in parts}) == len(parts))
    return ["/".join(each[-depth:]) for each in parts]


def _is_hidden(file: Path) -> bool:
    return file.name.startswith((".", "~$"))


def _is_table_name(file: Path) -> bool:
    return compression.plain_name(file).suffix.lower() in _SUFFIXES and not _is_hidden(file)


def _is_output(file: Path, stems: set[str]) -> bool:
    """Whether a file is named as `track` names what it makes of one of these `stems`."""
    stem = plain_stem(file)
    is_default = stem.endswith("_tracks") and stem.removesuffix("_tracks") in stems
    return is_default or file.name.endswith(_LINEAGE_ENDINGS)


def _natural_order(path: Path) -> list[Any]:
    return [int(w) if i % 2 else w for i, w in enumerate(re.split(r"(\d+)", str(path)))]
