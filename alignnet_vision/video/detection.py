"""From a video to `Detections`, in some of its frames, and the rows of the frames between."""

import dataclasses
import itertools
import sys
import time
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import tqdm

from alignnet_io.detections import Detections, Tracks
from alignnet_io.detections.columns import cells, declared
from alignnet_io.files.paths import PathLike
from alignnet_io.media.frames import Video
from alignnet_vision.pipeline import progress_bar
from alignnet_vision.video import placement
from alignnet_vision.video.cues import with_video
from alignnet_vision.video.finders import MOVING, Finder, Found
from alignnet_vision.video.moving import MovingFinder

MAX_WORDS = 256
RECORDING, TIME = "video", "time_s"
COLUMNS = ("frame", TIME, "x", "y", "w", "h", "class_name", "confidence")

_TIMED_SECONDS = 0.3


class NothingFoundError(ValueError):
    """No frame shows any of what was looked for."""


def detect(
    video: Video | PathLike,
    find: Iterable[str] | str | None = None,
    *,
    every: int | None = None,
    weights: PathLike | None = None,
) -> Detections:
    """The objects in a video, with their appearance and the camera's motion, ready to track.

    The table has `frame`, from 0; `time_s`; `x`, `y`, `w` and `h`, a box's centre and size in
    pixels; `class_name` and `confidence`. Progress goes to standard error.

    Args:
        video: A file, a folder of numbered pictures, or a `Video`.
        find: What to look for. DETR finds its own classes, which are the default, and OWL-ViT any
            other words. "moving" needs no model, and finds what moves before a fixed camera.
        every: Looks at one frame in so many, and at the last. By default, five frames a second;
            or all, for "moving" and if the frame rate is unknown. See `fill_skipped`.
        weights: A folder that holds the models, in place of Hugging Face's cache.
    """
    video = Video.of(video)
    table = find_in({"": video}, finder_for(find, weights), every).drop(columns=RECORDING)
    return with_video(Detections.find(with_roles(table, video.fps)), video)


def finder_for(find: Iterable[str] | str | None, weights: PathLike | None = None) -> Finder:
    """The finder of these words: see `detect`."""
    given = find.split(",") if isinstance(find, str) else find or ()
    words = list(dict.fromkeys(" ".join(str(word).lower().split()) for word in given))
    if not all(words) or len(words) > MAX_WORDS or (find is not None and not words):
        raise ValueError(f"find must name from 1 to {MAX_WORDS} things, as in person,dog.")
    if MOVING not in words:
        from alignnet_vision.video.named import NamedFinder  # It imports TensorFlow.

        return NamedFinder(words, weights)
    if len(words) > 1:
        raise ValueError(f"{MOVING!r} finds whatever moves, so give it without other words.")
    return MovingFinder()


def chosen_frames(video: Video, finder: Finder, every: int | None) -> list[int]:
    """One frame in `every`, and the last."""
    if every is None:
        every = max(1, round((video.fps or 0) / finder.rate))
    if not isinstance(every, int | np.integer) or every < 1:
        raise ValueError(f"every must be a whole number from 1 up; got {every!r}.")
    return [*range(0, len(video) - 1, every), len(video) - 1]


def find_in(videos: dict[str, Video], finder: Finder, every: int | None) -> pd.DataFrame:
    """The `table_of` all these videos, by their names. It says how long that will take."""
    chosen = {name: chosen_frames(video, finder, every) for name, video in videos.items()}
    total, parts = sum(map(len, chosen.values())), list[pd.DataFrame]()
    with progress_bar("detecting", total, "frames") as bar:
        for name, video in videos.items():
            found = finder.find(video, chosen[name])
            if not parts:
                found = announced(found, total, sum(map(len, videos.values())))
            parts.append(table_of(name, video, _counted(found, bar)))
    if not any(map(len, parts)):
        paths = ", ".join(str(video.path) for video in videos.values())
        raise NothingFoundError(
            f"Nothing was found in {paths}. Choose what to look for with --find."
        )
    return pd.concat(parts, ignore_index=True)


def _counted(found: Iterable[Found], bar: tqdm.tqdm) -> Iterator[Found]:
    for each in found:
        bar.update()
        yield each


