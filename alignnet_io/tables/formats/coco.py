"""Detections as JSON: COCO's results and annotations, and any other list of records."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from alignnet_io.detections.columns import declared
from alignnet_io.files import text
from alignnet_io.tables.text_tables import NoRowsError

_BOX = ("bbox_x", "bbox_y", "bbox_w", "bbox_h")
# What an entry of `images` may say of its frame, as the video variants of COCO have it.
_OF_IMAGE = ("video_id", "frame_id", "frame_index")
# Outlines stay in the records, and are no columns.
_OUTLINES = ("segmentation", "segments")
_PLAIN = (int, float, str)
MAX_DEPTH, MAX_FIELDS = 8, 16_384


class Origin(NamedTuple):
    """A whole document, and the list in it that has a record for each row."""

    document: Any
    records: list[dict[str, Any]]


def is_json(data: bytes, path: Path) -> bool:
    """Whether a file's name, or its start, says that it is JSON."""
    start = b"".join(data[:200].removeprefix(b"\xef\xbb\xbf").split())
    return path.suffix.lower() in (".json", ".jsonl", ".ndjson") or start.startswith(
        (b'[{"', b'{"')
    )


def read(data: bytes) -> tuple[pd.DataFrame, Origin]:
    """A row for each record, with a column for each number of its lists."""
    if not (content := text.decode(data)).strip():
        raise NoRowsError("The file is empty.")
    document = _load(re.sub(r"\r\n?", "\n", content))
    records = document.get("annotations") if isinstance(document, dict) else document
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ValueError(
            'Expected a list of records such as {"image_id": 1, "bbox": [...]}, or an object with '
            'such a list under "annotations".'
        )
    frames = {str(image): fields for image, fields in _frames(document).items()}
    rows = [_row(frames.get(str(r.get("image_id")), {}) | r, n) for n, r in enumerate(records)]
    if (fields := len(set().union(*rows))) > MAX_FIELDS:
        raise ValueError(f"Its records have {fields:,} fields, and the limit is {MAX_FIELDS:,}.")
    table = pd.DataFrame(rows)
    if "video_id" in table and table["video_id"].nunique() > 1:
        declared.declare(table, by=["video_id"])
    return table, Origin(document, records)


def write(origin: Origin, tracks: pd.DataFrame, width: int, path: Path) -> None:
    """Writes the document again, with the columns of `tracks` after the first `width` added."""
    tracks = tracks.astype(object).where(tracks.notna(), None)
    images = {tuple(of.values()): image for image, of in _frames(origin.document).items() if of}
    new = []
    for row in tracks.iloc[len(origin.records) :].to_dict("records"):
        new.append(_record(origin.records[0], row))
        if (frame := tuple(row[key] for key in _OF_IMAGE if key in row)) in images:
            new[-1]["image_id"] = images[frame]
    records, added = [], tracks.iloc[:, width:].to_dict("records")
    for record, fields in zip([*origin.records, *new], added, strict=True):
        kept = {f"input_{key}" if key in fields else key: value for key, value in record.items()}
        records.append(kept | fields)
    is_list = origin.document is origin.records
    path.write_text(json.dumps(records if is_list else origin.document | {"annotations": records}))


def _frames(document: Any) -> dict[Any, dict[str, Any]]:
    """For the id of each image, what the document says of its video and frame."""
    images = document.get("images") if isinstance(document, dict) else None
    return {
        image["id"]: {key: image[key] for key in _OF_IMAGE if isinstance(image.get(key), _PLAIN)}
        for image in (images if isinstance(images, list) else ())
        if isinstance(image, dict) and isinstance(image.get("id"), _PLAIN)
    }


def _record(model: dict[str, Any], row: dict[Any, Any]) -> dict[str, Any]:
    """The record of a new row, in the form of `model`."""

    def filled(value: Any, names: Iterator[str]) -> Any:
        if isinstance(value, dict):
            return {key: filled(part, names) for key, part in value.items()}
        if isinstance(value, list):
            return [filled(part, names) for part in value]
        new = row.get(next(names, None))
        is_whole = isinstance(value, int) and isinstance(new, float) and new.is_integer()
        return int(new or 0) if is_whole else new

    return filled({k: v for k, v in model.items() if k not in _OUTLINES}, iter(_row(model, 0)))


def _load(content: str) -> Any:
    try:
        try:
            return json.loads(content)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
        # JSON Lines. The line breaks stay, so that an error names the right line.
        lines = [line + "," * bool(line.strip()) for line in content.rstrip().split("\n")]
        return json.loads("[" + "\n".join(lines)[:-1] + "]")
    except json.JSONDecodeError as error:
        raise ValueError(f"Line {error.lineno} is not JSON: {error.msg}.") from error
    except RecursionError as error:
        raise ValueError(f"It is nested deeper than the limit of {MAX_DEPTH}.") from error


def _row(record: dict[str, Any], number: int) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in record.items():
        is_flat = isinstance(value, list) and not any(isinstance(v, list | dict) for v in value)
        if key == "bbox" and is_flat and "image_id" in record:
            if len(value) != len(_BOX):
                raise ValueError(f'The "bbox" of row {number} is not [x, y, width, height].')
            row |= zip(_BOX, value, strict=True)
        elif key == "keypoints" and is_flat and "image_id" in record:
            if len(value) % 3:
                raise ValueError(f'The "keypoints" of row {number} are not triples x, y, score.')
            row |= {f"kp{i // 3}_{('x', 'y', 'score')[i % 3]}": v for i, v in enumerate(value)}
        elif key not in _OUTLINES:
            _flatten(key, value, row, 1)
    return row


def _flatten(name: str, value: Any, row: dict[str, Any], depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"It is nested deeper than the limit of {MAX_DEPTH}.")
    if isinstance(value, dict):
        for key, part in value.items():
            _flatten(f"{name}.{key}", part, row, depth + 1)
    elif isinstance(value, list):
        for i, part in enumerate(value):
            _flatten(f"{name}_{i}", part, row, depth + 1)
    else:
        row[name] = value
