"""The questions about a room. Each has at most one relation."""

import functools
import random
from collections.abc import Iterator

from alignnet_io.scenes import Question, Scene
from tfds_builders.grammar.drafts import Asked
from tfds_builders.grammar.families import counts, existence, labels, yes_no
from tfds_builders.grammar.grounded.interviewer import Interviewer
from tfds_builders.grammar.grounded.kinds import Depths, Kind
from tfds_builders.grammar.grounded.world import Name, Rule, Trait, Weighted, World
from tfds_builders.grammar.phrases import Speaker
from tfds_builders.room_qa import rooms


def _relation(s: Speaker) -> Asked:
    """Is the cube behind the cone? Its program asks if a cube is there, in one chain of steps."""
    asked = yes_no.verify(s)
    subject, test = (node for node in asked.nodes() if node.parent is None)
    test.parent, test.role = subject, ""
    return asked._replace(readout="exist")


_WORLD = World(
    names=[Name(shape, "") for shape in rooms.SHAPES],
    traits=[
        Trait(kind, Weighted((word, 1) for word in rooms.LABELS[kind]), None, 1.0)
        for kind in ("size", "color")
    ],
    rules=[Rule(name, None, None, "beside") for pair in rooms.RELATIONS for name in pair],
    synonyms={"left of": "to the left of", "right of": "to the right of"},
    asked_as={"name": "shape"},
)
_DEPTHS: Depths = {(0,): 42, (1,): 58}
_YES_NO = {"yes": 0.0, "no": 0.7}
_COUNTS = {"0": 0.4, "1": 0.1, "2": 0.1, "3": 0.0}
_FORMS = "the reduced link plain be relation"
_kind = functools.partial(Kind, naming=0.45, detail=0.4)
_KINDS = (
    _kind(labels.property_of, "query", "", 2, _DEPTHS, _FORMS, detail=0.2),
    _kind(existence.exist, "exist", "", 1.25, _DEPTHS, _FORMS, answers=_YES_NO),
    _kind(counts.count, "count", "", 1.2, _DEPTHS, _FORMS, answers=_COUNTS),
    _kind(_relation, "relation", "", 0.85, {(0, 1): 1}, _FORMS, answers=_YES_NO, detail=0.25),
)


def interviewer() -> Interviewer:
    """Over many rooms, it gets yes as often as no, and aims alike at 0, 1, 2 and more."""
    return Interviewer(_WORLD, _KINDS)


def ask(rng: random.Random, room: Scene, count: int) -> Iterator[Question]:
    """Up to `count` distinct questions about one room."""
    return interviewer().ask(room, rng, count)
