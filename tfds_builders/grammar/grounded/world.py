"""What scenes are made of: names in categories, typed attributes, and rules for relations."""

from __future__ import annotations

import bisect
import dataclasses
import itertools
import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

_T = TypeVar("_T")
Categories = frozenset[str] | None  # None allows every category.

LEFT_OF, RIGHT_OF = "to the left of", "to the right of"
# (a, r, b) implies (b, CONVERSES[r], a), and scenes hold both edges.
CONVERSES = {
    LEFT_OF: RIGHT_OF,
    RIGHT_OF: LEFT_OF,
    "behind": "in front of",
    "in front of": "behind",
    "above": "below",
    "below": "above",
    "near": "near",
    "next to": "next to",
}
# (a, r, b) rules out (a, OPPOSITES[r], b).
OPPOSITES = {
    **{name: converse for name, converse in CONVERSES.items() if name != converse},
    "left of": "right of",
    "right of": "left of",
    "on": "under",
    "under": "on",
}


class Weighted(Generic[_T]):
    """Items to draw from, each in proportion to its weight."""

    def __init__(self, pairs: Iterable[tuple[_T, float]]) -> None:
        listed = list(pairs)
        self.items = [item for item, _ in listed]
        self._totals = list(itertools.accumulate(weight for _, weight in listed))

    def __len__(self) -> int:
        return len(self.items)

    def draw(self, rng: random.Random) -> _T:
        """Returns one item."""
        return self.items[bisect.bisect(self._totals, rng.random() * self._totals[-1])]


class Name(NamedTuple):
    """The name of an object. Its category is "" if it has none."""

    word: str
    category: str
    weight: float = 1.0
    number: Literal["singular", "plural", "mass"] = "singular"


class Trait(NamedTuple):
    """An attribute type, its values, and the chance that an object of `categories` has one."""

    type: str
    values: Weighted[str]
    categories: Categories
    chance: float


class Rule(NamedTuple):
    """A relation, the categories that it may join, and where it puts its source.

    The layout "carrying" instead puts the target, within the source.
    """

    name: str
    sources: Categories
    targets: Categories
    layout: Literal["above", "below", "within", "beside", "carrying"]
    weight: float = 1.0

    def allows(self, source: str, target: str) -> bool:
        """Whether the relation may lead from one category to another."""
        return _within(source, self.sources) and _within(target, self.targets)


@dataclasses.dataclass
class World:
    """A vocabulary, with its tables for drawing.

    Attributes:
      num_objects: The least and the most objects in a scene.
      standalone: The categories of objects that are placed without a relation.
      held_out: The categories of foods and animals.
      synonyms: Other words that a question may have for an attribute or a relation.
      asked_as: The property that a question asks for, where it is not the attribute's type:
        "activity" for "pose". With an entry for "name", names are asked for as a property.
    """

    names: Sequence[Name]
    traits: Sequence[Trait]
    rules: Sequence[Rule]
    num_objects: tuple[int, int] = (6, 12)
    standalone: Categories = None
    held_out: frozenset[str] = frozenset()
    synonyms: Mapping[str, str] = dataclasses.field(default_factory=dict)
    asked_as: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.name: Mapping[str, Name] = {name.word: name for name in self.names}
        self.categories = {name.word: name.category for name in self.names if name.category}
        self._names_in: dict[Categories, Weighted[Name]] = {}
        self._allowed: dict[tuple[str, str, str], bool] = {}
        self._rules_named: dict[str, list[Rule]] = {}
        for rule in self.rules:
            self._rules_named.setdefault(rule.name, []).append(rule)
        usable = [r for r in self.rules if self.names_in(r.sources) and self.names_in(r.targets)]
        self.traits_of: dict[str, dict[str, Trait]] = {}
        # The rules by which a new object may be attached to one of a category.
        self.rules_at: dict[str, Weighted[Rule]] = {}
        for category in dict.fromkeys(name.category for name in self.names):
            self.traits_of[category] = {
                trait.type: trait for trait in self.traits if _within(category, trait.categories)
            }
            self.rules_at[category] = Weighted(
                (rule, rule.weight)
                for rule in usable
                if _within(category, rule.sources if rule.layout == "carrying" else rule.targets)
            )

    def names_in(self, categories: Categories) -> Weighted[Name]:
        """Returns the names of some categories."""
        if categories not in self._names_in:
            self._names_in[categories] = Weighted(
                (name, name.weight) for name in self.names if _within(name.category, categories)
            )
        return self._names_in[categories]

    def allows(self, source: Name, relation: str, target: Name) -> bool:
        """Whether a scene could hold this relation."""
        key = source.category, relation, target.category
        if key not in self._allowed:
            forward = self._rules_named.get(relation, ())
            backward = self._rules_named.get(CONVERSES.get(relation, ""), ())
            self._allowed[key] = (
                relation in (LEFT_OF, RIGHT_OF)
                or any(rule.allows(source.category, target.category) for rule in forward)
                or any(rule.allows(target.category, source.category) for rule in backward)
            )
        return self._allowed[key]


def _within(category: str, categories: Categories) -> bool:
    return categories is None or category in categories
