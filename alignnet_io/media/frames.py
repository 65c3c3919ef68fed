"""A video as upright RGB frames, from a file, a folder of numbered pictures or a TIFF stack."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from alignnet_io.files.paths import PathLike, local
from alignnet_io.media import folders, stacks, videos
from alignnet_io.media.containers import MAX_SIDE, Container
from alignnet_io.media.photos import read_photo


class Video:
    """Frames that are numbered from 0, and are read one at a time.

    Args:
        path: A video, a folder of numbered pictures, or a TIFF stack.
        fps: The frames in a second, in place of the video's own times. Pictures have none.

    Attributes:
        times: float64 [frames]: when each is shown, in seconds from the first, if that is known.
        is_seekable: Whether a late frame can be read without decoding all before it.

    Raises:
        ValueError: It has no picture in it, or a side over `MAX_SIDE`.
    """

    def __init__(self, path: PathLike, *, fps: float | None = None) -> None:
        self.path = local(path)
        if not self.path.exists():
            raise FileNotFoundError(f"{self.path} does not exist.")
        if not (self.path.is_dir() or self.path.is_file()):
            raise OSError(f"{self.path} is a pipe or a device. Save the video, and name that file.")
        if fps is not None and not 0 < fps < np.inf:
            raise ValueError(f"fps must be a finite number above 0; got {fps}.")
        self._source: Container | stacks.Stack
        self.times: np.ndarray | None = None
        if self.path.is_dir() or self.path.suffix.lower() in stacks.SUFFIXES:
            self._source, self.is_seekable = stacks.Stack(self.path), True
            self._count = len(self._source)
        else:
            self._source = Container(self.path)
            self.times, self.is_seekable = self._source.times, self._source.is_seekable
            self._count = len(self.times)
        if fps is not None:
            self.times = np.arange(len(self)) / fps
        if max(self.size) > MAX_SIDE:
            raise ValueError(f"{self.path} has a side over {MAX_SIDE:,} pixels. Shrink it.")

    @staticmethod
    def of(video: "Video | PathLike") -> "Video":
        """Opens a path. A `Video` is returned as it is."""
        return video if isinstance(video, Video) else Video(video)

    def __len__(self) -> int:
        return self._count

    @functools.cached_property
    def size(self) -> tuple[int, int]:
        """The width and the height in pixels."""
        for _, pixels in self._read([0]):
            return pixels.shape[1], pixels.shape[0]
        raise ValueError(f"The first frame of {self.path} cannot be decoded. Copy it again.")

    @property
    def fps(self) -> float | None:
        """The mean number of frames in a second, if it is known."""
        return None if self.times is None or len(self) < 2 else (len(self) - 1) / self.times[-1]

    def read(self, numbers: Iterable[int] | None = None) -> Iterator[tuple[int, np.ndarray]]:
        """Each frame's number, with its pixels: uint8 [height, width, 3].

        Args:
            numbers: The frames to read, in rising order. By default all.
        """
        for number, pixels in self._read(range(len(self)) if numbers is None else numbers):
            if pixels.shape[1::-1] != self.size:
                raise ValueError(
                    f"Frame {number} of {self.path} is {pixels.shape[1]} by {pixels.shape[0]} "
                    f"pixels, and the first is {self.size[0]} by {self.size[1]}. Give all one size."
                )
            yield number, pixels

    def _read(self, numbers: Iterable[int]) -> Iterator[tuple[int, np.ndarray]]:
        if isinstance(self._source, Container):
            return self._source.read(numbers)
        if (files := self._source.files) and files[0].suffix.lower() != ".npy":
            return ((number, read_photo(files[number], shrink=False)) for number in numbers)
        return ((n, read_photo(array, shrink=False)) for n, array in self._source.read(numbers))


def find_videos(
    *sources: PathLike, on_left_out: folders.Report = lambda path, reason: None
) -> dict[str, Path]:
    """The named videos and those in the named folders, by id: see `folders.find_files`.

    A named folder that has numbered pictures and no video is itself one video.
    """
    paths = list(map(local, sources))
    whole = [p for p in paths if p.is_dir() and not holds_videos(p) and stacks.numbered_files(p)]
    return folders.find_files(paths, "video", videos.SUFFIXES, on_left_out, whole=whole)


def holds_videos(path: Path) -> bool:
    """Whether a file is a video, or a folder has one directly in it."""
    if path.is_dir():
        return any(file.suffix.lower() in videos.SUFFIXES for file in path.iterdir())
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return videos.is_video(file.read(16), path.name)
