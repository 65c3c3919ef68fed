"""Follows a camera by the optical flow of corners in the background."""

import cv2
import numpy as np

_SIDE = 480  # Frames are shrunk to this longer side, and the lengths below are in its pixels.
_CORNERS, _CORNER_QUALITY, _CORNER_SPACING, _WINDOW = 200, 0.01, 12, (15, 15)
_STILL, _AGREEING = 0.4, 1.0  # A corner that moves less is still; one that errs less agrees.
# Standing still, or else one motion, is believed if this share of the corners, and so many, agree.
_LEAST_SHARE, _FEWEST = 0.3, 12
# A camera that walks forwards zooms without end, and would shrink everything in the scene's
# coordinates. So in each frame, this share of any zoom past this factor is forgotten.
_FORGOTTEN, _MOST_ZOOM = 0.05, 1.5


class CameraPath:
    """Is shown a video's frames in order. Each is compared with the last in which the camera moved,
    so a fixed camera does not drift, and a slow pan is not missed.

    Args:
        size: The frames' width and height.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self._scale, self._centre = min(1.0, _SIDE / max(size)), np.array(size) / 2
        self._small = tuple(max(1, round(side * self._scale)) for side in size)
        self._to_scene, self._corners = np.eye(3), np.zeros((0, 2), np.float32)
        self._key: np.ndarray = np.zeros(0)

    def step(self, pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """[2, 3]: the shift, turn and zoom from this frame's pixels to the first frame's.

        Args:
            pixels: uint8 [height, width, 3].
            boxes: [objects, (left, top, right, bottom)]: what may move by itself.
        """
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, self._small, interpolation=cv2.INTER_AREA)
        if len(self._corners) >= _FEWEST:
            found, status, _ = cv2.calcOpticalFlowPyrLK(
                self._key, grey, self._corners, None, winSize=_WINDOW, maxLevel=4
            )
            before, after = self._corners[status[:, 0] > 0], found[status[:, 0] > 0]
            enough = max(_FEWEST, _LEAST_SHARE * len(self._corners))
            still = np.count_nonzero(np.linalg.norm(after - before, axis=1) < _STILL)
            if still >= max(_FEWEST, len(self._corners) / 2):
                return self._to_scene[:2]
            if still < enough <= len(after):
                back, agree = cv2.estimateAffinePartial2D(
                    after, before, None, cv2.RANSAC, _AGREEING
                )
                if back is not None and agree.sum() >= enough:
                    self._move(back)
        self._key, self._corners = grey, _corners(grey, boxes * self._scale)
        return self._to_scene[:2]

    def _move(self, back: np.ndarray) -> None:
        moved = self._to_scene @ np.vstack([back / [1, 1, self._scale], [0, 0, 1]])
        zoom, most = np.log(np.linalg.det(moved)) / 2, np.log(_MOST_ZOOM)
        undone = np.exp(-_FORGOTTEN * (zoom - np.clip(zoom, -most, most)))
        about_centre = np.diag([undone, undone, 1])
        about_centre[:2, 2] = (1 - undone) * self._centre
        self._to_scene = moved @ about_centre


def _corners(grey: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """float32 [corners, 2], of which none sees a part of a box."""
    mask, margin = np.ones_like(grey), _WINDOW[0] // 2 * np.array([-1, -1, 1, 1])
    for left, top, right, bottom in np.clip(boxes + margin, 0, _SIDE).astype(int):
        mask[top:bottom, left:right] = 0
    found = cv2.goodFeaturesToTrack(grey, _CORNERS, _CORNER_QUALITY, _CORNER_SPACING, mask=mask)
    return np.zeros((0, 2), np.float32) if found is None else found[:, 0]
