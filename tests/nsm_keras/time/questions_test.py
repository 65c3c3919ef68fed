import dataclasses
import json

import pytest

import nsm_keras as nsm
from alignnet_io.detections import Tracks
from tests.nsm_keras.time import yard

YARD = yard.scene()
STILL = dataclasses.replace(YARD, history=None)
CASES = {
    "How many animals are there at the start?": "2",
    "How many animals are there at the end of the video?": "3",
    "How many different cats appear?": "2",
    "What is the largest number of objects in view at once?": "5",
    "Are there ever more than four objects at once?": "yes",
    "How many objects enter the scene?": "3",
    "How many objects leave?": "3",
    "What color is the animal that leaves and comes back?": "black",
    "How many objects are moving?": "4",
    "What color is the stationary object?": "white",
    "How many objects are stationary at the start?": "2",
    "How many moving animals are there when the video ends?": "1",
    "How many animals are not moving at the end?": "2",
    "How many animals walk to the left?": "1",
    "How many objects move to the right?": "3",
    "Which animal enters first?": "dog",
    "What color is the second object to enter the scene?": "blue",
    "What is the last thing to leave?": "ball",
    "What color is the fastest object?": "brown",
    "Which animal stays the longest?": "cat",
    "Does the dog enter before the bird?": "yes",
    "Does the ball leave before the bird?": "no",
    "Does the dog stop after the bird leaves?": "no",
    "Is the ball moving when the dog enters?": "no",
    "How many animals are there when the bird enters?": "3",
    "How many cats are visible while the bird is in view?": "2",
    "How many cats are there at 4 seconds?": "1",
    "How many objects leave after frame 75?": "1",
    "Is the dog ever stationary?": "yes",
    "Is the dog stationary?": "no",
    "Is the white cat visible the whole time?": "yes",
    "Is the black cat always visible?": "no",
    "Is the black cat hidden when the dog stops?": "yes",
    "Is the black cat on the right at the start?": "yes",
    "Is the black cat on the right at the end?": "no",
    "Is the black cat to the left of the ball at the start?": "no",
    "Is the black cat ever to the left of the ball?": "yes",
    "What does the dog collide with?": "ball",
    "Do the dog and the ball meet?": "yes",
    "Does the bird hit anything?": "no",
    "How many collisions happen?": "1",
    "How often does the black cat leave?": "1",
    "How many times is the black cat in view?": "2",
    "How many times does the white cat stop?": "0",
    "When does the dog enter?": "2 seconds",
    "When was the ball last seen?": "8 seconds",
    "In which frame does the black cat return?": "60",
    "When does the white cat leave?": "never",
    "How long is the bird in view?": "3.1 seconds",
    "How long does the dog stop?": "5.1 seconds",
    "How long was the black cat away?": "2.9 seconds",
    "How many cats are there in the first 2 seconds?": "2",
    "For how many frames is the black cat hidden?": "29 frames",
    "In which direction does the bird move?": "up and to the right",
    "Which way is the white cat moving?": "stationary",
    "Does the black cat move left or right?": "left",
    "Where was the black cat last seen?": "top left",
    "Where was the black cat first seen?": "top right",
    "Are there more cats than dogs when the bird enters?": "no",
    "What is the smallest number of animals visible at the same time?": "2",
    "How many objects are there halfway through the video?": "4",
    "Is the cat that comes back the same one that left?": "yes",
    "Is the animal that stops the same one that returns?": "no",
    "How many objects leave on the right?": "2",
    "Which animal enters from the top?": "cat",
    "What stops next to the ball?": "dog",
    "Is the ball faster than the dog?": "no",
    "How many animals move faster than the bird?": "2",
    "Does the dog stay longer than the bird?": "yes",
    "How many objects move leftwards?": "1",
    "When does the last animal leave?": "7 seconds",
    "Do all the animals move?": "no",
    "What color is the dog?": "brown",
}


def test_the_yard_is_answered_also_beside_a_still_scene_and_a_shorter_one(model):
    short = nsm.scene_from_tracks(yard.tracked(yard.table().query("frame < 15")))
    scenes = [STILL, short, *[YARD] * len(CASES)]
    questions = ["How many cats are there?", "How many objects are there at the end?", *CASES]
    still, of_short, *answers = model.predict_answers(scenes, questions, batch_size=16)
    assert (still, of_short) == ("2", "3")
    assert dict(zip(CASES, answers, strict=True)) == CASES


def test_the_trace_names_ids_and_times(model):
    answer = model.ask(YARD, "What color is the cat that returns?")
    assert (answer.text, answer.trace[-1].times) == ("black", {"0": "6 s"})
    assert answer.confidence > 0.9
    assert "cat #0 1.00 (6 s)" in str(answer)


def test_a_speed_is_in_the_tables_units_a_second(model):
    speed, unit = model.ask(YARD, "How fast does the black cat move?").text.split(maxsplit=1)
    assert (float(speed), unit) == (pytest.approx(50, abs=2), "per second")