def announced(found: Iterator[Found], chosen: int, frames: int) -> Iterator[Found]:
    """The same, and once the first few have been timed, a line that says how long all will take."""
    head = [next(found, None)]  # It also loads the model, or learns the background.
    start = time.perf_counter()
    while head[-1] and time.perf_counter() - start < _TIMED_SECONDS:
        head.append(next(found, None))
    seconds = chosen * (time.perf_counter() - start) / max(len(head) - 1, 1)
    span = f"{seconds / 60:,.0f} minutes" if seconds > 120 else f"{max(seconds, 1):.0f} s"
    print(f"Detecting in {chosen:,} of {frames:,} frames will take about {span}.", file=sys.stderr)
    yield from filter(None, head)
    yield from found


def table_of(name: str, video: Video, found: Iterable[Found]) -> pd.DataFrame:
    """`RECORDING`, which holds `name`, and the `COLUMNS`."""
    none: Found = (0, np.zeros((0, 4)), np.zeros(0, str), np.zeros(0))
    numbers, boxes, names, scores = zip(none, *found, strict=True)
    frames = np.repeat(numbers, [len(each) for each in scores])
    low, high = np.split(np.concatenate(boxes), 2, axis=1)
    places = np.hstack([(low + high) / 2, high - low]).round(2).T
    values = (
        _times(video, frames),
        *places,
        np.concatenate(names),
        np.concatenate(scores).round(4),
    )
    return pd.DataFrame({RECORDING: name, **dict(zip(COLUMNS, (frames, *values), strict=True))})


def with_roles(table: pd.DataFrame, fps: float | None = None) -> pd.DataFrame:
    """Declares the roles of the columns of `table_of`."""
    frame, _, x, y, w, h, category, confidence = COLUMNS
    box = {"position": [x, y], "size": [w, h], "box": "centre", "y_down": True}
    others = {"category": category, "confidence": confidence, "by": [RECORDING]}
    return declared.declare(table, frame=frame, first_frame=0, fps=fps, **box, **others)


def fill_skipped(tracks: Tracks, video: placement.Videos | None = None) -> Tracks:
    """The same tracks, with a row marked as `filled` in each frame that the detector skipped.

    Such a row lies on the line between two rows of a track in successive detected frames. All
    rows are put in the order of their frames, and `video` makes the new ones' `time_s` exact.
    """
    detections = tracks.detections
    if not detections.counts_frames:
        return tracks
    frames, strides = detections.frame_numbers, np.ones(len(tracks), int)
    for rows in detections.by_recording():  # The last frame is detected at any stride.
        strides[rows] = np.gcd.reduce(np.diff(np.unique(frames[rows])[:-1]))
    order = np.lexsort([frames, tracks.ids])
    sources, targets, gaps = order[:-1], order[1:], np.diff(frames[order])
    is_link = (np.diff(tracks.ids[order]) == 0) & (tracks.ids[sources] >= 0)
    counts = (gaps - 1) * (is_link & (gaps <= strides[sources]))
    link = np.repeat(np.arange(len(gaps)), counts)
    shares = (np.arange(len(link)) - (counts.cumsum() - counts)[link] + 1) / gaps[link]
    sources, targets = sources[link], targets[link]
    whole = tracks.with_filled(sources, targets, shares, tracks.confidence[targets])
    whole = _in_order(whole)
    if whole.filled is None or TIME not in detections.table:
        return whole
    detections, numbers = whole.detections, whole.detections.frame_numbers
    times = cells.numbers(detections.table, TIME).copy()
    videos = [] if video is None else placement.opened(video, detections)
    for rows, each in itertools.zip_longest(detections.by_recording(), videos):
        seen = rows[~whole.filled[rows]]
        between = np.interp(numbers[rows], numbers[seen], times[seen]).round(6)
        times[rows] = (
            between if each is None else _times(each, numbers[rows].clip(0, len(each) - 1))
        )
    table = detections.table.assign(**{TIME: detections.table[TIME].mask(whole.filled, times)})
    return dataclasses.replace(whole, detections=dataclasses.replace(detections, table=table))


def _in_order(tracks: Tracks) -> Tracks:
    order = np.concatenate(tracks.detections.by_recording())
    detections = tracks.detections.take(order)
    arrays = {k: v[order] for k, v in vars(tracks).items() if isinstance(v, np.ndarray)}
    return dataclasses.replace(
        tracks,
        detections=dataclasses.replace(detections, table=detections.table.reset_index(drop=True)),
        reasons={reason: rows[order] for reason, rows in tracks.reasons.items()},
        **arrays,
    )


def _times(video: Video, frames: np.ndarray) -> np.ndarray:
    return np.full(len(frames), np.nan) if video.times is None else video.times[frames].round(6)
