"""Questions about a video or a table, from the command line."""

import json
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from alignnet_vision.video import example
from train import cli


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_example_clip_is_asked_about_from_its_pixels(capsys):
    example.write("beetles.mp4")
    questions = ["What color is the beetle that comes back?", "How many beetles are there?"]
    flags = ["--video=beetles.mp4", "--find=moving", "--picture=steps.png"]
    assert cli.main(["ask", *flags, *questions]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines if "confidence" in line] == ["green", "5"]
    assert Image.open("steps.png").width > 600


def write_two_films(key="film"):
    """In "a" the cat goes left and down the picture, and in "b" right and up."""
    rows = [
        (name, t, x + way * t * speed, y - way * t * speed, kind)
        for name, way in (("a", -1), ("b", 1))
        for kind, x, y, speed in (("cat", 200, 200, 3), ("dog", 30, 40, 0))
        for t in range(20)
    ]
    table = pd.DataFrame(rows, columns=[key, "frame", "x", "y", "class"])
    table.assign(track_id=pd.factorize(table[key] + table["class"])[0]).to_csv("t.csv", index=False)


def test_each_question_is_scored_on_its_own_recording_and_among_its_choices():
    write_two_films()
    asked = "film;question;choices;answer\n" + "".join(
        f"{name};In which direction does the cat move?;Up | Down;{way}\n"
        for name, way in (("a", "down"), ("b", "up"), ("c", "up"))
    )
    Path("q.csv").write_text(asked)
    flags = "--observations=t.csv --by=film --y_down --questions=q.csv --output=scores.json"
    assert cli.main(["evaluate", "nsm", *flags.split()]) == 0
    scores = json.loads(Path("scores.json").read_text())
    assert (scores["accuracy"], scores["questions"], scores["without_graph"]) == (1, 2, 1)


def test_one_of_several_recordings_must_be_named_and_a_videos_y_grows_downwards(capsys):
    write_two_films("video")
    command = ["ask", "--observations=t.csv", "--by=video", "Which way does the cat go?"]
    assert cli.main(command) == 1
    assert "Name one with --scene_id, such as a, b." in capsys.readouterr().err
    assert cli.main([*command, "--scene_id=a"]) == 0
    assert capsys.readouterr().out.startswith("down and to the left (confidence")


def test_a_table_is_read_with_the_flags_of_track_and_its_classes_get_words(capsys):
    rows = [
        f"{t};{kind};{v * t};{7 * kind},5;{kind}" for t in range(9) for kind, v in ((0, 0), (2, 9))
    ]
    Path("t.txt").write_text("\n".join(rows))
    flags = "--header=step,kind,u,v,track_id --frame=step --position=v,u --category=kind --y_down"
    command = ["ask", "--observations=t.txt", *flags.split(), "Which way does the car go?"]
    assert cli.main(command) == 1
    assert "--classes=0:person,2:car" in capsys.readouterr().err
    assert cli.main([*command, "--classes=2:car"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("down (confidence")
    assert err == "Columns: frame 'step'; ids 'track_id'; position 'v', 'u'; names 'kind'.\n"


@pytest.mark.parametrize(
    ("columns", "flags", "count", "said"),
    [
        ({"Track ID": [0, 1, 2, 3]}, [], "4", "ids 'Track ID'"),
        ({"TRACK_ID": [0, 0, 0, 0]}, [], "2", "ids from the tracker"),
        ({"track_id": [0, 1, 2, 3]}, ["--ignore=track_id"], "2", "ids from the tracker"),
        ({"track_id": [0, 0, 0, 0]}, [], "1", "2 rows repeat an id"),
        ({"track_id": [0, 1, 2, 3], "parent_track_id": [-1, -1, 0, 0]}, [], "4", "a parent leaves"),
    ],
)
def test_it_says_whose_ids_the_answer_rests_on(capsys, columns, flags, count, said):
    rows = {"frame": [0, 0, 1, 1], "x": [0, 90, 1, 91], "y": [5, 70, 6, 71], **columns}
    pd.DataFrame(rows).to_csv("t.csv", index=False)
    assert cli.main(["ask", "--observations=t.csv", *flags, "How many objects are there?"]) == 0
    out, err = capsys.readouterr()
    assert out.split()[0] == count
    assert said in err


def test_the_questions_without_a_type_are_counted(capsys):
    write_two_films("video")
    Path("q.csv").write_text(
        "video,question,answer,type\na,What moves?,cat,what\nb,What moves?,cat,"
    )
    flags = ["--observations=t.csv", "--by=video", "--questions=q.csv"]
    assert cli.main(["evaluate", "nsm", *flags]) == 0
    out = capsys.readouterr().out
    assert "Scored the 2 that have an answer." in out
    assert "Questions without a type, which count in 'all': 1." in out


def test_a_lone_measurement_is_no_position(capsys):
    pd.DataFrame({"frame": range(9), "area": 7.5, "track_id": 0}).to_csv("t.csv", index=False)
    assert cli.main(["ask", "--observations=t.csv", "How many cells move?"]) == 0
    out, err = capsys.readouterr()
    assert out.startswith("unknown")
    assert "position none, so motion is unknown" in err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--observations=t.csv --find=cat", "--find goes with --video"),
        ("--video=t.csv --position=x,y", "--position goes with --observations"),
        ("--observations=t.csv --classes=cat", "must be like 0:person,2:car"),
        ("--observations=t.csv --classes=0:cat", "needs a column of numbers"),
        ("--video=t.csv", "t.csv"),
        ("--video=none.mp4", "--video=none.mp4 does not exist"),
        ("--observations=t.csv --machine=published --choices=a,b", "takes no --choices"),
    ],
)
def test_a_mistake_is_named(capsys, flags, message):
    write_two_films()
    assert cli.main(["ask", *flags.split(), "What moves?"]) == 1
    assert message in capsys.readouterr().err
