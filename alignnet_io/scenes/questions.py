"""A question about a scene, with its program and what the metrics need to know of it."""

import dataclasses
from typing import NamedTuple


class Step(NamedTuple):
    """One operation of a program. `objects` holds the ids of the set it yields, if known."""

    operation: str
    argument: str = ""
    inputs: tuple[int, ...] = ()
    objects: frozenset[str] | None = None


# Steps in the operations of `programs`. Each reads earlier ones, and the last gives the answer.
Program = tuple[Step, ...]


@dataclasses.dataclass(frozen=True, slots=True)
class Question:
    """A question. The last six fields serve only to score it, and are not stored.

    Attributes:
        answer: None where the source withholds it.
        is_executable: Whether running `program` on the scene must give `answer`.
        is_balanced: GQA's `isBalanced`; true where the file does not say.
        entailed: Ids of the questions whose answers follow from this one's.
        group: GQA's `groups.global`, or None.
        reasoning_steps: The length of GQA's own program as its evaluation counts it, or None.
        answers: In VQA, what each person answered. `answer` is then the commonest.
        choices: The answers to choose among, if it comes with any.
    """

    id: str
    scene_id: str
    text: str
    answer: str | None = None
    structural_type: str = ""
    semantic_type: str = ""
    program: Program = ()
    is_executable: bool = False
    is_balanced: bool = True
    entailed: tuple[str, ...] = ()
    group: str | None = None
    reasoning_steps: int | None = None
    answers: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()


class Choices(NamedTuple):
    """The answers that GQA's validity and plausibility metrics accept for one question."""

    valid: tuple[str, ...]
    plausible: tuple[str, ...]
