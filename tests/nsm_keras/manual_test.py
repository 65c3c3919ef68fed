"""The examples of docs/nsm.md run as they are written."""

import json
import re
from pathlib import Path

import pytest

import nsm_keras as nsm
from nsm_keras.keras2 import keras

MANUAL = Path(__file__).parents[2] / "docs" / "nsm.md"
pytestmark = pytest.mark.skipif(not MANUAL.exists(), reason="The docs are not beside the tests.")


def blocks(language, page=MANUAL):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.slow
def test_the_python_examples_train_ask_and_serve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keras.utils.set_random_seed(0)
    names = {}
    for block in blocks("python"):
        exec(block, names)
    assert names["answer"].text == "black"
    assert names["response"]["answer"].numpy().tolist() == [b"black"]


def test_the_shipped_model_says_what_its_page_says(capsys):
    code = "".join(blocks("python", MANUAL.with_name("machines.md")))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"\.text\)  # (.*)", code) != []


def test_the_opening_example_takes_the_steps_that_are_shown():
    scene = nsm.Scene.from_dict(json.loads(blocks("json")[0]))
    answer = nsm.pretrained().ask(scene, blocks("sh")[0].split('"')[1])
    printed, page = (re.sub(r"\d\.\d\d", "", x) for x in (str(answer), MANUAL.read_text("utf-8")))
    assert answer.text == "black"
    assert printed in page
