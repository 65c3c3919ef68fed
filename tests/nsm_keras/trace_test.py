"""Traces, as text and as pictures."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest

import nsm_keras as nsm
from nsm_keras import plots
from nsm_keras.machines.machine import Walk
from nsm_keras.trace import Attended, read_trace

from . import world


def trace_of(walk, words, is_named=0.9):
    details = {name: walk[name] for name in ("operation_logits", "input_logits")}
    fields = {name: values for name, values in walk.items() if name not in details}
    machine = nsm.SetMachine(vocabulary=world.vocabulary(), width=2, steps=len(walk["objects"]))
    walk = Walk(readout=None, details=details | {"is_named": is_named}, **fields)
    return read_trace(machine.moves(walk, words), world.ROOM)


def test_a_trace_keeps_the_steps_that_the_answer_depends_on():
    groups = list(world.vocabulary().groups)
    walk = {
        "objects": np.array([[1, 1], [0.1, 0.9], [0.8, 0]]),
        "edges": np.array([[0], [0], [0.7]]),
        "words": np.array([[0, 0, 0, 0], [0, 0, 0, 1], [0, 1, 1, 0], [1, 0, 0, 0]]),
        "types": np.eye(len(groups))[[0, 0, 0, groups.index("color")]],
        "operation_logits": np.eye(6)[[0, 0, 2, 0]],
        "input_logits": np.eye(3)[np.array([[0, 0], [0, 0], [1, 0], [0, 2]])],
    }
    trace = trace_of(walk, ["color", "cat", "on", "table"])
    assert str(nsm.Answer("?", "red", 0.5, trace)).splitlines() == [
        "red (confidence 0.50)",
        "step  does                 words   objects",
        "1     all                  table   table #t 0.90",
        "2     relate (on) from 1   cat on  cat #c 0.80",
        "3     read (color) from 2  color   cat #c 0.80",
    ]
    assert trace[1].edges == (nsm.Relation(0, "on", 1),)


@pytest.mark.parametrize("count", [0, 1, 3, 200])
def test_a_picture_has_a_panel_a_step_and_shows_text_as_text(count):
    formula = r"$\nosuch{$"  # This would stop the drawing if it were read as mathematics.
    objects = [nsm.Object(formula, box=(0.2, 0.2, 0.4, 0.4))] * count
    scene = nsm.Scene(objects, [nsm.Relation(0, formula, count - 1)] if count else [])
    weights = tuple(np.linspace(0, 1, count))
    step = nsm.Step("relate", (formula,), formula, (), weights, (), tuple(scene.relations))
    figure = plots.draw_walk(scene, nsm.Answer(formula, formula, 1.0, (step, step)))
    figure.savefig(io.BytesIO(), dpi=30)
    assert len(figure.axes) == 2
    places = figure.axes[0].collections[1].get_offsets()
    assert len(np.unique(places.round(3), axis=0)) == count


def test_on_a_photo_each_answer_lights_up_its_own_object():
    boxes = (0, 0, 0.5, 1), (0.5, 0, 1, 1)
    scene = nsm.Scene([nsm.Object("cup", box=box) for box in boxes])
    steps = [nsm.Step("filter", (), "", (), (), (Attended(i, "cup", 1.0),)) for i in scene.ids]
    answers = [nsm.Answer("?", "cup", 1.0, (step,)) for step in steps]
    figure = plots.draw_walk(scene, answers, photo=np.full([2, 2, 3], 255, np.uint8))
    brightness = [axes.images[0].get_array()[0, :, 0].tolist() for axes in figure.axes]
    np.testing.assert_allclose(brightness, [[1, 0.3], [0.3, 1]])


def test_sightings_are_drawn_above_the_steps():
    labels = [np.array(["cup", "cup", "ball"]), np.array(["red", "red", ""])]
    seen = nsm.Sightings(np.array([1, 2, 3]), np.array([4, 4, 9]), np.eye(3, 2), labels)
    (axes,) = plots.draw_walk(seen.scene(), nsm.Answer("?", "no", 1.0, ())).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["red cup #4", "ball #9"]
    assert [list(line.get_xdata()) for line in axes.lines] == [[1, 3], [1, 2], [3, 3], [3, 3]]


def test_a_faint_set_is_shown_and_an_empty_one_is_not():
    walk = {
        "objects": np.array([[0.001, 0.002], [0.1, 0.01]]),
        "edges": np.zeros((2, 1)),
        "words": np.zeros((3, 1)),
        "types": np.eye(len(world.vocabulary().groups))[[0, 0, 0]],
        "operation_logits": np.eye(6)[[0, 1, 0]],
        "input_logits": np.zeros((3, 2, 2)),
    }
    trace = trace_of(walk, ["cat"], is_named=0.1)
    assert [[item.id for item in step.objects] for step in trace] == [[], ["c"], ["c"]]
    trace = trace_of(walk, ["cat"])
    assert "table #t 2e-03, cat #c 1e-03" in str(nsm.Answer("?", "red", 0.5, trace))


def test_control_characters_are_spelled_out_in_the_text_and_the_picture(tmp_path):
    raw, shown = "a\x1b[2J\n\x07", r"a\x1b[2J\n\x07"
    scene = nsm.Scene([nsm.Object(raw, id=raw), nsm.Object("mat")], [nsm.Relation(0, raw, 1)])
    found = (Attended(raw, raw, 1.0),)
    step = nsm.Step("relate", (raw,), raw, (), (1.0, 0.0), found, tuple(scene.relations))
    answer = nsm.Answer(raw, raw, 1.0, (step,), unknown_labels=(raw,))
    lines = str(answer).split("\n")
    assert [line.count(shown) for line in lines] == [1, 0, 4, 1]
    assert all(line.isprintable() for line in lines)
    plots.save_walk(scene, answer, tmp_path / "walk.svg")
    assert ElementTree.parse(tmp_path / "walk.svg").getroot().tag.endswith("svg")
    assert shown in (tmp_path / "walk.svg").read_text()
