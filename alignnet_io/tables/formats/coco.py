"""What COCO's records mean: their boxes and keypoints, and the frames that their images are."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from alignnet_io.detections.columns import declared, times
from alignnet_io.tables import values

Record = dict[str, Any]

BOX = ("bbox_x", "bbox_y", "bbox_w", "bbox_h")
IMAGE = "image_id"

_FIELDS = ("x", "y", "score")
# What an entry of `images` may say of its frame, as the video variants of COCO have it.
_VIDEO, _FRAMES = "video_id", ("frame_id", "frame_index")
# The column of what the images' names have before their numbers.
_FOLDER = "video"
# A file's number is a time if it is larger.
_MOST_FRAMES = 10**9


def fields(key: str, value: list[Any], number: int) -> Record | None:
    """The columns of the list under `key` in the record `number`, if COCO defines them."""
    if key == "bbox" and value:
        if len(value) != len(BOX):
            raise ValueError(f'The "bbox" of row {number} is not [x, y, width, height].')
        return dict(zip(BOX, value, strict=True))
    if key == "keypoints":
        if len(value) % len(_FIELDS):
            raise ValueError(f'The "keypoints" of row {number} are not triples x, y, score.')
        return {f"kp{i // 3}_{_FIELDS[i % 3]}": part for i, part in enumerate(value)}
    return None


def frames(images: Sequence[Any]) -> pd.DataFrame:
    """A row for each image: its frame and any video, by its fields or file name, and its id."""
    images = list({str(i["id"]): i for i in images if isinstance(i, dict) and "id" in i}.values())
    columns = {
        key: [image[key] for image in images]
        for key in (_VIDEO, *_FRAMES)
        if images and all(isinstance(image.get(key), int | float | str) for image in images)
    }
    if images and columns.keys().isdisjoint(_FRAMES):
        columns |= _of_file_names([str(image.get("file_name")) for image in images], columns)
    columns[IMAGE] = [image["id"] for image in images]
    return pd.DataFrame({key: values.column(cells) for key, cells in columns.items()})


def with_roles(table: pd.DataFrame, images: pd.DataFrame) -> pd.DataFrame:
    """COCO's records as a table, after the columns that `frames` gave for their `images`."""
    known = [name for name in images if name not in table]
    if known:
        listed, named = (pd.Index(each[IMAGE].astype(str)) for each in (images, table))
        places = listed.get_indexer(named)
        if (places < 0).any():
            raise ValueError(f'The image of row {places.argmin()} is not among the "images".')
        table = pd.concat([images[known].iloc[places].set_axis(table.index), table], axis=1)
    videos = [name for name in (_VIDEO, _FOLDER) if name in table and name in (_VIDEO, *known)]
    frame = next((name for name in known if name not in videos), None)
    parts = [name[:-2] for name in table.columns if re.fullmatch(r"kp\d+_x", name)]
    points = {part: {field: f"{part}_{field}" for field in _FIELDS} for part in parts}
    if set(BOX) <= set(table):
        declared.declare(table, position=BOX[:2], size=BOX[2:], box="top_left")
    by = [name for name in videos if table[name].nunique() > 1]
    return declared.declare(table, frame=frame, by=by, points=points, first_frame=1)


def image_ids(rows: pd.DataFrame, images: pd.DataFrame) -> pd.Series:
    """The id of each filled row's image, which is empty if `images` lacks its frame."""
    if not len(images):
        return rows[IMAGE]
    about = [name for name in images if name != IMAGE and rows[name].notna().all()]
    about = about if {*about} - {_VIDEO, _FOLDER} else [IMAGE]
    ids = dict(zip(images[about].itertuples(index=False), images[IMAGE].tolist(), strict=True))
    found = [ids.get(frame) for frame in rows[about].itertuples(index=False)]
    return pd.Series(found, rows.index, object)


def filled(model: Record, row: Record, confidence: float) -> Record:
    """The record of a filled `row`: `model`, the track's sighting before it, in a new place.

    Its score is the model's times `confidence`, as COCO's tools need one.
    """
    record = dict(model)
    if len(model.get("bbox") or ()) == len(BOX):
        record["bbox"] = [row[name] for name in BOX]
        if "area" in model:
            record["area"] = round(row["bbox_w"] * row["bbox_h"], 4)
    if isinstance(model.get("keypoints"), list):
        record["keypoints"] = []
        for i, score in enumerate(model["keypoints"][2::3]):
            point = [row[f"kp{i}_x"], row[f"kp{i}_y"], score]
            record["keypoints"] += [0, 0, 0] if None in point else point
    if isinstance(model.get("score"), int | float):
        record["score"] = round(model["score"] * confidence, 6)
    return record | {key: row[key] for key in model if row.get(key) is not None}


def _of_file_names(names: Sequence[str], known: Record) -> Record:
    """The numbers that end the names, and what precedes them, if they number videos' frames."""
    numbered = [found for name in names if (found := times.numbered(name))]
    if len(numbered) < len(names):
        return {}
    stems, numbers = map(list, zip(*numbered, strict=True))
    videos = known.get(_VIDEO, stems)
    if len(set(zip(videos, numbers, strict=True))) < len(names) or 2 * len(set(videos)) > len(
        names
    ):
        return {}
    columns = {_FOLDER: stems} if _VIDEO not in known and len(set(stems)) > 1 else {}
    return columns | {"frame" if max(numbers) < _MOST_FRAMES else "time": numbers}
