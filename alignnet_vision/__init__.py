"""From pixels to detections: pretrained towers, detectors for photos and videos, and drawing."""

import importlib
from typing import TYPE_CHECKING, Any

import alignnet_io  # noqa: F401  (first: it selects Keras 2)

if TYPE_CHECKING:
    from alignnet_io.media.frames import Video
    from alignnet_vision.video.cues import with_video
    from alignnet_vision.video.detection import detect, fill_skipped
    from alignnet_vision.video.rendering import render

__all__ = ["Video", "detect", "fill_skipped", "render", "with_video"]

_MODULES = {
    "Video": "alignnet_io.media.frames",
    "detect": f"{__name__}.video.detection",
    "fill_skipped": f"{__name__}.video.detection",
    "render": f"{__name__}.video.rendering",
    "with_video": f"{__name__}.video.cues",
}


def __getattr__(name: str) -> Any:
    """Imports PyAV and OpenCV, which photos do not need, only for a video."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)
