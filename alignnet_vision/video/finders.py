"""What finds objects in a video's frames."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from alignnet_io.media.frames import Video

MOVING = "moving"

# A frame's number, its boxes [objects, (left, top, right, bottom)] in pixels, their names [objects]
# and their scores [objects], from 0 to 1.
Found = tuple[int, np.ndarray, np.ndarray, np.ndarray]


class Finder(Protocol):
    """Beam sends a pickle of it to each worker.

    Attributes:
        rate: By default it looks at about so many frames of each second.
        part: So many frames take it about ten seconds, which is what a killed run may lose.
    """

    rate: float
    part: int

    def settings(self) -> Any:
        """All that its results depend on besides the video, as JSON data and paths."""

    def find(self, video: Video, numbers: Sequence[int]) -> Iterator[Found]:
        """What it finds in each of these frames."""