@pytest.mark.parametrize(
    ("scene", "question"),
    [
        (STILL, "How many cats are there at the end?"),
        (STILL, "When does the dog enter?"),
        (STILL, "How many cats are moving?"),
        (yard.scene(fps=None), "How many cats are there at 4 seconds?"),
        (YARD, "How many cats are there after 2 minutes?"),
        (YARD, "Does the dog go south?"),
        (YARD, "How many cats are there at 4s?"),
        (YARD, "How many cats are there in the second half?"),
        (YARD, "How many objects stay for at least 5 seconds?"),
        (YARD, "Which animal travels the furthest?"),
        (YARD, "Does object 2 move?"),
        (YARD, "What will the dog do next?"),
    ],
)
def test_what_a_scene_does_not_tell_is_unknown(model, scene, question):
    assert model.ask(scene, question).text == "unknown"


@pytest.mark.parametrize(
    ("question", "choices", "chosen", "is_sure"),
    [
        ("How many cats are there?", ["one", "two", "three"], "two", True),
        ("What is the brown animal?", ["a cat", "a dog"], "a dog", True),
        ("Where was the black cat last seen?", ["left", "right"], "left", False),
        (
            "How long is the bird in view?",
            ["1 second", "3 seconds", "9 seconds"],
            "3 seconds",
            True,
        ),
        ("How many cats are there?", ["7", "4"], "4", False),
    ],
)
def test_a_choice_is_made_and_is_sure_only_if_it_is_the_answer(
    model, question, choices, chosen, is_sure
):
    answer = model.ask(YARD, question, choices)
    assert (answer.text, answer.confidence > 0.8) == (chosen, is_sure)


def test_choices_need_no_time_and_must_be_a_list(model):
    assert model.ask(STILL, "What color is the dog?", ["red", "brown"]).text == "brown"
    with pytest.raises(ValueError, match="must be a list of answers"):
        model.ask(STILL, "What color is the dog?", "red")


def test_any_name_fits_objects_that_have_none(model):
    unnamed = nsm.scene_from_tracks(yard.tracked(yard.table().drop(columns="class")))
    assert model.ask(unnamed, "How many flies leave?").text == "3"
    assert model.ask(YARD, "How many flies leave?").text == "0"


def test_a_history_survives_json(model):
    again = nsm.Scene.from_dict(json.loads(json.dumps(YARD.to_dict(), allow_nan=False)))
    assert again.to_dict() == YARD.to_dict()
    assert model.ask(again, "When does the dog enter?").text == "2 seconds"


@pytest.mark.parametrize(
    ("question", "find", "need_a_look"),
    [
        ("How many people walk to the left?", ["person"], False),
        ("What color is the car that stops next to the dog?", ["car", "dog"], False),
        ("When does the woman leave?", ["person"], True),
        ("Is the person wearing a hat moving?", ["person"], True),
        ("What is the cube that enters made of?", ["cube"], True),
        ("How many objects move?", None, False),
    ],
)
def test_the_nouns_say_what_to_find(model, question, find, need_a_look):
    interests = nsm.Interests.of(model, [question])
    assert (interests.find, interests.need_a_look) == (find, need_a_look)


def test_a_table_without_positions_tells_who_is_in_view_and_no_motion(model):
    rows = yard.table().drop(columns=["x", "y", "w", "h", "id"]).assign(weight=1.0)
    rows = rows.assign(track_id=yard.table()["id"])
    scene = nsm.scene_from_tracks(Tracks.of(rows, features=["weight"]))
    answers = {
        "How many objects leave?": "3",
        "What color is the cat that comes back?": "black",
        "In which frame does the dog enter?": "20",
        "How many objects are moving?": "unknown",
        "Is the white cat stationary?": "unknown",
        "What color is the animal that stops?": "unknown",
        "Which object is the fastest?": "unknown",
        "Do the dog and the ball meet?": "unknown",
        "In which direction does the bird move?": "unknown",
        "Is the dog to the left of the ball?": "unknown",
        "How many cats are on the right at the start?": "unknown",
    }
    assert {x.question: x.text for x in model.ask_each(scene, list(answers))} == answers


def test_a_name_that_several_objects_have_comes_with_the_one_that_is_meant(model):
    answer = model.ask(YARD, "Which animal leaves first?")
    assert (answer.text, answer.guess, answer.which) == ("cat", "cat", ("black cat #0",))
    assert str(answer).splitlines()[1] == "Which: black cat #0"
    assert model.ask(YARD, "Which cat never moves?").which == ("white cat #1",)
    for question in ("Which animal enters first?", "What color is the cat that leaves?"):
        assert model.ask(YARD, question).which == ()


def test_who_means_a_person_and_the_answer_says_so(model):
    assert model.ask(YARD, "Who leaves first?").text == "there is no person"


def test_a_persons_colour_is_that_of_the_clothes(model):
    people = yard.table().replace({"class": {"cat": "person"}})
    answer = model.ask(nsm.scene_from_tracks(yard.tracked(people)), "Who leaves first?")
    assert answer.which == ("person in black #0",)
