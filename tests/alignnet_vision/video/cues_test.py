import cv2
import numpy as np
import pandas as pd
import pytest

import alignnet_vision as vision
from alignnet_io.detections import Detections
from alignnet_vision.video import appearance, placement, tracklets
from alignnet_vision.video.camera import CameraPath
from tests import clips

SIZE = (160, 120)
NO_BOXES = np.zeros((0, 4))


def test_the_camera_is_followed_and_what_is_in_a_box_does_not_count():
    scene, lorry, camera = clips.texture((260, 200)), clips.texture(SIZE, 1), CameraPath(SIZE)
    for t in range(12):
        to_frame = cv2.getRotationMatrix2D((80, 60), t / 2, 1 + t / 80) - [[0, 0, 3 * t], [0, 0, t]]
        pixels = cv2.warpAffine(scene, to_frame, SIZE, borderMode=cv2.BORDER_REFLECT)
        pixels[:, :90] = lorry[:, :90]
        to_scene = camera.step(pixels, np.array([[0, 0, 90, 120]]))
    np.testing.assert_allclose(to_scene @ [*to_frame @ [150, 60, 1], 1], [150, 60], atol=1.5)


def test_a_fixed_camera_does_not_drift_and_an_endless_zoom_is_bounded():
    scene, rng = clips.texture(SIZE), np.random.default_rng(0)
    fixed, walking = CameraPath(SIZE), CameraPath(SIZE)
    for t in range(40):
        still = fixed.step(scene + rng.integers(9, size=scene.shape, dtype=np.uint8), NO_BOXES)
        zoom = cv2.getRotationMatrix2D((80, 60), 0, 1.03**t)
        zoomed = walking.step(cv2.warpAffine(scene, zoom, SIZE), NO_BOXES)
    assert np.array_equal(still, np.eye(2, 3))
    assert 1.15 / 1.03**39 < zoomed[0, 0] < 1 / 1.5


def test_a_tracklet_ends_where_two_objects_meet():
    x = np.array([[t, 8 - t] for t in range(9)], float).ravel()
    centres, frames = np.stack([x, 0 * x], axis=1), dict(enumerate(np.arange(18).reshape(9, 2)))
    first, second = tracklets.link(frames, centres, np.full((18, 2), 3.0)).reshape(9, 2).T
    assert len({*first[:4]}) == len({*second[5:]}) == 1
    assert len({first[0], first[-1], second[0], second[-1]}) == 4


@pytest.mark.parametrize(("steps", "least", "most"), [(100, 0.5, 1), (0, 0, 0.35)])
def test_what_tells_objects_apart_is_learned_from_tracklets(monkeypatch, steps, least, most):
    """Each tracklet's scenery is stronger than its object's look, but others share it."""
    monkeypatch.setattr(appearance, "_STEPS", steps)
    rng = np.random.default_rng(0)
    scene, thing, step = np.indices([40, 4, 5]).reshape(3, -1)
    features = rng.normal(size=(len(step), 120))
    features[:, :8] += 2 * rng.normal(size=(4, 8))[thing]
    features[:, 8:20] += 5 * rng.normal(size=(40, 12))[scene]
    vectors = appearance.embed(features, 4 * scene + thing, 5 * scene + step, seed=0)
    is_return = (thing[:, None] == thing) & (scene[:, None] != scene)
    assert least < (vectors @ vectors.T)[is_return].mean() < most


def test_objects_that_look_alike_get_no_embedding():
    features, rows = np.random.default_rng(0).normal(size=(1200, 120)), np.arange(1200)
    assert np.isnan(appearance.embed(features, rows % 12, rows // 12, seed=0)).all()


@pytest.fixture(scope="module")
def panned(tmp_path_factory):
    """A red disc and a blue one, which change places unseen, as the camera pans."""
    places = np.array([[[100, 40], [100, 80]][:: 1 if t < 10 else -1] for t in range(20)], float)
    frames = clips.discs(places, [(200, 0, 0), (0, 0, 200)], floor=clips.texture((200, 120)))
    frames = [np.ascontiguousarray(p[:, 2 * t : 2 * t + 160]) for t, p in enumerate(frames)]
    frame, (x, y) = np.arange(20).repeat(2), places.reshape(-1, 2).T
    table = pd.DataFrame({"frame": frame, "x": x - 2 * frame, "y": y, "w": 16.0, "h": 16.0})
    video = vision.Video(clips.write(tmp_path_factory.mktemp("clip") / "a.mp4", frames))
    return video, table[frame != 9]


@pytest.mark.parametrize("form", ["boxes", "shares", "points"])
def test_a_users_table_gains_appearance_and_camera_motion(panned, form):
    video, table = panned
    table = {"boxes": table, "shares": table / [1, *SIZE, *SIZE], "points": table.iloc[:, :3]}[form]
    found = vision.with_video(table, video)
    assert found.table.equals(table)
    in_scene = np.einsum("rj,rj->r", found.camera[:, 0], np.c_[found.centres, np.ones(len(table))])
    np.testing.assert_allclose(in_scene, table["x"][0], rtol=0.01)
    like_first = found.embedding @ found.embedding[0]
    assert like_first[::2].min() > like_first[1::2].max() + 0.5


def test_a_weak_row_gets_no_embedding(panned):
    video, table = panned
    is_weak = table["frame"].to_numpy() == 3
    found = vision.with_video(table.assign(score=np.where(is_weak, 0.2, 0.9)), video)
    assert np.array_equal(np.isnan(found.embedding[:, 0]), is_weak)


def test_rows_are_placed_by_their_frames_or_times_and_another_videos_are_refused(panned):
    video, table = panned

    def frames(table, **options):
        return placement.place(Detections.find(table), video, **options).frames.tolist()

    timed = (table / [25, 1, 1, 1, 1]).rename(columns={"frame": "time_s"})[4:]
    assert frames(table.assign(frame=table["frame"] + 1)) == table["frame"].tolist()
    assert frames(timed) == table["frame"][4:].tolist()
    assert frames(table[4:], first_frame=2)[0] == 0
    with pytest.raises(ValueError, match="is 160 by 120 pixels"):
        frames(table * [1, 2, 2, 2, 2])
