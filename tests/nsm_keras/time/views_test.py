import dataclasses

import numpy as np
import pytest

import nsm_keras as nsm
from nsm_keras.data.open_scenes import OpenScene
from nsm_keras.time import views
from tests import clips
from tests.nsm_keras.time import yard

# The blue one starts behind the red one. Neither is there in the first five frames.
PEOPLE = [
    ("person", "", [[(5, 40, 40), (24, 40, 40)]]),
    ("person", "", [[(5, 42, 40), (15, 42, 40), (24, 120, 40)]]),
]
TRACKS = yard.tracked(yard.table(PEOPLE, noise=0).drop(columns="color"), fps=25)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    frames = np.full([25, 80, 160, 3], 230, np.uint8)
    for row in TRACKS.detections.table[::-1].itertuples():
        ink = (220, 20, 20) if TRACKS.ids[row.Index] == 0 else (20, 50, 220)
        frames[row.frame, 25:55, int(row.x) - 15 : int(row.x) + 15] = ink
    return clips.write(tmp_path_factory.mktemp("video") / "two.mp4", list(frames))


def test_colours_come_from_uncovered_views_and_the_start_from_the_video(video, model):
    scene = nsm.scene_from_tracks(TRACKS, video)
    assert [item.typed_attributes for item in scene.objects] == [[("red", "")], [("blue", "")]]
    assert model.ask(scene, "How many people are there at the start?").text == "0"


@dataclasses.dataclass(frozen=True)
class Photo(OpenScene):
    def with_labels(self, names, attributes):
        return self


def test_the_photo_models_give_kinds_and_what_is_worn(video, model, monkeypatch):
    objects = [
        nsm.Object({"woman": 0.6, "person": 0.3}, {"tall": 1.0}, box=(0.15, 0.3, 0.35, 0.7)),
        nsm.Object("hat", {"green": 1.0}, box=(0.2, 0.3, 0.3, 0.4)),
    ]
    photo = Photo(objects, [nsm.Relation(0, "wearing", 1)])
    monkeypatch.setattr(views.detector, "detect", lambda pixels, weights: photo)
    questions = ["Does the woman move?", "What color is the hat that the woman is wearing?"]
    scene = nsm.scene_from_tracks(TRACKS, video, interests=nsm.Interests.of(model, questions))
    assert scene.ids == ["0", "1", "0 hat"]
    assert [answer.text for answer in model.ask_each(scene, questions)] == ["no", "green"]
