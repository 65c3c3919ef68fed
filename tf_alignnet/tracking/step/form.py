"""What a step is made from: the form of its table, and weights by name."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from alignnet_io.detections import Columns
from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.maths.backends import Array

# An age that no slot reaches.
FOREVER = 1e30


@dataclasses.dataclass(frozen=True, kw_only=True)
class Form:
    """All of a `Step` but its weights. A limit of None is none.

    Attributes:
        columns: The roles.
        layout: The features.
        shaky: Whether the camera's motion changes so much that it is sought in every frame.
        still: Whether every object keeps its place.
        distinct: Whether the features other than position and size tell objects apart.
        longest: The greatest age, in intervals, at which a slot is still matched.
        max_objects: The size of a closed population.
        max_distance: The furthest that an object moves between sightings, in the position's units.
        min_length: The sightings after which a stream shows a track's id.
    """

    columns: Columns
    layout: Layout
    shaky: bool = False
    still: bool = False
    distinct: bool = False
    longest: float = FOREVER
    max_objects: int | None = None
    max_distance: float | None = None
    min_length: int | None = None

    def get_config(self) -> dict[str, Any]:
        """The fields, as JSON can hold them."""
        return dataclasses.asdict(self) | {"layout": list(dataclasses.astuple(self.layout))}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """The inverse of `get_config`."""
        columns, layout = Columns.from_config(config["columns"]), Layout(*config["layout"])
        return cls(**{**config, "columns": columns, "layout": layout})


def named(weights: Mapping[str, Array], part: str) -> dict[str, Array]:
    """The weights of one part, without its name and the slash in front of theirs."""
    return {k.removeprefix(f"{part}/"): v for k, v in weights.items() if k.startswith(f"{part}/")}
