"""The role that each column of a table of detections has."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import categories, cells, declared, keypoints, times


@dataclasses.dataclass(frozen=True, kw_only=True)
class Columns:
    """The role of each column, by its name.

    Attributes:
        frame: The frame number, or the time.
        position: The coordinates of a point, of a box or of keypoints; `anchor` says which.
        size: Lengths, such as a box's width and height.
        features: Any other numbers that describe an object.
        embedding: Those of the `features` that together are one vector, of any width.
        confidence: A detector's score.
        category: An object's class.
        categories: Its names, if it is text. In `inputs`, a class is then its place among them.
        anchor: "point"; "corner", the left and top of a box of the given `size`, or another point
            of it in `positions.TO_CENTRE`; "corners", two opposite corners of a box; "keypoints",
            whose mean is the position; or "sphere", a longitude and a latitude in degrees.
        axes: For each coordinate of a keypoint, the axis that it lies along: 0, 1 or 2.
        y_down: Whether the second coordinate grows downwards, as in an image.
        ignored: For each other column, why it is left out.
        by: The columns that tell recordings apart.
        keypoints: The coordinates of each keypoint that may be missing, as one at 0,0 is.
        keypoint_scores: For the first coordinate of such a keypoint, the column of its score.
        min_keypoint_score: A keypoint with a lower score is missing.
        stamp_gap: Rows whose times are at most this far apart belong to one frame.
        time_unit: The seconds in one unit of `frame`, if that is known.
        known: The ids or names that a person has set in some rows.
        attached: Whether the `embedding` comes from `Detections.with_embedding`, not the table.
    """

    frame: str
    position: tuple[str, ...] = ()
    size: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    embedding: tuple[str, ...] = ()
    confidence: str | None = None
    anchor: str = "point"
    y_down: bool = False
    axes: Mapping[str, int] = dataclasses.field(default_factory=dict)
    ignored: Mapping[str, str] = dataclasses.field(default_factory=dict)
    by: tuple[str, ...] = ()
    keypoints: tuple[list[str], ...] = ()
    keypoint_scores: Mapping[str, str] = dataclasses.field(default_factory=dict)
    min_keypoint_score: float | None = None
    stamp_gap: float = 0.0
    time_unit: float | None = None
    category: str | None = None
    categories: tuple[str, ...] = ()
    known: str | None = None
    attached: bool = False

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """The inverse of `get_config`, after a trip through JSON."""
        values: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in config.items()
        }
        return cls(**values)

    def get_config(self) -> dict[str, Any]:
        """The fields, as JSON can hold them."""
        return dataclasses.asdict(self)

    @property
    def inputs(self) -> list[str]:
        """The columns that the model reads, in the order in which it takes them."""
        return list(self._order)

    def places(self, names: Sequence[str]) -> np.ndarray:
        """int32 [names]: where these columns are in `inputs`."""
        return np.array([self._order[name] for name in names], np.int32)

    @functools.cached_property
    def keypoint_places(self) -> list[np.ndarray]:
        """The `places` of each keypoint's coordinates."""
        return [self.places(names) for names in self.keypoints]

    def read(self, table: pd.DataFrame) -> np.ndarray:
        """The `inputs` of a table: float64 [rows, inputs], with NaN for an unknown value."""
        coded = dict.fromkeys(self.embedding * self.attached, np.full(len(table), np.nan))
        if self.category is not None:
            coded[self.category] = categories.codes(table, self.category, self.categories)
        values = cells.matrix(table, self.inputs, coded)
        if cells.are_too_large(values):
            values = self.checked(values, table)
        for names, places in zip(self.keypoints, self.keypoint_places, strict=True):
            score = self.keypoint_scores.get(names[0])
            if self.min_keypoint_score is not None and score and cells.has(table, score):
                low = cells.numbers(table, score) < self.min_keypoint_score
                values[np.ix_(low, places)] = np.nan
        return self.without_placeholders(values)

    def checked(self, values: np.ndarray, table: pd.DataFrame) -> np.ndarray:
        """The `values` of `table`, in which an infinite feature, such as a ratio, is unknown.

        Any other number past `cells.LARGEST` is an error that names its cell.
        """
        is_feature = np.isin(self.inputs, self.features)
        values = np.where(np.isinf(values) & is_feature, np.nan, values)
        for name, column in zip(self.inputs, values.T, strict=True):
            cells.require_in_range(table, name, column)
        return values

    def without_placeholders(self, values: np.ndarray) -> np.ndarray:
        """`values` [rows, inputs], with NaN for each keypoint that is at 0,0 or -1,-1."""
        values = values.copy() if self.keypoints else values
        for places in self.keypoint_places:
            values[np.ix_(keypoints.is_placeholder(values[:, places]), places)] = np.nan
        return values

    def recording_names(self, table: pd.DataFrame) -> list[str]:
        """The columns that tell this table's recordings apart: its reader's, and those of `by`."""
        own = [name for name in declared.of(table).by if name not in self.ignored]
        return list(dict.fromkeys([*own, *(name for name in self.by if cells.has(table, name))]))

    def in_frames(self, age: int | str | None, tick: float) -> int | None:
        """A `max_age` in frames, where one frame lasts `tick` units of the frame column."""
        if not isinstance(age, str):
            return age
        if self.time_unit is None:
            raise ValueError(
                f"max_age is {age}, but nothing says how long a frame of {self.frame!r} lasts. "
                "Give a number of frames, --fps, or a column of times such as 'time_s'."
            )
        return round(times.duration(age) / (self.time_unit * tick))

    def with_by(self, table: pd.DataFrame, by: Sequence[str] | None) -> Self:
        """The same roles, for a table whose recordings these other columns tell apart."""
        if by is None:
            return self
        names = [*declared.of(table).by, *(cells.find(table, n) for n in cells.as_names(by))]
        return dataclasses.replace(self, by=tuple(dict.fromkeys(names)))

    def for_table(
        self, table: pd.DataFrame, *, known: str | None = None, fps: float | None = None
    ) -> Self:
        """The same roles, with another table's known ids and frame rate, given or declared."""
        roles = declared.Roles.given(table, known=known, fps=fps)
        if roles.known in self.inputs:
            raise ValueError(f"known={roles.known!r} is a column that this tracker measures by.")
        own = self.known if self.known is not None and cells.has(table, self.known) else None
        unit = 1 / roles.fps if roles.fps and times.counts_frames(self.frame) else self.time_unit
        return dataclasses.replace(self, known=roles.known or own, time_unit=unit)

    @functools.cached_property
    def _order(self) -> dict[str, int]:
        last = [name for name in (self.category, self.confidence) if name is not None]
        names = dict.fromkeys([*self.position, *self.size, *self.features, *last])
        return {name: place for place, name in enumerate(names)}
