"""Stages a question: plants what it describes in a scene, among decoys that nearly fit."""

from __future__ import annotations

import dataclasses
import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from alignnet_io.scenes import Attribute, Object, Question, Relation, Scene
from alignnet_io.scenes.parses import Instruction, Parse
from tfds_builders.grammar import sampling
from tfds_builders.grammar.everyday import everyday
from tfds_builders.grammar.programs import RELATIONS, Inexpressible

from .meaning import EverydayExecutor, senses, to_program

_T = TypeVar("_T")
_TRIES = 12  # Scenes for one question, before it is given up.
_DECOYS = (1, 2, 2, 3)  # How many more times the question's description is planted.
_FAULT = 0.3  # The chance of each part of a decoy to differ from the description.
_MORE_SPECIFIC = 0.3  # The chance that a "dog" is labelled "poodle". A category always is.
_CATEGORY_SIZE = 8
_STRUCTURAL_TYPES = {
    "exist": "verify",
    "and": "logical",
    "or": "logical",
    "choose_relation": "choose",
}
_STRUCTURAL_TYPES |= {name: name for name in ("query", "verify", "choose", "count")}


def generate(split: str, size: int) -> Iterator[tuple[Scene, Question]]:
    """The examples of a split. Only "test" has the held-out wordings and constructions."""
    return itertools.islice(_endless(split), size)


def _endless(split: str) -> Iterator[tuple[Scene, Question]]:
    rng, numbers, lead_of_yes = random.Random(f"gqa_style {split}"), itertools.count(), 0
    for parse in sampling.draw(rng, held_out=split == "test"):
        # Noise keeps a question's place in the split from telling its answer.
        unwanted = "yes" if lead_of_yes > rng.uniform(-4, 4) else "no"
        wanted = (pair for pair in stagings(parse, rng) if pair[1].answer != unwanted)
        if staged := next(wanted, None):
            scene, question = staged
            lead_of_yes += (question.answer == "yes") - (question.answer == "no")
            key = f"{split}_{next(numbers)}"
            question = dataclasses.replace(question, id=key, scene_id=key)
            yield dataclasses.replace(scene, id=key), question


def stagings(
    parse: Parse, rng: random.Random, tries: int = _TRIES
) -> Iterator[tuple[Scene, Question]]:
    """Those of so many attempts at a scene in which the question has one answer."""
    try:
        program, unique = to_program(parse)
    except Inexpressible:
        return
    roots = _branches(parse, -1)
    for _ in range(tries):
        scene = _Stage(rng).scene(parse, roots)
        try:
            answer, steps = EverydayExecutor(scene).run(program)
        except ValueError:
            continue
        if all(len(steps[place].objects or ()) == 1 for place in unique):
            kind = _STRUCTURAL_TYPES.get(steps[-1].operation, "compare")
            yield scene, Question("", "", parse.text, answer, kind, "", steps)


class _Branch(NamedTuple):
    """An instruction with what hangs from it.

    Attributes:
        concept: What its words mean, if it is a name, an attribute or a relation.
        alternatives: The children of which one must hold.
        clauses: Those that all must.
    """

    item: Instruction
    concept: int
    alternatives: list[_Branch]
    clauses: list[_Branch]


def _branches(parse: Parse, parent: int) -> list[_Branch]:
    branches = []
    for place, item in enumerate(parse.instructions):
        if item.parent == parent:
            kind = "relation" if item.operation in RELATIONS else item.operation
            children = _branches(parse, place)
            alternatives = [child for child in children if child.item.role]
            clauses = [child for child in children if not child.item.role]
            concept = min(senses(kind, parse.label(item)), default=-1)
            branches.append(_Branch(item, concept, alternatives, clauses))
    return branches


