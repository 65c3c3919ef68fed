"""Programs as arrays of targets for the `sets` machine."""

from collections.abc import Sequence

import numpy as np

from nsm_keras.data.examples import Example
from nsm_keras.data.plans import INPUTS, OPERATIONS, Plan, Route, plan_of
from nsm_keras.data.text import normalize_all
from nsm_keras.language.vocabulary import RELATION, Vocabulary

_MOST_FILTERS = 4  # Of one step. Any further ones are learnt from its members alone.


def program_targets(
    examples: Sequence[Example], vocabulary: Vocabulary, steps: int
) -> dict[str, np.ndarray]:
    """Lays out the programs of at most `steps` steps. A short one takes the machine's last steps.

    Returns:
        "operations" [examples, steps], "inputs" [examples, steps, 2], "second" [examples],
        "relations" [examples, steps] (twice the relation's number, plus 1 for its inverse),
        "properties" [examples, steps + 1] and "filters" [examples, steps + 1, filters], each -1
        where nothing is known. And "members" [objects of all examples, steps]: 1 inside the step's
        set, 0 outside it, and -1 likewise.
    """
    shapes: dict[str, tuple[int, ...]] = {
        "operations": (steps,),
        "inputs": (steps, 2),
        "relations": (steps,),
        "second": (),
        "properties": (steps + 1,),
        "filters": (steps + 1, _MOST_FILTERS),
    }
    targets = {k: np.full((len(examples), *shape), -1, np.int32) for k, shape in shapes.items()}
    ends = np.cumsum([len(example.scene.objects) for example in examples])
    members = np.full((ends[-1], steps), -1, np.int8)
    plans = list(map(_plan, examples))
    rows = [_words_by_row(plan) for plan in plans]
    words = list({word for table in rows for row in table for word in row})
    spelling = dict(zip(words, normalize_all(words), strict=True))
    groups = {group: j for j, group in enumerate(list(vocabulary.groups)[:-1])}
    concepts = vocabulary.concept_ids(*groups)
    relations = {name: k for k, name in enumerate(vocabulary.groups[RELATION])}

    for i, ((scene, *_), plan) in enumerate(zip(examples, plans, strict=True)):
        if plan is None or not 0 < len(plan.steps) <= steps:
            continue
        _check(plan, len(scene.objects), i)
        idle = steps - len(plan.steps)
        targets["second"][i] = steps - 1 if plan.second is None else idle + plan.second
        for t, (kind, *filters) in enumerate(rows[i], idle):
            targets["properties"][i, t] = groups.get(spelling[kind], -1)
            for k, word in enumerate(filters[:_MOST_FILTERS]):
                targets["filters"][i, t, k] = concepts.get(spelling[word], -1)
        table = members[ends[i] - len(scene.objects) : ends[i]]
        for t, step in enumerate(plan.steps, idle):
            targets["operations"][i, t] = OPERATIONS.index(step.operation)
            if step.operation == "relate" and (name := spelling[step.property]) in relations:
                targets["relations"][i, t] = 2 * relations[name] + step.inverse
            for k, earlier in enumerate(step.inputs):
                targets["inputs"][i, t, k] = idle + earlier
            if step.members is not None:
                table[:, t] = 0
                table[list(step.members), t] = 1
    return targets | {"members": members}


def _plan(example: Example) -> Plan | None:
    if isinstance(example.program, Route | None):
        return None
    if isinstance(example.program, Plan):
        return example.program
    return plan_of(example.program, example.scene)


def _words_by_row(plan: Plan | None) -> list[tuple[str, ...]]:
    """The property, then the filters, of each step and of the readout."""
    if plan is None:
        return []
    steps = [(step.property, *step.filters) for step in plan.steps]
    return [*steps, (plan.property, *plan.options)]


def _check(plan: Plan, objects: int, number: int) -> None:
    for t, step in enumerate(plan.steps):
        if (
            step.operation not in OPERATIONS
            or len(step.inputs) != INPUTS[step.operation]
            or not all(0 <= earlier < t for earlier in step.inputs)
            or not all(0 <= member < objects for member in step.members or ())
        ):
            raise ValueError(
                f"Step {t} of the program of example {number} is {step}. It needs an operation "
                f"with its number of earlier inputs, {INPUTS}, and members below {objects}."
            )
    if not 0 <= (plan.second or 0) < len(plan.steps):
        raise ValueError(f"The program of example {number} has no step {plan.second}.")
