"""Wide tables, with one row for each frame and a group of columns for each animal."""

import itertools
import re
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells, frames, keypoints, positions, recordings
from alignnet_io.detections.columns.roles import Columns
from alignnet_io.tables.dataframes import OUTPUTS

# The most cells that a wide output may have.
MAX_CELLS = 100_000_000
INDIVIDUAL = "individual"

# For each animal, the column of the wide table behind each column of the long one.
Groups = Mapping[str, Mapping[str, str]]

_BODY_WORD = re.compile(
    r"(^|_)(kp|kpt|keypoint|landmark|joint|node|part|bodypart|nose|snout|head|neck|ear|eye|body"
    r"|thorax|abdomen|spine|tail|tailbase|wing|leg|paw|foot|hand|finger|hip|knee|shoulder|left"
    r"|right|front|back|centre|center|centroid)s?(?![a-z])"
)
# Named points are parts of one body if the way between two varies less than this share of what it
# would for two animals that move on their own.
_TOGETHER = 0.2
_SEPARATORS = "_ .-:"


def stack_animals(table: pd.DataFrame) -> pd.DataFrame:
    """A wide table with a row for each animal in each frame, and its name in `individual`.

    The columns of an animal share a number or a name, as in `x1, y1`, `fish2_x`, or `ann_nose_x`.
    Any other column is repeated. An animal without a position in a frame gets no row there.
    """
    groups = _grouped(table, _by_number) or _grouped(table, _by_first_word)
    if not (groups := groups or _grouped(table, _by_point)):
        raise ValueError(
            "A wide table has an x and a y for each of several animals, as in x1, y1, x2, y2; the "
            f"columns are {cells.listed(cells.names(table))}."
        )
    first = next(iter(groups.values()))
    taken = {name for group in groups.values() for name in group.values()}
    forms = {re.sub(r"\d+", "0", name) for name in first.values() if keypoints.is_coordinate(name)}
    for name in cells.names(table):
        if name not in taken and re.sub(r"\d+", "0", name) in forms:
            raise ValueError(f"Column {name!r} lacks its other coordinate. Add it, or remove both.")
    return stack(table, groups)


def is_wide(table: pd.DataFrame) -> bool:
    """Whether a table has one row a frame, whose points are not one object's corners or parts."""
    names = cells.names(table)
    points = keypoints.find_points(names)
    timed = [name for name in names if frames.is_frame_name(name)]
    if len(points) < 2 or "" in points or not timed or len(set(names)) < len(names):
        return False
    if table.set_axis(names, axis=1)[timed + recordings.usual_names(names)].duplicated().any():
        return False
    groups = _grouped(table, _by_number)
    if groups and len(keypoints.find_points(list(next(iter(groups.values()))))) > 1:
        return True
    if not groups and _grouped(table, _by_first_word) and len(points) > 2:
        # Several parts for each name: animals, unless the names are such as left and right.
        owners = {point.split("_")[0] for point in points}
        if len(owners) < len(points):
            return not any(map(_BODY_WORD.search, owners))
    if any(map(_BODY_WORD.search, points)):
        return False
    places = np.array([[cells.parse(table[p[axis]])[0] for axis in "xy"] for p in points.values()])
    if len(points) == 2 and all(positions.is_usual(p["x"]) for p in points.values()):
        return bool(groups) and bool((places[1] < places[0]).any())  # Or else they are a box.
    if groups or any(positions.is_usual(p["x"]) for p in points.values()):
        return bool(groups)
    if all(point[-1].isdigit() for point in points):  # As in male1 and female1.
        return True
    spread, apart = (
        pd.DataFrame(np.concatenate(p).T).var().mean() for p in (places, np.diff(places, axis=0))
    )
    return bool(apart > _TOGETHER * 2 * spread)


