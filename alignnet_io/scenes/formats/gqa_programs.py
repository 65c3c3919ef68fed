"""Rewrites GQA's programs in the common operations.

GQA's graphs are incomplete and its categories are not in them, so these programs are not run.
A step's set is known only where GQA's own program names the objects.
"""

import re
from collections.abc import Sequence
from typing import Any

from alignnet_io.scenes import records
from alignnet_io.scenes.questions import Program, Step

_IDS = re.compile(r"(.*?)\s+\(([\w\s,-]*)\)")
_NEGATION = re.compile(r"not\((.*)\)")
_YIELD_SETS = ("filter", "filter_not", "sources", "targets", "same")


def parse(semantic: list[Any]) -> list[Step]:
    """Reads a question's `semantic` field, in GQA's own words: "filter color", "red", (0,)."""
    steps = []
    for i, step in enumerate(semantic):
        with records.located(f"program step {i}"):
            operation = records.word(records.required(step, "operation"), '"operation"')
            dependencies = records.earlier_steps(step, "dependencies", i)
            steps.append(Step(operation, records.argument(step), dependencies))
    return steps


def count_steps(semantic: Sequence[Step]) -> int:
    """Counts reasoning steps as GQA's evaluation does: naming or finding the result is free."""
    texts = (f"{step.operation}: {step.argument}" for step in semantic)
    free = ("exist", "query: name", "choose name")
    return sum(not any(words in text for words in free) for text in texts)


def translate(semantic: Sequence[Step]) -> Program:
    """Returns the program in the operations of `programs`."""
    steps: list[Step] = []
    ends: list[int] = []  # For each of GQA's steps, the last of ours that it became.
    named: list[frozenset[str] | None] = []  # The objects named for its noun phrase.
    for i, (operation, argument, dependencies, _) in enumerate(semantic):
        text, ids = _split_ids(argument)
        _append(steps, operation, text, tuple(ends[j] for j in dependencies[:2]))
        ends.append(len(steps) - 1)
        if operation.startswith("filter") and dependencies:
            ids = named[dependencies[0]]
        named.append(ids)
        readers = [later.operation for later in semantic if i in later.inputs]
        if ids is not None and _ids_are_its_set(steps[-1], operation, ids, readers):
            steps[-1] = steps[-1]._replace(objects=ids)
    return tuple(steps)


def _ids_are_its_set(step: Step, operation: str, ids: frozenset[str], readers: list[str]) -> bool:
    """Whether the ids that GQA names at its `operation` are the set that our `step` yields.

    `readers` are the operations of GQA's later steps that read this one.
    """
    # The ids tell what a whole phrase refers to, so they belong to its last filter.
    ends_phrase = not any(reader.startswith("filter") for reader in readers)
    # When the question is whether such a thing exists, they may be those of a near miss.
    may_be_near_miss = "exist" in readers and operation != "select" and bool(ids)
    return step.operation in _YIELD_SETS and ends_phrase and not may_be_near_miss


def _split_ids(argument: str) -> tuple[str, frozenset[str] | None]:
    """Splits "cat (12,34)"; "cat (-)" means that there is none."""
    match = _IDS.fullmatch(argument)
    if not match:
        return argument.lower(), None
    return match[1].lower(), frozenset(x.strip() for x in match[2].split(",")) - {"-", ""}


def _append(steps: list[Step], operation: str, text: str, inputs: tuple[int, ...]) -> None:
    """Adds our steps for one of GQA's."""
    verb, _, kind = operation.partition(" ")
    parts = [part.strip() for part in text.split(",")]
    if operation == "select":
        _select(steps, text)
    elif operation in ("relate", "verify rel", "choose rel") and len(parts) == 3 and inputs:
        _relate(steps, verb, parts, inputs)
    elif verb == "filter" and (negated := _NEGATION.fullmatch(text)):
        steps.append(Step("filter_not", negated[1].strip(), inputs))
    elif verb in ("filter", "query", "verify") or (verb == "choose" and "|" in text):
        steps.append(Step(verb, text, inputs))
    elif operation in ("exist", "and", "or", "common"):
        steps.append(Step(operation, "", inputs))
    elif verb in ("same", "different"):
        kind = "name" if (kind or text) == "type" else kind or text
        steps.append(Step("equal" if verb == "same" else verb, kind, inputs))
    else:
        steps.append(Step("other", f"{operation} {text}".strip(), inputs))


def _select(steps: list[Step], name: str) -> None:
    steps.append(Step("scene"))
    _then(steps, "filter", name)


def _relate(steps: list[Step], verb: str, parts: list[str], inputs: tuple[int, ...]) -> None:
    """Adds the steps for an argument such as "cat,on,s": the cat is the subject of "on"."""
    name, relation, role = parts
    if verb == "choose":
        _select(steps, name)
        ends = (len(steps) - 1, inputs[0])
        steps.append(Step("choose_relation", relation, ends if role == "s" else ends[::-1]))
        return
    if relation.startswith("same "):
        steps.append(Step("same", relation.removeprefix("same "), inputs))
    else:
        steps.append(Step("sources" if role == "s" else "targets", relation, inputs))
    if name != "_":
        _then(steps, "filter", name)
    if verb == "verify":
        _then(steps, "exist")


def _then(steps: list[Step], operation: str, argument: str = "") -> None:
    """Adds a step that reads the last one."""
    steps.append(Step(operation, argument, (len(steps) - 1,)))
