"""Wide tables, with one row for each frame and a group of columns for each animal."""

import itertools
import re
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from alignnet_io.detections import Tracks
from alignnet_io.detections.columns import cells, frames, keypoints, positions, recordings
from alignnet_io.detections.columns.declared import Points
from alignnet_io.detections.tracks import ID, spare_name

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
    return stack(table, groups, keypoints.find_points(list(first)), keep_frames=True)


def is_wide(table: pd.DataFrame) -> bool:
    """Whether a table has one row a frame, whose points are not one object's corners or parts."""
    names = cells.names(table)
    points = keypoints.find_points(names)
    timed = [name for name in names if frames.is_frame_name(name)]
    if len(points) < 2 or "" in points or not timed or len(set(names)) < len(names):
        return False
    if table.set_axis(names, axis=1)[timed + recordings.usual_names(names)].duplicated().any():
        return False
    numbered = _grouped(table, _by_number)
    if numbered and len(keypoints.find_points(list(next(iter(numbered.values()))))) > 1:
        return True
    owners = {point.split("_")[0] for point in points}
    if not numbered and len(points) > max(2, len(owners)) and _grouped(table, _by_first_word):
        # Several parts for each name: animals, unless the names are such as left and right.
        return not any(map(_BODY_WORD.search, owners))
    return not any(map(_BODY_WORD.search, points)) and _are_animals(table, points, bool(numbered))


def stack(
    table: pd.DataFrame, groups: Groups, points: Points, *, keep_frames: bool
) -> pd.DataFrame:
    """The long table, with a row for each animal that has one of these `points` in a frame.

    With `keep_frames`, a frame that has no animal keeps one row, for the sake of its other cells.
    """
    table = table.rename(columns=str)
    used = {name for group in groups.values() for name in group.values()}
    shared = table[[name for name in table.columns if name not in used]]
    label = spare_name(INDIVIDUAL, {*shared, *itertools.chain(*groups.values())})
    own = [table[list(group.values())].set_axis(list(group), axis=1) for group in groups.values()]
    parts = [
        pd.concat([shared.assign(**{label: animal}), columns], axis=1)
        for animal, columns in zip(groups, own, strict=True)
    ]
    present = np.stack([_has_position(columns, points) for columns in own], axis=1)
    kept = present.copy()
    kept[:, 0] |= keep_frames & ~present.any(axis=1)
    rows, animals = np.nonzero(kept)
    long = pd.concat(parts).iloc[animals * len(table) + rows]
    if (absent := ~present[rows, animals]).any():
        long = long.assign(**{name: long[name].mask(absent) for name in keypoints.axes(points)})
    long.attrs = table.attrs
    return long


def individuals(ids: np.ndarray, moments: np.ndarray, width: int) -> pd.Index:
    """Each row's group of `width` columns: `track3`, or `untracked0` for a row without an id."""
    ranks = pd.DataFrame({"moment": moments, "id": ids}).groupby(["moment", "id"]).cumcount()
    if ranks[ids >= 0].any():
        raise ValueError("A track has two rows in one frame, and this format has room for one.")
    last = ids.max(initial=-1)
    numbers, codes = np.unique(np.where(ids >= 0, ids, last + 1 + ranks), return_inverse=True)
    require_cells(len(np.unique(moments)), len(numbers) * width)
    names = [f"track{n}" if n <= last else f"untracked{n - last - 1}" for n in numbers]
    return pd.CategoricalIndex(pd.Categorical.from_codes(codes, pd.Index(names)))


def require_cells(rows: int, width: int) -> None:
    """Raises an error if a wide output would be too large."""
    if rows * width > MAX_CELLS:
        raise ValueError(
            f"A column for each track makes {rows:,} rows of {width:,} cells, and the limit is "
            f"{MAX_CELLS:,} cells. Pass --max_objects, or write a plain .csv without --format."
        )


def spread(tracks: Tracks) -> pd.DataFrame:
    """One row for each frame, with each track's columns under names such as `track3_x`."""
    detections = tracks.detections
    table = tracks.table.rename(columns=str).set_axis(detections.moments)
    table = table.astype(
        {n: c.convert_dtypes().dtype for n, c in table.items() if c.dtype.kind in "iub"}
    )
    shared = [*detections.columns.recording_names(table), detections.columns.frame]
    shared = [cells.find(table, name) for name in shared]
    own = [name for name in table.columns if name not in (*shared, ID)]
    names = individuals(tracks.ids, detections.moments, len(own))
    parts = [rows.add_prefix(f"{n}_") for n, rows in table[own].groupby(names, observed=True)]
    return pd.concat([table[shared].groupby(level=0).first(), *parts], axis=1)


def _are_animals(table: pd.DataFrame, points: Points, are_numbered: bool) -> bool:
    """Whether each of these points, which are not named as body parts, is an animal of its own."""
    places = np.array([[cells.parse(table[p[axis]])[0] for axis in "xy"] for p in points.values()])
    are_usual = [positions.is_usual(point["x"]) for point in points.values()]
    if are_usual == [True, True]:
        return are_numbered and bool((places[1] < places[0]).any())  # Or else they are a box.
    if are_numbered or any(are_usual):
        return are_numbered
    if all(point[-1].isdigit() for point in points):  # As in male1 and female1.
        return True
    spread, apart = (
        pd.DataFrame(np.concatenate(p).T).var().mean() for p in (places, np.diff(places, axis=0))
    )
    return bool(apart > _TOGETHER * 2 * spread)


def _has_position(own: pd.DataFrame, points: Points) -> np.ndarray:
    found = np.zeros(len(own), bool)
    for names in map(keypoints.coordinates, points.values()):
        if all(name in own for name in names):
            parsed = [cells.parse(own[name]) for name in names]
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
