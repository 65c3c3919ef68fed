"""Finds a dataset's files in a folder, and fingerprints their content."""

import hashlib
import itertools
import pathlib
import re
import zipfile
from collections.abc import Iterable
from typing import NamedTuple

from alignnet_io.files import json_files, outputs
from alignnet_io.files.json_files import JsonFile
from alignnet_io.files.paths import PathLike, local
from alignnet_io.files.text import printable
from alignnet_io.scenes.formats.signs import Format, detect_format

_SPLITS = {"train": "train", "val": "validation", "validation": "validation", "test": "test"}
_CONDITION = re.compile(r"(?<![a-z])(train|val|test)([ab])(?![a-z])")  # CoGenT's "valB".
_HUMANS = "humans"
_OTHER_SPLITS = {"testdev", "challenge", "submission"}  # GQA publishes no graphs for these.


class SplitFiles(NamedTuple):
    """The documents that one split is made from."""

    scenes: tuple[JsonFile, ...]
    questions: tuple[JsonFile, ...]


class _Part(NamedTuple):
    """What a file's name says that it holds. The role is "scene" or "question"."""

    split: str
    variant: str
    role: str


# For each part, its documents by name.
_Parts = dict[_Part, dict[str, JsonFile]]


def find_splits(
    source_dir: PathLike, scene_format: Format, question_format: Format
) -> dict[str, SplitFiles]:
    """Finds each split's files in a folder, its subfolders and their zips.

    Names give the split ("train", "val", "test") and the role ("scene", "question"). Files whose
    names have no split are the training split, if there is no other. A split needs both roles.
    A document in a zip gives way to an unpacked one of the same name.

    CLEVR's variants are splits of their own: "validation_b" for CoGenT's valB, and
    "validation_humans" for CLEVR-Humans' questions on the scenes of "validation". Condition A and
    CLEVR-Humans take the plain name where CLEVR's own questions do not.
    """
    found = documents(source_dir)
    parts = _by_part(found, is_clevr=question_format is Format.CLEVR_QUESTIONS)
    splits = {
        split: SplitFiles(_checked(scenes, scene_format), _checked(questions, question_format))
        for split, (scenes, questions) in _by_split(parts).items()
    }
    if not splits:
        names = {document.name for document in found}
        raise FileNotFoundError(
            f"{source_dir} has no split with both {scene_format.value} and "
            f'{question_format.value}. They are JSON files, or in zips, with "scene" or "question" '
            'and "train" or "val" in their names. '
            f"Found: {printable(', '.join(sorted(names))) or 'none'}."
        )
    return splits


def _by_part(found: Iterable[JsonFile], *, is_clevr: bool) -> _Parts:
    parts: _Parts = {}
    for document in sorted(found, key=_preference):
        name = document.name.lower()
        if part := _classify(name, is_clevr):
            first = parts.setdefault(part, {}).setdefault(name, document)
            if first is not document and _preference(first) == _preference(document):
                raise ValueError(f"Both {first} and {document} could be meant. Keep one.")
    return parts


def _by_split(parts: _Parts) -> dict[str, tuple[dict[str, JsonFile], dict[str, JsonFile]]]:
    """The scenes and the questions of each split that has both."""
    splits: dict[str, tuple[dict[str, JsonFile], dict[str, JsonFile]]] = {}
    variants, names = ("", "a", "b", _HUMANS), ("train", "validation", "test", "")
    for variant, split in itertools.product(variants, names):
        scenes = parts.get(_Part(split, "" if variant == _HUMANS else variant, "scene"))
        questions = parts.get(_Part(split, variant, "question"))
        if scenes and questions and (split or not splits):
            name = split or "train"
            name = f"{name}_{variant}" if name in splits or variant == "b" else name
            splits[name] = scenes, questions
    return splits


def _classify(name: str, is_clevr: bool) -> _Part | None:
    """The part that a file's name gives, or None if it has no role."""
    words = set(re.findall("[a-z]+", name))
    role = next((role for role in ("question", "scene") if role in name), None)
    split = next((split for word, split in _SPLITS.items() if word in words), "")
    if is_clevr and _HUMANS in words and role != "scene":
        return _Part(split, _HUMANS, "question") if split or role else None
    if role is None or words & _OTHER_SPLITS:
        return None
    if is_clevr and (match := _CONDITION.search(name)):
        return _Part(_SPLITS[match[1]], match[2], role)
    return _Part(split, "", role)


def documents(source_dir: PathLike) -> list[JsonFile]:
    """The JSON documents in a folder, its subfolders and their zips, but for those of images."""
    folder = local(source_dir)
    if not folder.exists():
        raise FileNotFoundError(f"source_dir={folder} does not exist.")
    if not folder.is_dir():
        raise NotADirectoryError(f"source_dir={folder} is a file. Name the folder that holds it.")
    found = []
    for entry in sorted(folder.iterdir()):
        is_searched = entry.is_dir() and not entry.name.lower().startswith((".", "images"))
        for path in sorted(entry.iterdir()) if is_searched else [entry]:
            name = path.name.lower()
            is_zip = name.endswith(".zip") and not name.startswith("images")
            if path.is_file() and name[0] != "." and (is_zip or json_files.is_json_name(name)):
                found += json_files.documents(path)
    return found


def _preference(document: JsonFile) -> tuple[bool, bool]:
    """Sorts an unpacked file first, then a compressed one, and then an entry of a zip."""
    return document.member is not None, not str(document).endswith(document.name)


def _checked(by_name: dict[str, JsonFile], wanted: Format) -> tuple[JsonFile, ...]:
    """Returns the documents in order of name, with only GQA's balanced questions if it has any."""
    names = [name for name in by_name if "_balanced_" in name] or list(by_name)
    for name in names:
        if (found := detect_format(by_name[name])) is not wanted:
            held = found.value if found else "something else"
            raise ValueError(f"{by_name[name]} should hold {wanted.value}, but holds {held}.")
    return tuple(by_name[name] for name in sorted(names))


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
