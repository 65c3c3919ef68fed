"""Finds the columns of a point or of a box, by the names that the field's tools give them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells

# For each anchor that is a point of a box: the way from it to the centre, in widths and heights.
TO_CENTRE = {
    "corner": (0.5, 0.5),
    "top_right": (-0.5, 0.5),
    "bottom_left": (0.5, -0.5),
    "bottom_right": (-0.5, -0.5),
    "bottom_centre": (0.0, -0.5),
}
# The anchor for each value of `box`.
BOXES = {
    **{"centre": "point", "center": "point", "top_left": "corner", "corners": "corners"},
    **{anchor: anchor for anchor in TO_CENTRE},
    "bottom_center": "bottom_centre",
}

# Names are compared as `plain` gives them.
_BOX_PREFIX = re.compile(r"^(.*_)?(bounding_?box|b?box(es)?|bb|rect|roi|det|detection)_?(?=.)")
_TOOL_PREFIX = re.compile(r"^.*?(?=(location|area_shape)_center_[xyz]$)")
_GEO_PREFIX = re.compile(r"^(gps|geo|location|decimal|position|pos)_(?=l(at|on|ng))|_(deg|dd)$")
_UNIT_SUFFIX = re.compile(r"_(px|pix|pixels?|[uµμnmc]?m|norm|normali[sz]ed|rel|abs)$")
_LIST_NAME = re.compile(r"(bounding_?box|b?box(es)?|rect)_?(\d)")
_AXES = (
    *("{}", "position{}", "pos{}", "{}pos", "{}position", "c{}", "{}c", "{}m", "centroid{}"),
    *("{}centroid", "center{}", "{}center", "centre{}", "{}centre", "locationcenter{}"),
    *("areashapecenter{}", "{}px", "{}um", "{}µm", "{}nm", "{}mm", "{}cm", "{}coord", "coord{}"),
    *("{}coordinate", "location{}", "loc{}", "pixel{}", "poseposition{}"),
)
_GEOGRAPHIC = [
    [east, north] for east in ("lon", "lng", "long", "longitude") for north in ("lat", "latitude")
]
_POINTS = (
    *([pattern.format(axis) for axis in "xyz"] for pattern in _AXES),
    *(
        [f"{name}{axis}" for axis in range(3)]
        for name in (
            *("centroid", "centroidweighted", "weightedcentroid", "center", "centre", "position"),
            *("pos", "xy", "centeroftheobject"),
        )
    ),
    # MATLAB counts from one, and scikit-image adds the channel of an image that has several.
    ["centroid1", "centroid2", "centroid3"],
    ["centroidweighted00", "centroidweighted10", "centroidweighted20"],
    ["xywh0", "xywh1"],
    *_GEOGRAPHIC,
    ["easting", "northing"],
    ["col", "row", "plane"],
    ["column", "row", "plane"],
    *([f"{name}col", f"{name}row"] for name in ("centroid", "center", "centre")),
)
_SIZES = (["w", "h"], ["width", "height"], *([f"{n}2", f"{n}3"] for n in ("xywh", "tlwh", "ltwh")))
# The least corner of a box, and the greatest.
_CORNERS = (
    *(
        ([low.format(axis) for axis in "xyz"], [high.format(axis) for axis in "xyz"])
        for low, high in (
            *(("{}0", "{}1"), ("{}1", "{}2"), ("{}min", "{}max"), ("min{}", "max{}")),
            *(("{}tl", "{}br"), ("tl{}", "br{}"), ("topleft{}", "bottomright{}")),
            *(("minimum{}", "maximum{}"), ("{}start", "{}end"), ("start{}", "end{}")),
            *(("ul{}", "lr{}"), ("upperleft{}", "lowerright{}"), ("{}topleft", "{}bottomright")),
        )
    ),
    (["left", "top"], ["right", "bottom"]),
    (["xleft", "ytop"], ["xright", "ybottom"]),
    (["mincol", "minrow"], ["maxcol", "maxrow"]),
    (["minc", "minr"], ["maxc", "maxr"]),
    (["xyxy0", "xyxy1"], ["xyxy2", "xyxy3"]),
)
# ImageJ's and COCO's corners, which come only with a size.
_LONE_CORNERS = (["bx", "by"], ["bboxx", "bboxy"], ["tlwh0", "tlwh1"], ["ltwh0", "ltwh1"])
_NUMBERED = [f"bbox{i}" for i in range(6)]
_OTHER_PLACE = re.compile(r"(^|_)(location_.+_[xyz]|easting|northing)(_|$)")
# The capitals are TrackMate's and ImageJ's.
_IMAGE_NAME = re.compile(
    r"^(POSITION_Y|YM)$|(?i:centroid|cent(er|re)|pix|bbox|[\W_](px|[uµμ]m)\b|^(row|cy|yc)$)"
)
_ROW_FIRST = re.compile(r"centroid.*[-.]\d")
_OPTIONS = (*_POINTS, *_SIZES, *_LONE_CORNERS, _NUMBERED, *(a + b for a, b in _CORNERS))
_ALL = frozenset(name for option in _OPTIONS for name in option)


class Place(NamedTuple):
    """The `position`, `size` and `anchor` of `Columns`."""

    position: list[str]
    size: list[str]
    anchor: str


def plain(name: str) -> str:
    """A name without punctuation, or a prefix that adds nothing: 'box.x_min' is 'xmin'."""
    key = _GEO_PREFIX.sub("", _TOOL_PREFIX.sub("", cells.key(name)))
    key = _UNIT_SUFFIX.sub("", key)
    if numbered := _LIST_NAME.fullmatch(key):
        return f"bbox{numbered[3]}"
    if not re.fullmatch(r"bbox_?[xy]", key):
        key = _BOX_PREFIX.sub("", key) if _BOX_PREFIX.sub("", key).replace("_", "") in _ALL else key
    return key.replace("_", "")


def is_usual(name: str) -> bool:
    """Whether a name is one of those of positions and sizes."""
    return plain(name) in _ALL


def find_place(
    table: pd.DataFrame,
    free: Sequence[str],
    position: list[str] | None,
    size: list[str] | None,
    box: str | None,
) -> Place:
    """Finds among the `free` columns what is None of `position` and `size`, and the anchor."""
    if box is not None and box not in BOXES:
        raise ValueError(f"box must be one of {', '.join(BOXES)}; got {box!r}.")
    if position is None:
        place = _found(table, free, size, BOXES.get(box or ""))
        if not place.position:
            place = _prefixed_box(table, free, BOXES.get(box or "")) or place
    else:
        if size is None:
            size = [] if box == "corners" or len(position) > 3 else _first(free, _SIZES)
        place = _anchored(table, position, size)
    if box is not None:
        place = place._replace(anchor=BOXES[box])
    if place.anchor == "corners" and len(place.position) not in (4, 6):
        raise ValueError(
            "--box=corners needs the columns of both corners, as in --position=x1,y1,x2,y2; got "
            f"{place.position}."
        )
    if place.anchor != "corners" and len(place.position) > 3:
        raise ValueError(
            f"position takes at most 3 columns, or two corners with --box=corners; got {position}."
        )
    if box and place.anchor != "corners" and not 2 == len(place.position) == len(place.size):
        raise ValueError(
            f"--box={box} needs two columns of position and two of size; got {place.position} and "
            f"{place.size}. Name them with --position and --size."
        )
    return place


def is_in_image(place: Place) -> bool:
    """Whether a place is a box in a plane, or a point under a name that imaging tools give."""
    if len(place.size) == 2 or (place.anchor, len(place.position)) == ("corners", 4):
        return True
    return any(_IMAGE_NAME.search(name) for name in place.position)


def other_positions(free: Sequence[str], anchor: str) -> list[str]:
    """The columns that say once more where an object is, as a box does beside a centroid."""
    corners = [_first(free, [low + high, low[:2] + high[:2]]) for low, high in _CORNERS[2:]]
    points = [_first(free, [option], least=2) for option in (*_POINTS, *_LONE_CORNERS, _NUMBERED)]
    points.append(_first(free, [_NUMBERED[1:5]]))
    # Beside two corners, a width is either known already or the image's.
    sizes = _first(free, _SIZES) if anchor == "corners" else []
    others = [name for name in free if _OTHER_PLACE.search(cells.key(name))]
    return [name for names in (*corners, *points, sizes, others) for name in names]


def _first(
    free: Sequence[str], options: Iterable[Sequence[str]], least: int | None = None
) -> list[str]:
    """The columns of the first of `options` that is there: whole, or its first `least` names."""
    keys = {plain(name): name for name in reversed(free)}
    for option in options:
        if all(key in keys for key in option[:least]):
            return [keys[key] for key in option if key in keys]
    return []


def _prefixed_box(table: pd.DataFrame, free: Sequence[str], anchor: str | None) -> Place | None:
    """A box whose names all begin with one more word, as in `face_xmin`."""
    groups: dict[str, dict[str, str]] = {}
    for name in free:
        word, _, rest = cells.key(name).partition("_")
        groups.setdefault(word, {})[rest] = name
    for names in (names for names in groups.values() if sum(map(is_usual, names)) >= 4):
        short = pd.DataFrame({rest: cells.column(table, name) for rest, name in names.items()})
        position, size, found = _found(short, list(names), None, anchor)
        if len(position) + len(size) >= 4:
            return Place([names[n] for n in position], [names[n] for n in size], found)
    return None


def _found(
    table: pd.DataFrame, free: Sequence[str], given_size: list[str] | None, anchor: str | None
) -> Place:
    size = given_size or []
    if given_size is None and anchor != "corners":
        size = _first(free, _SIZES)
    # With a third point, x1 and x2 are keypoints.
    corners = _CORNERS[2:] if _first(free, [["x3", "y3"], ["x0", "x2"]]) else _CORNERS
    point = _first(free, _POINTS, least=2)
    lows = [*(low[:2] for low, _ in corners), *_LONE_CORNERS]
    corner = _first(free, lows) if len(size) == 2 else []
    both = _first(free, [a[:n] + b[:n] for a, b in corners for n in (3, 2)])
    if point and not (both and anchor == "corners") and not (corner and anchor == "corner"):
        if _ROW_FIRST.search(point[0]):  # scikit-image counts rows before columns.
            point = point[::-1]
        return _anchored(table, point, size)
    if corner and (anchor or given_size or not both):
        return Place(corner, size, "corner")
    if both:
        return Place(both, given_size or [], "corners")
    return _numbered_box(table, free, size, anchor)


def _numbered_box(
    table: pd.DataFrame, free: Sequence[str], size: list[str], anchor: str | None
) -> Place:
    """The box in columns such as `bbox_0` to `bbox_3`, or an empty position."""
    numbered = _first(free, [_NUMBERED, _NUMBERED[:4]])
    if numbered and "-" in numbered[0]:  # These are scikit-image's.
        half = len(numbered) // 2
        return Place(numbered[:half][::-1] + numbered[half:][::-1], size, "corners")
    if not numbered and (matlab := _first(free, [_NUMBERED[1:5]])):
        return Place(matlab[:2], matlab[2:], "corner")
    if len(numbered) == 4 and anchor != "corners":
        values = np.stack([cells.numbers(table, name) for name in numbered], axis=1)
        if anchor or (values[:, 2:] < values[:, :2]).any():
            return Place(numbered[:2], numbered[2:], "corner")
    return Place(numbered, size, "corners" if numbered else "point")


def _anchored(table: pd.DataFrame, position: list[str], size: list[str]) -> Place:
    """The place in these columns, with the anchor that their names give."""
    keys = [plain(name) for name in position]
    if any(keys in (low + high, low[:2] + high[:2]) for low, high in _CORNERS):
        return Place(position, size, "corners")
    if len(size) == 2 and keys in (*(low[:2] for low, _ in _CORNERS), *_LONE_CORNERS):
        return Place(position, size, "corner")
    if not size and (keys in _GEOGRAPHIC or keys[::-1] in _GEOGRAPHIC):
        east, north = position if keys in _GEOGRAPHIC else position[::-1]
        if _are_degrees(table, east, north):
            return Place([east, north], size, "sphere")
    return Place(position, size, "point")


def _are_degrees(table: pd.DataFrame, east: str, north: str) -> bool:
    """Whether most rows are on the globe. Then any that is not is an error."""
    off = (abs(cells.numbers(table, east)) > 360) | (abs(cells.numbers(table, north)) > 90)
    if 0 < off.mean() < 0.5:
        raise ValueError(
            f"{east!r} and {north!r} are no degrees of longitude and latitude in "
            f"{cells.place(table, int(off.argmax()))}. Correct or empty those cells."
        )
    return not off.any()
