"""Plain speech: the part of the grammar that a model can learn from a small dataset."""

from __future__ import annotations

import collections
import functools
import random
from typing import NamedTuple

from ..drafts import HELD_OUT, TEST_WORDING, Parts, choices_of
from ..phrases import Speaker
from .facts import Unsuitable
from .kinds import Kind

_WORDINGS = 3


class Brief(NamedTuple):
    """What is settled before the first try at a question, so that failed tries do not skew it.

    Attributes:
        depths: One of the kind's.
        error: The chance that a word which is not taken for granted is made false.
        has_test_wording: Whether it takes the wordings marked "^".
        dice: Numbers from 0 to 1, drawn on first use, that decide how fully it describes.
    """

    kind: Kind
    depths: tuple[int, ...]
    error: float
    has_test_wording: bool
    dice: collections.defaultdict[str, float]


class PlainSpeaker(Speaker):
    """Keeps to a kind's forms and flourishes, and to a few wordings.

    Those are the first three different templates, or the one marked "^" where a brief asks for it,
    with the first option of each free choice.
    """

    def __init__(self, brief: Brief, rng: random.Random) -> None:
        self.brief = brief
        self.forms = set(brief.kind.forms.split())
        self._depths = iter(brief.depths)
        super().__init__(rng, blocks=False)

    def flourish(self, probability: float, name: str = "") -> bool:
        return bool(name) and self.chance(self.brief.kind.flourishes.get(name, 0.0))

    def takes_test_wording(self, probability: float) -> bool:
        return self.brief.has_test_wording

    def weighted(self, **weights: float) -> str:
        allowed = {form: weight for form, weight in weights.items() if form in self.forms}
        if not any(allowed.values()):
            raise Unsuitable
        return super().weighted(**allowed)

    def wording(self, templates: tuple[str, ...]) -> str:
        return self.pick(_plain_wordings(templates, self.brief.has_test_wording))

    def depth(self, deeper: float = 0.0, most: int = 5) -> int:
        return next(self._depths, 0)

    def shallow(self, probability: float) -> int:
        return self.depth()


@functools.lru_cache(maxsize=4096)
def _plain_wordings(templates: tuple[str, ...], is_test: bool) -> list[str]:
    tests = [t for t in templates if t.startswith(TEST_WORDING)]
    usual = [t for t in dict.fromkeys(templates) if not t.startswith((TEST_WORDING, HELD_OUT))]
    return [
        _first_options(choices_of(t)) for t in (tests if is_test and tests else usual[:_WORDINGS])
    ]


def _first_options(parts: Parts) -> str:
    return "".join(part if isinstance(part, str) else _first_options(part[0]) for part in parts)
