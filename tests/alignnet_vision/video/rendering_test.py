import numpy as np
import pandas as pd
import pytest

import alignnet_vision as vision
from tests import clips


def drawn(video, table, path):
    vision.render(video, table, path)
    return [pixels.astype(int) for _, pixels in vision.Video(path).read()]


def test_boxes_trails_and_doubts_are_drawn_on_every_frame(tmp_path):
    clip = clips.write(tmp_path / "a.mp4", [np.zeros((181, 320, 3), np.uint8)] * 7)
    table = pd.DataFrame(
        {"frame": [0, 2, 4, 6], "x": [40, 80, 120, 160], "y": 90, "w": 20, "h": 40}
    )
    table = table.assign(track_id=1, track_confidence=[1, 1, 1, 0.3])
    frames = drawn(clip, table, tmp_path / "b.mp4")  # It is twice as large.
    assert (len(frames), frames[0].shape) == (7, (362, 640, 3))
    for number, pixels in enumerate(frames):
        sides = np.flatnonzero(pixels[210].max(axis=1) > 90)[[0, -1]]
        np.testing.assert_allclose(sides - 40 * number, [60, 100], atol=2)
    (trail, doubt), earlier = frames[6][180, [110, 290]], frames[5][180, 250]
    assert min(trail[2], earlier[2]) > 80
    assert doubt[0] > 150 > 2 * doubt[2]
    with pytest.raises(FileExistsError, match="is an input"):
        vision.render(clip, table, clip, overwrite=True)


def test_points_without_a_video_are_drawn_with_y_upwards(tmp_path):
    table = pd.DataFrame({"frame": [0, 1, 2], "x": [0.0, 0.001, 0.002], "y": [0.0, 0.001, 0.002]})
    frames = drawn(None, table.assign(track_id=-1), tmp_path / "a.mp4")
    centres = [np.argwhere(pixels.max(axis=2) > 90).mean(axis=0)[::-1] for pixels in frames]
    np.testing.assert_allclose(centres, [[48, 912], [480, 480], [912, 48]], atol=2)