def stack(table: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """The long table. A frame in which no animal has a position keeps one row."""
    table = table.rename(columns=str)
    used = {name for group in groups.values() for name in group.values()}
    shared = table[[name for name in table.columns if name not in used]]
    parts, present, label = [], [], INDIVIDUAL
    while label in shared or any(label in group for group in groups.values()):
        label = f"input_{label}"
    for animal, group in groups.items():
        own = table[list(group.values())].set_axis(list(group), axis=1)
        parts.append(pd.concat([shared.assign(**{label: animal}), own], axis=1))
        present.append(_has_position(own))
    kept = np.stack(present, axis=1)
    kept[:, 0] |= ~kept.any(axis=1)
    rows, animals = np.nonzero(kept)
    long = pd.concat(parts).iloc[animals * len(table) + rows]
    lone = list(keypoints.find_points(list(next(iter(groups.values())))).values())
    if len(lone) == 1 and (absent := ~np.stack(present, axis=1)[rows, animals]).any():
        long = long.assign(**{n: long[n].mask(absent) for n in keypoints.coordinates(lone[0])})
    long.attrs = table.attrs
    return long


def individuals(tracks: pd.DataFrame, columns: Columns, width: int) -> "pd.Categorical[str]":
    """Each row's group of `width` columns: `track3`, or `untracked0` for a row without an id."""
    ids = tracks["track_id"].to_numpy()
    moments = pd.DataFrame({"part": columns.recordings(tracks), "frame": columns.frames(tracks)})
    ranks = moments.assign(id=ids).groupby(["part", "frame", "id"]).cumcount().to_numpy()
    if ranks[ids >= 0].any():
        raise ValueError("A track has two rows in one frame, and this format has room for one.")
    numbers, codes = np.unique(np.where(ids >= 0, ids, ids.max() + 1 + ranks), return_inverse=True)
    require_cells(len(moments.drop_duplicates()), len(numbers) * width)
    names = [f"track{n}" if n <= ids.max() else f"untracked{n - ids.max() - 1}" for n in numbers]
    return pd.Categorical.from_codes(codes, pd.Index(names))


def require_cells(rows: int, width: int) -> None:
    """Raises an error if a wide output would be too large."""
    if rows * width > MAX_CELLS:
        raise ValueError(
            f"A column for each track makes {rows:,} rows of {width:,} cells, and the limit is "
            f"{MAX_CELLS:,} cells. Pass --max_objects, or write a plain .csv without --format."
        )


def spread(tracks: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """One row for each frame, with each track's columns under names such as `track3_x`."""
    table = tracks.rename(columns=str).reset_index(drop=True)
    shared = [cells.find(table, name) for name in (*columns.by, columns.frame)]
    own = [name for name in table.columns if name not in (*shared, OUTPUTS[0])]
    names = individuals(tracks, columns, len(own))
    moments = table.groupby([columns.recordings(tracks), columns.frames(tracks)]).ngroup()
    table = table.set_axis(moments.to_numpy())
    parts = [table.loc[names == name, own].add_prefix(f"{name}_") for name in names.categories]
    return pd.concat([table[shared].groupby(level=0).first(), *parts], axis=1)


def _has_position(own: pd.DataFrame) -> np.ndarray:
    found = np.zeros(len(own), bool)
    for fields in keypoints.find_points(cells.names(own)).values():
        parsed = [cells.parse(own[name]) for name in keypoints.coordinates(fields)]
        point, is_text = (np.stack(part, axis=1) for part in zip(*parsed, strict=True))
        # Text is kept, so that it is refused with its line.
        found |= (~np.isnan(point) | is_text).any(axis=1) & ~keypoints.is_placeholder(point)
    return found


def _by_number(name: str) -> tuple[str, str] | None:
    match = re.search(r"[\W_]*(\d+)", name)
    return match and (match[1], (name[: match.start()] + name[match.end() :]).strip(_SEPARATORS))


def _by_first_word(name: str) -> tuple[str, str] | None:
    match = re.fullmatch(r"([^\W_]+)[\W_]+(.+)", name)
    return match and (match[1], match[2])


def _by_point(name: str) -> tuple[str, str] | None:
    return keypoints.split_name(name)


def _grouped(table: pd.DataFrame, split: Callable[[str], tuple[str, str] | None]) -> Groups:
    """The animals by one way to `split` a name; none unless that gives each the same points."""
    names = cells.names(table)
    groups: dict[str, dict[str, str]] = {}
    for name in names:
        if parts := split(name):
            groups.setdefault(parts[0], {})[parts[1]] = name
    groups = {animal: own for animal, own in groups.items() if keypoints.find_points(list(own))}
    if len(groups) < 2:
        return {}
    common = [
        rest for rest in next(iter(groups.values())) if all(rest in g for g in groups.values())
    ]
    taken = {group[rest] for group in groups.values() for rest in common}
    points = keypoints.find_points(names).values()
    if not all(taken.issuperset(keypoints.coordinates(fields)) for fields in points):
        return {}
    # A word that begins every name, as in fish1_x and fish1_y, belongs to the animal.
    alike = itertools.takewhile(lambda letters: len(set(letters)) == 1, zip(*common, strict=False))
    prefix = re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in alike))
    if {rest.removeprefix(prefix) for rest in common} & (set(names) - taken):
        prefix = ""
    return {
        prefix.strip(_SEPARATORS) + animal: {r.removeprefix(prefix): group[r] for r in common}
        for animal, group in groups.items()
    }
