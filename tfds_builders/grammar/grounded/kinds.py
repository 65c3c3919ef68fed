"""A kind of question: the part of the grammar that it uses, and what is asked of the scene."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping

from ..drafts import Asked
from ..phrases import Speaker

Depths = Mapping[tuple[int, ...], float]


@dataclasses.dataclass(frozen=True, eq=False)
class Kind:
    """One row of a dataset's table of questions.

    Attributes:
        family: Draws the question.
        structural_type: As in `Question`, like the next.
        semantic_type: "" for none.
        share: Its weight among the kinds.
        depths: The depths of the question's own phrases in turn, with their weights.
        forms: The keywords of `Speaker.weighted` that it may take, parted by spaces.
        flourishes: The chance of each named `Speaker.flourish` that it may take.
        about: What the description of the subject must not give away: "name", an attribute type,
            "common" for what it shares with a second object, or "relation" for its relation to one.
        answers: The answers to aim at, equally often. Each has the chance that a word which the
            question does not take for granted is made false, in aiming at that answer. The
            last of some numbers stands for any larger one too.
        naming: The chance that an object goes by its own name, and not by a category or "thing".
        detail: The chance that an attribute is said although nothing needs it.
    """

    family: Callable[[Speaker], Asked]
    structural_type: str
    semantic_type: str
    share: float
    depths: Depths
    forms: str
    flourishes: Mapping[str, float] = dataclasses.field(default_factory=dict)
    about: str = ""
    answers: Mapping[str, float] = dataclasses.field(default_factory=dict)
    naming: float = 0.8
    detail: float = 0.05
