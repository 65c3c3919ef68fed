"""The operations that all programs are written in, and how to run them on a scene.

Running a program makes and checks data. No model answers a question this way.

These yield a set of objects (A and B are the sets of the input steps):

| operation | argument | inputs | yields |
|---|---|---|---|
| scene | | | every object |
| filter | name, category or attribute | A | those of A that it describes |
| filter_not | the same | A | the others of A |
| sources | relation | A | each x with a relation (x, argument, a): "what is on A?" |
| targets | relation | A | each x with a relation (a, argument, x): "what is A on?" |
| same | attribute type, or "name" | A | the objects outside A that share that value with A |
| union, intersect | | A, B | A or B; A and B |

These yield an answer:

| operation | argument | inputs | yields |
|---|---|---|---|
| query | attribute type, or "name" | A | that value of the one object in A |
| verify | name, category or attribute | A | yes if it describes the one object in A |
| choose | "red|blue" | A | the option that describes the one object in A |
| choose_relation | "on|under" | A, B | the option that relates A (source) to B (target) |
| exist, count | | A | yes if A is not empty; its size |
| equal, different | attribute type, or "name" | A, B or A | yes if all agree; if they do not |
| common | | A, B | the one attribute type on which the two agree |
| more, fewer, as_many | | A, B | yes if A is larger than B; smaller; the same size |
| and, or | | two yes/no steps | yes if both are yes; if either is |
| other | the source's own words | any | what has no operation here ("choose healthier") |

A noun phrase is a step that is not a filter, followed at once by its run of filters, each of
which reads the step before it. Other steps read only the end of such a run, so a model may merge
each run into one step.
"""

import collections
import dataclasses
from collections.abc import Iterable, Mapping, Sequence

from alignnet_io.scenes.elements import likeliest
from alignnet_io.scenes.questions import Program, Question, Step
from alignnet_io.scenes.scene import Scene

FILTER_OPERATIONS = ("filter", "filter_not")
SET_OPERATIONS = ("scene", *FILTER_OPERATIONS, "sources", "targets", "same", "union", "intersect")
ANSWER_OPERATIONS = (
    *("query", "verify", "choose", "choose_relation", "exist", "count", "equal", "different"),
    *("common", "more", "fewer", "as_many", "and", "or", "other"),
)
OPERATIONS = SET_OPERATIONS + ANSWER_OPERATIONS

Objects = frozenset[int]
POSITION_TYPES = ("hposition", "vposition")


