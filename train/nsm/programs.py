"""Turns a dataset's program into training targets for the steps of the `sets` machine."""

from collections.abc import Sequence

from nsm_keras.examples import INPUTS, Program, StepTarget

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


def compile_program(
    operations: Sequence[str],
    arguments: Sequence[str],
    inputs: Sequence[Sequence[int]],
    members: Sequence[tuple[int, ...] | None],
) -> Program | None:
    """Merges each run of filters into the step before it, and puts later branches first.

    Args:
        operations: Those of `tfds_builders.scene_qa.programs`; the last gives the answer.
        arguments: The argument of each.
        inputs: The earlier steps that each reads.
        members: The objects that each yields, where known.

    Returns:
        None if there is no program, or the machine has no counterpart for it.
    """
    if not operations or "other" in operations or "filter_not" in operations:
        return None
    readers = [0] * len(operations)
    for source in (j for step in inputs for j in step):
        readers[source] += 1

    steps: list[StepTarget] = []
    results: list[tuple[int, ...]] = []  # The machine's steps that hold each step's result.
    options: list[str] = []
    for operation, argument, earlier, yielded in zip(
        operations, arguments, inputs, members, strict=True
    ):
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
    kind = arguments[-1] if operations[-1] in ("query", "equal", "different") else ""
    return Program(ordered, second, tuple(options), kind)