class _Stage:
    """One attempt at a scene. Each concept gets one spelling, so that equal values look equal."""

    def __init__(self, rng: random.Random) -> None:
        self._rng, self._world = rng, everyday()
        self._objects: list[dict[str, str]] = []  # Each has a word for "name" and for some types.
        self._relations: list[Relation] = []
        self._spellings: dict[int, str] = {}
        self._palettes: dict[str, list[int]] = {}
        # Of the copy that is being planted: each part's chance to differ, and a part that does.
        self._fault = 0.0
        self._wrong: Instruction | None = None

    def scene(self, parse: Parse, roots: list[_Branch]) -> Scene:
        """Plants the description several times, and gives each object the values that it lacks."""
        for copy in range(1 + self._pick(_DECOYS)):
            is_open = parse.readout == "count" or (parse.readout == "exist" and not copy)
            is_decoy = self._rng.random() < 0.5 if is_open else bool(copy)
            self._fault = _FAULT * is_decoy
            self._wrong = self._pick(parse.instructions) if is_decoy else None
            self._plant_copy(roots)
        for place in range(len(self._objects)):
            for name in filter(None, ("name", "color", parse.argument)):
                self._value(place, name)
        return self._shuffled()

    def _plant_copy(self, roots: list[_Branch]) -> None:
        """Plants the subjects, then what is tested of the first, and one of the options."""
        subjects = {
            root.item.role: self._plant(root, self._object())
            for root in roots
            if root.item.role in ("first", "second")
        }
        self._fault, self._wrong = _FAULT, None
        for test in (root for root in roots if root.item.role == "test"):
            self._plant(test, subjects["first"])
        self._fault = 0.0
        if options := [root for root in roots if root.item.role == "option"]:
            option = self._pick(options)
            if "second" in subjects:
                word = self._spelled(option.concept)
                self._relations.append(Relation(subjects["first"], word, subjects["second"]))
            else:
                self._plant(option, subjects["first"])

    def _plant(self, branch: _Branch, place: int) -> int:
        """Makes an instruction hold of an object, but for some faults. Gives the object."""
        item, own = branch.item, self._objects[place]
        differs = item.negated != (item is self._wrong or self._rng.random() < self._fault / 2)
        if item.operation in (*RELATIONS, "same"):
            other = self._plant(branch.clauses[0], self._object())
            if item.operation in RELATIONS:
                source, target = (place, other) if item.operation == "sources" else (other, place)
                self._relations.append(Relation(source, self._word(branch, differs), target))
            elif not differs:
                own[item.argument] = self._value(other, item.argument)
            return place
        if item.operation == "name":
            own["name"] = self._word(branch, differs)
        elif item.operation == "attribute":
            word = self._word(branch, differs)
            own[min(self._world.types("attribute", word), default="")] = word
        if branch.alternatives:
            self._plant(self._pick(branch.alternatives), place)
        for clause in branch.clauses:
            self._plant(clause, place)
        return place

    def _shuffled(self) -> Scene:
        order = self._rng.sample(range(len(self._objects)), len(self._objects))
        objects = []
        for number, place in enumerate(order):
            own = self._objects[place]
            attributes = tuple(
                Attribute(word, kind) for kind, word in own.items() if kind != "name"
            )
            objects.append(Object(own["name"], attributes, str(number)))
        edges = [Relation(order.index(s), name, order.index(t)) for s, name, t in self._relations]
        return Scene(tuple(objects), tuple(edges))

    def _object(self) -> int:
        self._objects.append({})
        return len(self._objects) - 1

    def _value(self, place: int, name: str) -> str:
        """An object's value of a property. One that it lacks is drawn from the scene's few."""
        own = self._objects[place]
        if name not in own:
            if name not in self._palettes:
                size = 4 if name == "name" else 2
                self._palettes[name] = self._rng.sample(self._world.values_of(name), size)
            own[name] = self._spelled(self._pick(self._palettes[name]))
        return own[name]

    def _word(self, branch: _Branch, differs: bool) -> str:
        """A label that an instruction's words describe; or, if it `differs`, one of a sibling."""
        if differs:
            return self._spelled(self._pick(self._world.siblings(branch.concept)))
        narrower = self._world.narrower(branch.concept)
        is_general = len(narrower) > _CATEGORY_SIZE or self._rng.random() < _MORE_SPECIFIC
        is_narrowed = branch.item.operation == "name" and is_general
        return self._spelled(self._pick(narrower) if is_narrowed else branch.concept)

    def _spelled(self, concept: int) -> str:
        if concept not in self._spellings:
            self._spellings[concept] = self._pick(self._world.labels_of(concept))
        return self._spellings[concept]

    def _pick(self, options: Sequence[_T]) -> _T:
        return options[int(self._rng.random() * len(options))]
