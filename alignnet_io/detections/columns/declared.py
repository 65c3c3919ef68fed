"""The roles that are known before any is guessed: those that a user gives, or a format declares.

A reader leaves its format's roles in the `attrs` of the DataFrame that it returns, so that they
are believed wherever that DataFrame goes.
"""

import dataclasses
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import pandas as pd

from alignnet_io.detections.columns import cells, embeddings

# The column of each field ("x", "y", "z" or "score") of each named point.
Points = Mapping[str, Mapping[str, str]]

# Its value is JSON text, which pandas copies for nothing and can store in a Parquet file.
_ATTRIBUTE = "alignnet_roles"
_ONE_COLUMN = ("frame", "confidence", "category", "known")
_SEVERAL_COLUMNS = ("position", "size", "features", "ignore", "by")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Roles:
    """Each role that is None is left to be guessed.

    Attributes:
        frame: The column of frame numbers or times.
        position: Up to three columns of coordinates, or those of two corners.
        size: Columns of lengths, such as a box's width and height.
        features: The other columns that describe an object.
        embedding: The columns of one vector, or what their names have before the number.
        confidence: The column of a detector's scores.
        category: The column of classes.
        known: The column of ids or names that a person has set in some rows.
        fps: The frames in a second.
        ignore: Columns to leave out.
        by: The columns that tell recordings apart.
        box: Which point of a box `position` is: one of `positions.BOXES`.
        min_keypoint_score: A keypoint with a lower score is missing.
        y_down: Whether y grows downwards, as in an image.
        points: The keypoints.
        time_units: For a column of times, the seconds in its unit.
        first_frame: The number that a video's first frame has.
    """

    frame: str | None = None
    position: Sequence[str] | None = None
    size: Sequence[str] | None = None
    features: Sequence[str] | None = None
    embedding: Sequence[str] | None = None
    confidence: str | None = None
    category: str | None = None
    known: str | None = None
    fps: float | None = None
    ignore: Sequence[str] = ()
    by: Sequence[str] = ()
    box: str | None = None
    min_keypoint_score: float | None = None
    y_down: bool | None = None
    points: Points | None = None
    time_units: Mapping[str, float] = dataclasses.field(default_factory=dict)
    first_frame: int | None = None

    @classmethod
    def given(cls, table: pd.DataFrame, **roles: Any) -> Self:
        """A user's `roles`, spelled as the table spells them, and its format's for the rest."""
        given = {role: value for role, value in roles.items() if value is not None}
        if not 0 < given.get("fps", 1) < math.inf:
            raise ValueError(f"fps must be a finite number above 0; got {given['fps']}.")
        for role in given.keys() & _ONE_COLUMN:
            given[role] = cells.find(table, given[role])
        for role in given.keys() & _SEVERAL_COLUMNS:
            given[role] = [cells.find(table, name) for name in cells.as_names(given[role])]
        if "embedding" in given:
            given["embedding"] = embeddings.named(table, cells.as_names(given["embedding"]))
        named = pd.Index(cls(**given).names)
        if named.has_duplicates:
            twice = named[named.duplicated()][0]
            raise ValueError(f"The column {twice!r} is given two roles. Give it one.")
        return cls(**_beneath(given, of(table), set(named)))

    @property
    def names(self) -> list[str]:
        """Every column that has a role, but for the keypoints."""
        single = [getattr(self, role) for role in _ONE_COLUMN]
        several = [getattr(self, role) or () for role in (*_SEVERAL_COLUMNS, "embedding")]
        return [name for names in (single, *several) for name in names if name is not None]


def declare(table: pd.DataFrame, **roles: Any) -> pd.DataFrame:
    """Adds these `Roles` to what `table` declares, and returns it."""
    stored = json.loads(table.attrs.get(_ATTRIBUTE, "{}"))
    table.attrs = {**table.attrs, _ATTRIBUTE: json.dumps(stored | roles)}
    return table


def of(table: pd.DataFrame) -> Roles:
    """What a table's reader declared, less the roles of columns that have since been removed."""
    if _ATTRIBUTE not in table.attrs:
        return Roles()
    stored, present = json.loads(table.attrs[_ATTRIBUTE]), set(cells.names(table))
    for role in stored.keys() & {"by", "ignore"}:
        stored[role] = [name for name in stored[role] if name in present]
    points = stored.get("points") or {}
    stored["points"] = {n: p for n, p in points.items() if present.issuperset(p.values())} or None
    return Roles(**_without(stored, set(Roles(**stored).names) - present))


def _beneath(given: dict[str, Any], declared: Roles, named: set[str]) -> dict[str, Any]:
    """The `given` roles, and those `declared` that need none of the columns that they name."""
    if "position" in given or "size" in given:
        declared = dataclasses.replace(declared, position=None, size=None, box=None)
    lists = {
        role: [*(n for n in getattr(declared, role) if n not in named), *given.get(role, ())]
        for role in ("by", "ignore")
    }
    return _without(dataclasses.asdict(declared), named) | given | lists


def _without(roles: dict[str, Any], columns: set[str]) -> dict[str, Any]:
    """The roles that need none of these `columns`. A position, its size and its box go together."""
    lost = {role for role in _ONE_COLUMN if roles.get(role) in columns}
    if columns.intersection([*(roles.get("position") or ()), *(roles.get("size") or ())]):
        lost |= {"position", "size", "box"}
    return {role: value for role, value in roles.items() if role not in lost}
