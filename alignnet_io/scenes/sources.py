"""Finds a dataset's files in a folder, and fingerprints their content."""

import hashlib
import itertools
import os
import pathlib
import re
import zipfile
from collections.abc import Iterable
from typing import NamedTuple

from alignnet_io.files import outputs
from alignnet_io.scenes import readers
from alignnet_io.scenes.formats import json_files
from alignnet_io.scenes.formats.json_files import JsonFile
from alignnet_io.scenes.readers import Format

_SPLITS = {"train": "train", "val": "validation", "validation": "validation", "test": "test"}
_CONDITION = re.compile(r"(?<![a-z])(train|val|test)([ab])(?![a-z])")  # CoGenT's "valB".
_HUMANS = "humans"
_OTHER_SPLITS = {"testdev", "challenge", "submission"}  # GQA publishes no graphs for these.


class SplitFiles(NamedTuple):
    """The documents that one split is made from."""

    scenes: tuple[JsonFile, ...]
    questions: tuple[JsonFile, ...]


def find_splits(
    source_dir: str | os.PathLike[str], scene_format: Format, question_format: Format
) -> dict[str, SplitFiles]:
    """Finds each split's files in a folder, its subfolders and their zips.

    Names give the split ("train", "val", "test") and the role ("scene", "question"). Files whose
    names have no split are the training split, if there is no other. A split needs both roles.
    A document in a zip gives way to an unpacked one of the same name.

    CLEVR's variants are splits of their own: "validation_b" for CoGenT's valB, and
    "validation_humans" for CLEVR-Humans' questions on the scenes of "validation". Condition A and
    CLEVR-Humans take the plain name where CLEVR's own questions do not.
    """
    folder = pathlib.Path(source_dir).expanduser()
    if not folder.exists():
        raise FileNotFoundError(f"source_dir={folder} does not exist.")
    if not folder.is_dir():
        raise NotADirectoryError(f"source_dir={folder} is a file. Name the folder that holds it.")
    found: dict[tuple[str, str, str], dict[str, JsonFile]] = {}
    for document in sorted(_documents(folder), key=_preference):
        name = document.name.lower().removesuffix(".gz")
        if (key := _classify(name, question_format is Format.CLEVR_QUESTIONS)) is None:
            continue
        first = found.setdefault(key, {}).setdefault(name, document)
        if first is not document and _preference(first) == _preference(document):
            raise ValueError(f"Both {first} and {document} could be meant. Keep one in {folder}.")
    splits: dict[str, SplitFiles] = {}
    for variant, split in itertools.product(
        ("", "a", "b", _HUMANS), ("train", "validation", "test", "")
    ):
        scenes = found.get((split, "" if variant == _HUMANS else variant, "scene"))
        questions = found.get((split, variant, "question"))
        if scenes and questions and (split or not splits):
            name = split or "train"
            splits[f"{name}_{variant}" if name in splits or variant == "b" else name] = SplitFiles(
                _checked(scenes, scene_format), _checked(questions, question_format)
            )
    if not splits:
        names = sorted(name for documents in found.values() for name in documents)
        raise FileNotFoundError(
            f"{folder} has no split with both {scene_format.value} and {question_format.value}. "
            'They are JSON files, or in zips, with "scene" or "question" and "train" or "val" in '
            f"their names. Found: {', '.join(names) or 'none'}."
        )
    return splits


def _classify(name: str, is_clevr: bool) -> tuple[str, str, str] | None:
    """The split, the variant and the role that a file's name gives; None if it has no role."""
    words = set(re.findall("[a-z]+", name))
    role = next((role for role in ("question", "scene") if role in name), None)
    split = next((split for word, split in _SPLITS.items() if word in words), "")
    if is_clevr and _HUMANS in words and role != "scene":
        return (split, _HUMANS, "question") if split or role else None
    if role is None or words & _OTHER_SPLITS:
        return None
    if is_clevr and (match := _CONDITION.search(name)):
        return _SPLITS[match[1]], match[2], role
    return split, "", role


def _documents(folder: pathlib.Path) -> list[JsonFile]:
    documents = []
    for entry in sorted(folder.iterdir()):
        is_searched = entry.is_dir() and not entry.name.lower().startswith((".", "images"))
        for path in sorted(entry.iterdir()) if is_searched else [entry]:
            name = path.name.lower()
            is_zip = name.endswith(".zip") and not name.startswith((".", "images"))
            if path.is_file() and (is_zip or json_files.is_json_name(name)):
                documents += json_files.documents(path)
    return documents


def _preference(document: JsonFile) -> tuple[bool, bool]:
    return document.member is not None, document.name.lower().endswith(".gz")


def _checked(documents: dict[str, JsonFile], wanted: Format) -> tuple[JsonFile, ...]:
    """Returns the documents in order of name, with only GQA's balanced questions if it has any."""
    names = [name for name in documents if "_balanced_" in name] or list(documents)
    for name in names:
        if (found := readers.detect_format(documents[name])) is not wanted:
            held = found.value if found else "something else"
            raise ValueError(f"{documents[name]} should hold {wanted.value}, but holds {held}.")
    return tuple(documents[name] for name in sorted(names))


def fingerprint(parts: Iterable[str | pathlib.Path | JsonFile]) -> str:
    """Returns 12 hex digits that change with any of the labels (str) or the files' content."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            digest.update(f"{part}\n".encode())
        elif isinstance(part, JsonFile) and part.member:
            with zipfile.ZipFile(part.path) as archive:
                entry = archive.getinfo(part.member)
            digest.update(f"{entry.CRC} {entry.file_size}\n".encode())
        else:
            path = part.path if isinstance(part, JsonFile) else part
            digest.update(bytes.fromhex(outputs.checksum(path)))
    return digest.hexdigest()[:12]
