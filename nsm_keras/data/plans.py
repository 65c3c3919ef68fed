"""Training targets for a machine's steps: a `Plan` for `sets`, and a `Route` for `published`."""

from collections.abc import Sequence
from typing import NamedTuple

from alignnet_io.scenes import Program, Scene

# What a step of the `sets` machine may do before it filters, and how many steps that reads.
INPUTS = {"all": 0, "keep": 1, "relate": 1, "same": 1, "and": 2, "or": 2}
OPERATIONS = tuple(INPUTS)


class StepTarget(NamedTuple):
    """What one step of the `sets` machine should do.

    Attributes:
        operation: One of `OPERATIONS`.
        inputs: The places, in `Plan.steps`, of the steps that it reads. They come before it.
        members: The places of the objects that it should yield, or None if they are not known.
        filters: The names, categories and attributes that it filters by.
        property: For "same", the attribute type, or "name", that it compares. For "relate", the
            relation that it follows.
        inverse: Whether "relate" goes from a relation's target to its source, as from "table" to
            "the cat on the table".
    """

    operation: str
    inputs: tuple[int, ...] = ()
    members: tuple[int, ...] | None = None
    filters: tuple[str, ...] = ()
    property: str = ""
    inverse: bool = True


class Plan(NamedTuple):
    """Targets for the steps of the `sets` machine.

    Attributes:
        steps: In the order of execution; the answer is read from the last. Where a step reads
            two branches, the one that the question names later should run first.
        second: The step that the answer compares with the last, if any.
        options: What the question offers: "red" in "is it red?" and in "red or blue?".
        property: The attribute type, or "name", that the answer reads or compares.
    """

    steps: Sequence[StepTarget]
    second: int | None = None
    options: tuple[str, ...] = ()
    property: str = ""


class Leg(NamedTuple):
    """What one step of the published machine should do.

    Attributes:
        kind: "start" finds objects anywhere, "relate" follows edges, and "narrow" chooses among
            the objects of the step before.
        words: The places in the question of the words that it should attend to.
        members: The places of the objects that it should end on, if there are any.
    """

    kind: str
    words: tuple[int, ...]
    members: tuple[int, ...] = ()


class Route(NamedTuple):
    """Targets for the steps of the published machine.

    Attributes:
        legs: In the order of execution.
        read: The places of the words that the readout tests, such as the options of a choice.
        length: The number of the question's words. A route that miscounts them is left out.
        property: The group that the readout should look at, or "".
    """

    legs: Sequence[Leg]
    read: tuple[int, ...]
    length: int
    property: str = ""


# The machine's operation for each one that it spends a step on. The readout does the others.
_OPERATIONS = {
    "scene": "all",
    "sources": "relate",
    "targets": "relate",
    "same": "same",
    "intersect": "and",
    "union": "or",
    "filter": "keep",
}


def plan_of(program: Program, scene: Scene) -> Plan | None:
    """Merges each run of filters into the step before it, and puts later branches first.

    Returns:
        None if there is no program, or the machine has no counterpart for it.
    """
    if not program or any(step.operation in ("other", "filter_not") for step in program):
        return None
    places = {object_id: i for i, object_id in enumerate(scene.ids)}
    readers = [0] * len(program)
    for source in (j for step in program for j in step.inputs):
        readers[source] += 1

    steps: list[StepTarget] = []
    results: list[tuple[int, ...]] = []  # The machine's steps that hold each step's result.
    options: list[str] = []
    for operation, argument, earlier, objects in program:
        yielded = None
        if objects is not None and objects <= places.keys():
            yielded = tuple(sorted(map(places.__getitem__, objects)))
        reads = tuple(place for j in earlier for place in results[j])
        filters = (argument,) if operation == "filter" else ()
        if operation not in _OPERATIONS:
            options += argument.split("|") if operation in ("verify", "choose") else ()
            results.append(tuple(dict.fromkeys(reads)))
        elif filters and len(reads) == 1 and readers[earlier[0]] == 1:
            step = steps[reads[0]]
            steps[reads[0]] = step._replace(members=yielded, filters=step.filters + filters)
            results.append(reads)
        elif len(reads) == INPUTS[_OPERATIONS[operation]]:
            kind = argument if operation in ("same", "sources", "targets") else ""
            inverse = operation != "targets"
            steps.append(StepTarget(_OPERATIONS[operation], reads, yielded, filters, kind, inverse))
            results.append((len(steps) - 1,))
        else:
            return None
    if not 1 <= len(results[-1]) <= 2:
        return None

    order: list[int] = []

    def visit(place: int) -> None:
        if place not in order:
            for read in reversed(steps[place].inputs):
                visit(read)
            order.append(place)

    for place in reversed(results[-1]):
        visit(place)
    ordered = [
        steps[place]._replace(inputs=tuple(map(order.index, steps[place].inputs)))
        for place in order
    ]
    second = min(map(order.index, results[-1])) if len(results[-1]) == 2 else None
    kind = program[-1].argument if program[-1].operation in ("query", "equal", "different") else ""
    return Plan(ordered, second, tuple(options), kind)
