"""What `alignnet track` is given: tables, videos or label masks. Each becomes a table."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from alignnet_io import tables
from alignnet_io.detections import Detections
from alignnet_io.detections.columns import cells, declared
from alignnet_io.files.text import printable
from alignnet_io.media import frames, stacks
from alignnet_io.media.frames import Video
from alignnet_io.media.masks import Masks
from alignnet_io.tables.contents import Contents
from alignnet_vision.video import detection

# These stand beside pictures or videos in a folder, and do not make it one of tables.
_BESIDE_PIXELS = ("_track.txt", "_tracks.csv", "_lineage.txt", "_graph.json")


class Inputs(NamedTuple):
    """A table, and the pixels that go with it.

    Attributes:
        file: The table.
        videos: By their names.
        masks: Those whose regions the rows are, if any.
    """

    file: tables.TableFile
    videos: Mapping[str, Video]
    masks: Masks | None = None

    @property
    def is_detected(self) -> bool:
        """Whether the table is from this project's detector, which may have skipped frames."""
        names = [name for name in cells.names(self.file.table) if name != detection.RECORDING]
        return tuple(names) == detection.COLUMNS

    def videos_for(self, detections: Detections) -> list[Video]:
        """That of each recording. Of several, it is the one that a recording's cells name."""
        firsts = np.unique(detections.recordings, return_index=True)[1]
        if len(self.videos) <= 1 == len(firsts) or not self.videos:
            return list(self.videos.values())
        table, found = detections.table, []
        for names in table[detections.columns.recording_names(table)].iloc[firsts].to_numpy(str):
            keys = (key for name in map(Path, names) for key in (str(name), name.stem, *name.parts))
            if (key := next((key for key in keys if key in self.videos), None)) is None:
                raise ValueError(
                    f"--video names {cells.listed(list(self.videos))}, and none is called as the "
                    f"recording {'/'.join(names)!r} is. Name a folder with one for each."
                )
            found.append(self.videos[key])
        return found


def read(
    sources: Sequence[Path],
    *,
    reading: Mapping[str, Any],
    finding: Mapping[str, Any],
    video: str | None,
    fps: float | None,
    check: Callable[[Inputs], object],
) -> Inputs:
    """Reads the sources, and detects in them if they are videos.

    Args:
        sources: Files and folders, all of one kind.
        reading: Arguments of `TableFile.read`.
        finding: Arguments of `alignnet_vision.detect`.
        video: The video of a table or of masks, or a folder of them.
        fps: The videos' frames in a second, in place of their own times.
        check: Is shown a sample of the table before the slow work, to refuse what it would later.
    """
    masks = None if "find" in finding else _masks(sources)
    if masks is None and all(_is_video(path, is_asked_for="find" in finding) for path in sources):
        if video is not None:
            raise ValueError(f"--video is for a table or masks, and {sources[0]} is a video.")
        return _detected(sources, _opened(sources, fps), check, **finding)
    if extra := next(iter(finding), None):
        raise ValueError(f"--{extra} is for a video, and {sources[0]} is none.")
    videos = {} if video is None else _opened([video], fps)
    file = (
        tables.TableFile.read(sources, **reading)
        if masks is None
        else _file(sources, masks.table())
    )
    found = Inputs(file, videos, masks)
    if found.is_detected:
        detection.with_roles(file.table)
    if videos and declared.of(file.table).fps is None:
        declared.declare(file.table, fps=_common_fps(videos))
    return found


def _masks(sources: Sequence[Path]) -> Masks | None:
    try:
        masks = Masks(sources[0]) if _is_stack(sources[0]) else None
    except ValueError:
        if not _holds_arrays(sources[0]):
            raise
        return None  # They may be slots, whose own reader says what is wrong.
    if masks is None or not masks.are_masks:
        return None
    if len(sources) > 1:
        raise ValueError("Name one stack of masks, or one folder with a file for each frame.")
    return masks


def _is_video(path: Path, *, is_asked_for: bool) -> bool:
    if is_asked_for:
        return path.is_dir() or _is_stack(path) or frames.holds_videos(path)
    if frames.holds_videos(path):
        return not path.is_dir() or (_has_no_tables(path) and not _holds_arrays(path))
    return not _holds_arrays(path) and _is_stack(path)


def _is_stack(path: Path) -> bool:
    if path.is_dir():
        return (
            _has_no_tables(path)
            and not frames.holds_videos(path)
            and bool(stacks.numbered_files(path))
        )
    return path.suffix.lower() in stacks.SUFFIXES


def _holds_arrays(path: Path) -> bool:
    return any(f.suffix.lower() == ".npy" for f in (path.iterdir() if path.is_dir() else [path]))


def _has_no_tables(folder: Path) -> bool:
    try:
        files = tables.list_files(folder)
    except FileNotFoundError:
        return True
    return all(file.name.endswith((".npy", *_BESIDE_PIXELS)) for file in files)


def _opened(sources: Sequence[Path | str], fps: float | None) -> dict[str, Video]:
    def warn_of(path: Path, reason: str) -> None:
        warnings.warn(f"Left out {printable(str(path))}: {reason}.", stacklevel=1)

    paths = frames.find_videos(*sources, on_left_out=warn_of)
    return {name: Video(path, fps=fps) for name, path in paths.items()}


def _detected(
    sources: Sequence[Path],
    videos: dict[str, Video],
    check: Callable[[Inputs], object],
    find: Sequence[str] | None = None,
    every: int | None = None,
    weights: str | None = None,
) -> Inputs:
    def inputs(table: pd.DataFrame) -> Inputs:
        table = table if len(videos) > 1 else table.drop(columns=detection.RECORDING)
        return Inputs(_file(sources, detection.with_roles(table, _common_fps(videos))), videos)

    sample = [(0, np.array([[0.0, 0.0, 4.0, 4.0]]), np.array(["thing"]), np.ones(1))]
    check(inputs(pd.concat(detection.table_of(*each, sample) for each in videos.items())))
    return inputs(detection.find_in(videos, detection.finder_for(find, weights), every))


def _common_fps(videos: Mapping[str, Video]) -> float | None:
    rates = {video.fps and round(video.fps, 3) for video in videos.values()}
    return rates.pop() if len(rates) == 1 else None


def _file(sources: Sequence[Path], table: pd.DataFrame) -> tables.TableFile:
    return tables.TableFile(sources[0], tuple(sources), Contents(table))
