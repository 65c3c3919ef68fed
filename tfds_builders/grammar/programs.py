"""Writes the program of a parse, as `alignnet_io.scenes.programs` defines it."""

from collections.abc import Sequence

from alignnet_io.scenes import Program, Step
from alignnet_io.scenes.parses import ROOT_ROLES, Parse

FILTERS = ("name", "attribute")
RELATIONS = ("sources", "targets")

_COMPARISONS = {"same": "equal", "different": "different", "common": "common"}
_COMPARISONS |= {name: name for name in ("more", "fewer", "as_many")}


class Inexpressible(ValueError):
    """No program says this: an order, a number, a negated clause, or one of several readouts."""


def to_program(parse: Parse, labels: Sequence[str]) -> tuple[Program, list[int]]:
    """The program, and the places of the steps that "the" requires to have one object.

    Args:
        parse: The question.
        labels: For each instruction, the word that a step should look for in a scene.
    """
    writer = _Writer(parse, labels)
    first, second, options, tests = (writer.roots(role) for role in ROOT_ROLES)
    readout = parse.readout
    if any(parse.instructions[root].negated for root in first + second) or first[2:]:
        raise Inexpressible(readout)
    if readout == "exist":
        writer.exist(first)
    elif readout == "verify":
        writer.verify(first, tests)
    elif readout in ("query", "count"):
        writer.add(readout, parse.argument, writer.set_of(first[0]))
    elif readout in _COMPARISONS:
        writer.add(_COMPARISONS[readout], parse.argument, *map(writer.set_of, first + second))
    elif readout == "choose" and len(options) == 2 and not any(map(writer.children, options)):
        offered = "|".join(labels[option] for option in options)
        operation = "choose_relation" if second else "choose"
        writer.add(operation, offered, *map(writer.set_of, first + second))
    else:
        raise Inexpressible(readout)
    return tuple(writer.steps), writer.unique


class _Writer:
    """Appends steps. Instructions are known by their places, and so are the steps that it gives."""

    def __init__(self, parse: Parse, labels: Sequence[str]) -> None:
        self._items, self._labels = parse.instructions, labels
        self.steps: list[Step] = []
        self.unique: list[int] = []

    def add(self, operation: str, argument: str, *inputs: int) -> int:
        self.steps.append(Step(operation, argument, inputs))
        return len(self.steps) - 1

    def roots(self, role: str) -> list[int]:
        return [place for place, item in enumerate(self._items) if item.role == role]

    def children(self, parent: int) -> list[int]:
        return [place for place, item in enumerate(self._items) if item.parent == parent]

    def exist(self, roots: list[int]) -> None:
        """Whether each root has an object. For "a or b" alone, whether either has."""
        joint, children = "and", self.children(roots[0])
        roles = [self._items[child].role for child in children]
        if not roots[1:] and roles == ["alternative"] * 2:
            joint, roots = "or", children
        self._join_truths(joint, [self.add("exist", "", self.set_of(root)) for root in roots])

    def verify(self, roots: list[int], tests: list[int]) -> None:
        """Whether the object of each root passes the tests."""
        are_words = all(self._is_word(test) and not self._items[test].negated for test in tests)
        if are_words and not roots[1:] and not tests[2:] and self._items[roots[0]].definite:
            subject = self.set_of(roots[0])
            truths = [self.add("verify", self._labels[test], subject) for test in tests]
        else:
            truths = [self.add("exist", "", self._narrow(self.set_of(r), tests)) for r in roots]
        self._join_truths("and", truths)

    def set_of(self, place: int) -> int:
        """The step that yields an instruction's objects."""
        item, children = self._items[place], self.children(place)
        if item.operation in (*RELATIONS, "same") and len(children) == 1:
            argument = item.argument or self._labels[place]
            return self.add(item.operation, argument, self.set_of(children[0]))
        if item.operation not in (*FILTERS, "thing", "either"):
            raise Inexpressible(item.operation)
        alternatives = [child for child in children if self._items[child].role == "alternative"]
        start = None
        for child in alternatives:
            start = self._join("union", start, child)
        own = [self._labels[place]] if item.operation in FILTERS else []
        last = self._narrow(start, [child for child in children if child not in alternatives], own)
        if item.definite:
            self.unique.append(last)
        return last

    def _is_word(self, place: int) -> bool:
        return self._items[place].operation in FILTERS and not self.children(place)

    def _narrow(self, last: int | None, clauses: list[int], names: Sequence[str] = ()) -> int:
        """Narrows a step's set, or the whole scene: by other sets, by `names`, then by words."""
        words = list(filter(self._is_word, clauses))
        for clause in clauses:
            if clause not in words:
                last = self._join("intersect", last, clause)
        last = self.add("scene", "") if last is None else last
        for name in names:
            last = self.add("filter", name, last)
        for word in words:
            operation = "filter_not" if self._items[word].negated else "filter"
            last = self.add(operation, self._labels[word], last)
        return last

    def _join(self, operation: str, earlier: int | None, place: int) -> int:
        if self._items[place].negated:
            raise Inexpressible("a negated clause")
        step = self.set_of(place)
        return step if earlier is None else self.add(operation, "", earlier, step)

    def _join_truths(self, operation: str, truths: list[int]) -> None:
        if truths[1:]:
            self.add(operation, "", *truths)
