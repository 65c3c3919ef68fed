"""Questions in the making: words that are tied to the nodes of a tree, and templates for them.

In a template, `(a|b|)` is a free choice, `{x}` is the phrase x, `word@x` ties a word to the node
x, and a word in capitals agrees with the subject. A template that starts with "~" is held out.
"""

from __future__ import annotations

import dataclasses
import random
import re
import string
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from alignnet_io.scenes.parses import Instruction, Parse

_T = TypeVar("_T")
_CHOICE = re.compile(r"\(([^()]*)\)")
_AGREEING = {
    "IS": ("is", "are"),
    "ISN": ("isn", "aren"),
    "DOES": ("does", "do"),
    "HAS": ("has", "have"),
    "IT": ("it", "they"),
    "THEM": ("it", "them"),
    "ITS": ("its", "their"),
    "THIS": ("this", "these"),
    "THAT": ("that", "those"),
    "LOOKS": ("looks", "look"),
    "SEEMS": ("seems", "seem"),
}
_DISAGREEMENT = 0.04  # People slip, and the reader must not lean on agreement.


@dataclasses.dataclass(eq=False)
class Node:
    """An `Instruction` whose words have no places yet."""

    operation: str
    parent: Node | None = None
    role: str = ""
    argument: str = ""
    negated: bool = False
    definite: bool = False


Phrase = list[tuple[str, Node | None]]


class Slot(NamedTuple):
    """Where a node goes: under a parent, or among the roots."""

    parent: Node | None = None
    role: str = ""

    def node(self, operation: str, argument: str = "", negated: bool = False) -> Node:
        """A new node in this place."""
        return Node(operation, self.parent, self.role, argument, negated)


FIRST, SECOND, OPTION, TEST = (Slot(None, role) for role in ("first", "second", "option", "test"))


class Draft:
    """The random choices of one question."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.has_held_out_wording = False

    def chance(self, probability: float) -> bool:
        """True with that probability."""
        return self.rng.random() < probability

    def pick(self, options: Sequence[_T]) -> _T:
        """One of the options."""
        return options[int(self.rng.random() * len(options))]

    def weighted(self, **weights: float) -> str:
        """One of the keywords, drawn by its weight."""
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def made_up_word(self) -> str:
        """A word that no vocabulary has."""
        return "".join(self.rng.choices(string.ascii_lowercase, k=self.rng.randint(3, 8)))

    def say(self, *templates: str, plural: bool = False, **slots: Phrase | Node | str) -> Phrase:
        """Fills one of the templates. A slot that is a string is a template itself."""
        template = self.pick(templates)
        if template.startswith("~"):
            self.has_held_out_wording, template = True, template[1:]
        while _CHOICE.search(template):
            template = _CHOICE.sub(lambda choice: self.pick(choice[1].split("|")), template)
        phrase: Phrase = []
        for item in template.split():
            if item.startswith("{"):
                slot = slots[item[1:-1]]
                assert not isinstance(slot, Node)
                phrase += self.say(slot, plural=plural) if isinstance(slot, str) else slot
                continue
            word, _, owner = item.partition("@")
            if word in _AGREEING:
                word = _AGREEING[word][plural != self.chance(_DISAGREEMENT)]
            node = slots[owner] if owner else None
            assert node is None or isinstance(node, Node)
            phrase.append((word, node))
        return phrase


def tied(text: str, node: Node | None) -> Phrase:
    """The words of a text, all tied to one node."""
    return [(word, node) for word in text.split()]


def to_parse(phrase: Phrase, readout: str, argument: str = "") -> Parse:
    """Numbers the words and the nodes of a finished question."""
    places: dict[Node, list[int]] = {}
    for place, (_, node) in enumerate(phrase):
        if node is not None:
            places.setdefault(node, []).append(place)
    nodes = list(places)
    instructions = tuple(
        Instruction(
            node.operation,
            tuple(places[node]),
            -1 if node.parent is None else nodes.index(node.parent),
            node.role,
            node.argument,
            node.negated,
            node.definite,
        )
        for node in nodes
    )
    words = [word for word, _ in phrase]
    for place, word in enumerate(words[1:]):
        if words[place] == "a" and word[0] in "aeiou":
            words[place] = "an"
    return Parse(tuple(words), instructions, readout, argument)
