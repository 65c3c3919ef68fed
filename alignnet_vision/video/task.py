"""Detects in many or long videos, in parts, so that a run can be resumed or spread over workers."""

import functools
import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from alignnet_io import tables
from alignnet_io.files.paths import PathLike
from alignnet_io.media.frames import Video
from alignnet_vision import pipeline
from alignnet_vision.pipeline import Part
from alignnet_vision.video import detection
from alignnet_vision.video.finders import Finder

_MOST_UNSEEKABLE_PARTS = 16  # Each part of such a video decodes all the frames before it.
_TIMED_SHARE = 50  # One in so many of a part's frames, or two, are timed before the run.


def detect_all(
    paths: Mapping[str, Path],
    output: PathLike,
    find: Sequence[str] | None = None,
    *,
    every: int | None = None,
    weights: PathLike | None = None,
    **options: Any,
) -> pipeline.Tally:
    """Writes one table of the videos that can be read, by their names, and warns of the others.

    `find`, `every` and `weights` are those of `detect`, and `options` those of `pipeline.run`.
    """
    videos, parts = {}, {}
    for name, path in paths.items():
        try:
            videos[name] = Video(path)
        except (ValueError, OSError) as error:
            if len(paths) == 1:
                raise
            warnings.warn(f"Skipped: {error}", stacklevel=1)
    finder = detection.finder_for(find, weights)
    for name, video in videos.items():
        chosen = detection.chosen_frames(video, finder, every)
        length = max(finder.part, 0 if video.is_seekable else len(chosen) // _MOST_UNSEEKABLE_PARTS)
        for start in range(0, len(chosen), length):
            parts[f"{name}/{start}"] = Part(video.path.absolute(), chosen[start : start + length])
    task = _Task(finder)
    if parts:
        video, numbers = task.read(next(iter(parts.values())))
        trial = finder.find(video, numbers[: max(2, finder.part // _TIMED_SHARE)])
        count = sum(len(part.frames) for part in parts.values())
        list(detection.announced(trial, count, sum(map(len, videos.values()))))
    return pipeline.run(task, parts, output, **options)


class _Task:
    """A `pipeline.Task` whose ids are a video's name, a slash and a number."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder

    def settings(self) -> Any:
        return self._finder.settings()

    def read(self, part: Part) -> tuple[Video, Sequence[int]]:
        return _opened(part.path, part.path.stat().st_ctime_ns), part.frames

    def process(self, identity: str, content: tuple[Video, Sequence[int]]) -> bytes:
        name, found = identity.rpartition("/")[0], self._finder.find(*content)
        return detection.table_of(name, content[0], found).to_parquet()

    def merge(self, results: Sequence[Path], output: Path) -> None:
        parts = [pd.read_parquet(io.BytesIO(result.read_bytes())) for result in results]
        tables.write_table(pd.concat(parts, ignore_index=True), output)


@functools.lru_cache(maxsize=1)
def _opened(path: Path, version: int) -> Video:
    with warnings.catch_warnings(action="ignore"):  # `detect_all` has given them.
        return Video(path)
