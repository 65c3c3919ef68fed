"""Questions in the making: words that are tied to the nodes of a tree, and templates for them.

In a template, `(a|b|)` is a free choice, `{x}` is the phrase x, `word@x` ties a word to the node
x, and a word in capitals agrees with the subject. A template may start with a mark:

- "~": it is held out of `sampling.draw`, to test a reader on.
- "^": it is the test wording of its kind of question in plain speech. See `grounded/plain.py`.
"""

from __future__ import annotations

import bisect
import dataclasses
import functools
import itertools
import random
import re
import string
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from alignnet_io.scenes.parses import Instruction, Parse

HELD_OUT, TEST_WORDING = "~", "^"

_T = TypeVar("_T")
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
_HELD_OUT_KEPT = 0.25  # A held-out template otherwise gives way to the first.


@dataclasses.dataclass(eq=False, slots=True)
class Node:
    """An `Instruction` whose words have no places yet.

    Attributes:
        label: The scene's word for it, if its own words differ: "cup" for "cups".
    """

    operation: str
    parent: Node | None = None
    role: str = ""
    argument: str = ""
    negated: bool = False
    definite: bool = False
    label: str = ""


Phrase = list[tuple[str, Node | None]]


class Slot(NamedTuple):
    """Where a node goes: under a parent, or among the roots."""

    parent: Node | None = None
    role: str = ""

    def node(self, operation: str, argument: str = "", negated: bool = False) -> Node:
        """A new node in this place."""
        return Node(operation, self.parent, self.role, argument, negated)


FIRST, SECOND, OPTION, TEST = (Slot(None, role) for role in ("first", "second", "option", "test"))


class Asked(NamedTuple):
    """A question's words, and how its answer is read out."""

    words: Phrase
    readout: str
    argument: str = ""

    def nodes(self) -> list[Node]:
        """The nodes, in the order of their first words."""
        return list(dict.fromkeys(node for _, node in self.words if node is not None))

    def to_parse(self) -> Parse:
        """Numbers the words and the nodes."""
        nodes = self.nodes()
        places: dict[Node | None, list[int]] = {node: [] for node in (None, *nodes)}
        for place, (_, node) in enumerate(self.words):
            places[node].append(place)
        instructions = [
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
        ]
        words = [word for word, _ in self.words]
        for place, word in enumerate(words[1:]):
            if words[place] == "a" and word[0] in "aeiou":
                words[place] = "an"
        return Parse(tuple(words), tuple(instructions), self.readout, self.argument)


class Draft:
    """The random choices of one question."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.has_held_out_wording = False

    def chance(self, probability: float) -> bool:
        """True with that probability."""
        return self.rng.random() < probability

    def flourish(self, probability: float, name: str = "") -> bool:
        """As `chance`, for what plain speech does without unless it asks for it by `name`."""
        return self.rng.random() < probability

    def takes_test_wording(self, probability: float) -> bool:
        """As `chance`, for what a template marks with "^"."""
        return self.rng.random() < probability

    def pick(self, options: Sequence[_T]) -> _T:
        """One of the options."""
        return options[int(self.rng.random() * len(options))]

    def index(self, weights: Sequence[float]) -> int:
        """A place in `weights`, drawn by its weight."""
        totals = list(itertools.accumulate(weights))
        return bisect.bisect(totals, self.rng.random() * totals[-1])

    def weighted(self, **weights: float) -> str:
        """One of the keywords, drawn by its weight."""
        return list(weights)[self.index(list(weights.values()))]

    def made_up_word(self) -> str:
        """A word that no vocabulary has."""
        return "".join(self.rng.choices(string.ascii_lowercase, k=self.rng.randint(3, 8)))

    def wording(self, templates: tuple[str, ...]) -> str:
        """One of the templates, without its mark and with its free choices made."""
        template = self.pick(templates)
        if template.startswith(HELD_OUT):
            is_kept = self.chance(_HELD_OUT_KEPT)
            self.has_held_out_wording |= is_kept
            template = template if is_kept else templates[0]
        return self._chosen(choices_of(template))

    def _chosen(self, parts: Parts) -> str:
        return "".join([p if isinstance(p, str) else self._chosen(self.pick(p)) for p in parts])

    def say(self, *templates: str, plural: bool = False, **slots: Phrase | Node | str) -> Phrase:
        """Fills one of the templates. A slot that is a string is a template itself."""
        phrase: Phrase = []
        for item in self.wording(templates).split():
            if item[0] == "{":
                slot = slots[item[1:-1]]
                assert not isinstance(slot, Node)
                if slot:
                    phrase += self.say(slot, plural=plural) if isinstance(slot, str) else slot
                continue
            word, _, owner = item.partition("@")
            if word in _AGREEING:
                word = _AGREEING[word][plural != self.flourish(_DISAGREEMENT)]
            node = slots[owner] if owner else None
            assert node is None or isinstance(node, Node)
            phrase.append((word, node))
        return phrase


# A template's text, in which each free choice is the list of its options.
Parts = list["str | list[Parts]"]


@functools.lru_cache(maxsize=4096)
def choices_of(template: str) -> Parts:
    """Reads a template's brackets: "a (b|c)" is ["a ", [["b"], ["c"]]]."""
    open_choices: list[list[Parts]] = [[[]]]
    for token in filter(None, re.split(r"([(|)])", template.lstrip(HELD_OUT + TEST_WORDING))):
        if token == "(":
            open_choices.append([[]])
        elif token == "|":
            open_choices[-1].append([])
        else:
            part = open_choices.pop() if token == ")" else token
            open_choices[-1][-1].append(part)
    [[parts]] = open_choices
    return parts


def tied(text: str, node: Node | None) -> Phrase:
    """The words of a text, all tied to one node."""
    return [(word, node) for word in text.split()]