class Executor:
    """Runs programs on one scene. Sets hold places in `scene.objects`."""

    def __init__(self, scene: Scene, categories: Mapping[str, str] | None = None) -> None:
        """Indexes `scene`; `categories` maps an object's name to its category."""
        self.scene = scene
        self.everything = frozenset(range(len(scene.objects)))
        self._described: dict[str, set[int]] = collections.defaultdict(set)
        self._values: dict[tuple[int, str], set[str]] = collections.defaultdict(set)
        for i, item in enumerate(scene.objects):
            name = likeliest(item.name)
            for word, kind in ((name, "name"), *item.typed_attributes):
                self._described[word].add(i)
                self._values[i, kind].add(word)
            if categories and name in categories:
                self._described[categories[name]].add(i)
        self._edges: dict[str, list[tuple[int, int]]] = collections.defaultdict(list)
        for source, label, target in scene.relations:
            self._edges[likeliest(label)].append((source, target))

    def filter(self, objects: Objects, word: str) -> Objects:
        """Returns those of `objects` that a name, category or attribute describes."""
        return objects.intersection(self._described.get(word, ()))

    def sources(self, objects: Objects, relation: str) -> Objects:
        """Returns the sources of the `relation` edges that end in `objects`."""
        return frozenset(s for s, t in self._edges.get(relation, ()) if t in objects)

    def targets(self, objects: Objects, relation: str) -> Objects:
        """Returns the targets of the `relation` edges that start in `objects`."""
        return frozenset(t for s, t in self._edges.get(relation, ()) if s in objects)

    def values(self, place: int, kind: str) -> set[str]:
        """Returns an object's attributes of one type, or its name."""
        return self._values.get((place, kind), set())

    def run(self, program: Sequence[Step]) -> tuple[str, Program]:
        """Returns the answer, and the program with each step's set filled in.

        Raises:
          ValueError: If a step is malformed, or has no single answer on this scene.
        """
        results: list[Objects | str] = []
        steps = []
        for i, (operation, argument, inputs, _) in enumerate(program):
            try:
                if not all(0 <= earlier < i for earlier in inputs):
                    raise ValueError(f"its inputs {list(inputs)} are not all earlier steps")
                result = self._apply(operation, argument, [results[j] for j in inputs])
            except ValueError as error:
                label = f"{operation} {argument}".strip()
                raise ValueError(f"step {i} ({label}): {error}") from None
            results.append(result)
            ids = None
            if not isinstance(result, str):
                ids = frozenset([self.scene.ids[place] for place in result])
            steps.append(Step(operation, argument, inputs, ids))
        if not results or not isinstance(results[-1], str):
            raise ValueError("the program does not end in an answer")
        return results[-1], tuple(steps)

    def _apply(self, operation: str, argument: str, inputs: list[Objects | str]) -> Objects | str:
        sets = [value for value in inputs if not isinstance(value, str)]
        if operation in ("and", "or") and len(inputs) == 2 and not sets:
            holds = all if operation == "and" else any
            return _yes_or_no(holds(value == "yes" for value in inputs))
        if len(sets) != len(inputs):
            raise ValueError("it needs sets of objects, but reads an answer")
        match operation, sets:
            case "scene", []:
                return self.everything
            case "filter", [a]:
                return self.filter(a, argument)
            case "filter_not", [a]:
                return a - self.filter(a, argument)
            case "sources", [a]:
                return self.sources(a, argument)
            case "targets", [a]:
                return self.targets(a, argument)
            case "same", [a]:
                wanted = {value for i in a for value in self.values(i, argument)}
                return frozenset(
                    i for i in self.everything - a if self.values(i, argument) & wanted
                )
            case "union", [a, b]:
                return a | b
            case "intersect", [a, b]:
                return a & b
        return self._answer(operation, argument, sets)

    def _answer(self, operation: str, argument: str, sets: list[Objects]) -> str:
        options = argument.split("|")
        match operation, sets:
            case "query", [a]:
                return _only(self.values(_the_object(a), argument), "value")
            case "verify", [a]:
                return _yes_or_no(_the_object(a) in self.filter(a, argument))
            case "choose", [a]:
                place = _the_object(a)
                return _only((x for x in options if place in self.filter(a, x)), "true option")
            case "choose_relation", [a, b]:
                return _only((x for x in options if self.targets(a, x) & b), "true option")
            case "exist", [a]:
                return _yes_or_no(bool(a))
            case "count", [a]:
                return str(len(a))
            case (("equal" | "different"), ([_] | [_, _])):
                places = sets[0] if len(sets) == 1 else map(_the_object, sets)
                values = {_only(self.values(i, argument), "value") for i in places}
                return _yes_or_no((len(values) == 1) == (operation == "equal"))
            case "common", [a, b]:
                items = (self.scene.objects[_the_object(x)] for x in sets)
                first, second = (set(item.typed_attributes) for item in items)
                kinds = {kind for _, kind in first & second if kind not in POSITION_TYPES}
                return _only(kinds, "shared attribute type")
            case "more", [a, b]:
                return _yes_or_no(len(a) > len(b))
            case "fewer", [a, b]:
                return _yes_or_no(len(a) < len(b))
            case "as_many", [a, b]:
                return _yes_or_no(len(a) == len(b))
        raise ValueError(f"this operation cannot be run on {len(sets)} sets of objects")


def check_answer(executor: Executor, question: Question) -> Question:
    """Returns `question` with its steps' sets, having checked that they lead to its answer."""
    answer, program = executor.run(question.program)
    if question.answer not in (None, answer):
        raise ValueError(f"its program gives {answer!r}, but its answer is {question.answer!r}")
    return dataclasses.replace(question, program=program)


def _yes_or_no(truth: bool) -> str:
    return "yes" if truth else "no"


def _the_object(objects: Objects) -> int:
    if len(objects) != 1:
        raise ValueError(f"it needs one object, but finds {len(objects)}")
    return next(iter(objects))


def _only(values: Iterable[str], what: str) -> str:
    found = sorted(values)
    if len(found) != 1:
        raise ValueError(f"it needs one {what}, but finds {found}")
    return found[0]
