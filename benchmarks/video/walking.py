"""Films a MOTChallenge clip anew, panned and zoomed as by someone who walks with the camera."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from alignnet_io.media import encoding
from alignnet_io.media.frames import Video

_STEPS_A_SECOND = 1.8


def maps(video: Video, seed: int = 0) -> np.ndarray:
    """[frames, 2, 3]: from the pixels of each frame to those of the new one."""
    assert video.times is not None and video.fps is not None
    rng, size, fps = np.random.default_rng(seed), np.array(video.size), video.fps

    def wander(seconds: float) -> np.ndarray:
        smooth = gaussian_filter1d(rng.normal(size=len(video)), seconds * fps)
        return np.tanh((smooth - smooth.mean()) / smooth.std())

    gait = 2 * np.pi * _STEPS_A_SECOND * video.times
    zoom, roll = 1.4 + 0.12 * wander(1.5), 1.5 * wander(0.3) + 0.5 * np.sin(gait / 2)
    across = 0.07 * wander(0.5) + 0.012 * np.sin(gait / 2) + 0.006 * wander(0.06)
    down = 0.04 * wander(0.7) + 0.018 * np.sin(gait) + 0.008 * wander(0.06)
    found = []
    for shift, degrees, scale in zip(np.stack([across, down], 1) * size, roll, zoom, strict=True):
        found.append(cv2.getRotationMatrix2D((size / 2 + shift).tolist(), degrees, scale))
        found[-1][:, 2] -= shift
    return np.array(found)


def write(sequence: Path, folder: Path) -> None:
    """Writes the new clip with its boxes and its truth, less those whose centre is out of view."""
    video = Video(sequence / "video.mp4")
    path, size = maps(video), np.array(video.size)
    for name in ("det/det.txt", "gt/gt.txt"):
        rows = pd.read_csv(sequence / name, header=None).to_numpy(float)
        own = path[rows[:, 0].astype(int) - 1]
        centres = rows[:, 2:4] + rows[:, 4:6] / 2
        centres = (own[:, :, :2] @ centres[..., None])[..., 0] + own[:, :, 2]
        rows[:, 4:6] *= np.sqrt(np.linalg.det(own[:, :, :2]))[:, None]
        rows[:, 2:4] = centres - rows[:, 4:6] / 2
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / name, rows[((centres > 0) & (centres < size)).all(axis=1)], "%.6g", ",")
    assert video.times is not None
    frames = ((video.times[n], cv2.warpAffine(p, path[n], video.size)) for n, p in video.read())
    encoding.write_mp4(frames, folder / "video.mp4")
