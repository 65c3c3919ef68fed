"""Noun phrases. Their clauses, which hold further noun phrases, come from `phrases.py`."""

from __future__ import annotations

import abc
import functools
import random
import re
from collections.abc import Sequence
from typing import NamedTuple

from alignnet_io.scenes.thesaurus import Concept

from . import wordings as w
from .drafts import Draft, Node, Phrase, Slot, tied
from .everyday import PRONOUNS, everyday

_CATEGORIES = (
    *("furniture", "animal", "vehicle", "device", "food", "clothing", "appliance", "fruit"),
    *("vegetable", "drink", "toy", "container", "utensil", "meat", "dessert", "bird", "bag"),
    *(
        "sign",
        "fast food",
        "baked good",
        "tool",
        "building",
        "aircraft",
        "instrument",
        "tree",
        "sport",
        "cooking utensil",
    ),
)
# Names that questions also use as other parts of speech.
_TWO_FACED = (
    *("picture", "photo", "can", "trash can", "lamp shade", "light", "orange", "glass", "top"),
    *("stand", "watch", "sign", "drink", "picture", "number", "place", "cover", "sink"),
)
_TWO_FACED_ATTRIBUTES = ("on", "on", "off", "open", "light", "orange", "glass", "inside", "still")
_PEOPLE = ("man", "woman", "person", "boy", "girl", "child", "player", "lady", "guy")
_PLURALS = {"man": "men", "woman": "women", "person": "people", "child": "children"}
# A table of toy blocks has few words, and tells its objects apart by long descriptions.
_BLOCKS = ("cube", "block", "sphere", "ball", "cylinder", "cylinder", "cone", "box", "pyramid")
_BLOCK_ATTRIBUTES = (
    "large big small tiny little",
    "gray red blue green brown purple cyan yellow gold silver orange",
    "metal metallic shiny rubber matte glossy wooden plastic reflective dull round",
)


class Noun(NamedTuple):
    """A noun phrase: its words, its head, its number, and whether it is a person or an animal."""

    words: Phrase
    node: Node
    plural: bool = False
    being: str = ""


class Nouns(Draft, abc.ABC):
    """Draws the noun phrases of one question. `depth` is how many clauses may still nest."""

    def __init__(self, rng: random.Random, blocks: bool) -> None:
        super().__init__(rng)
        self.blocks = blocks
        self.world = everyday()
        self.preamble: Phrase = []
        self._may_introduce = self.chance(0.2 if blocks else 0.02)

    def depth(self) -> int:
        """A depth for one of the question's own noun phrases."""
        weights = (36, 33, 17, 9, 4, 1) if self.blocks else (50, 36, 10, 3, 0.7, 0.3)
        return self.rng.choices(range(len(weights)), weights)[0]

    def synonym(self, concept: Concept) -> str:
        """A word for a concept, most often its usual one."""
        word = concept.words[0] if self.chance(0.55) else self.pick(concept.words)
        return concept.words[0] if word in PRONOUNS else word

    def property(self) -> str:
        """A property to ask about."""
        if self.blocks:
            return self.pick(("color", "size", "shape", "material"))
        return self.weighted(**{name: row[0] for name, row in w.PROPERTIES.items()})

    def compared(self) -> tuple[str, str]:
        """A property to compare, and its noun."""
        name = self.property() if self.blocks else self.weighted(**w.COMPARED)
        return name, w.NAME_NOUN if name == "name" else w.PROPERTIES[name][1]

    def value(self, name: str = "") -> str:
        """An attribute: of that property, or of any."""
        if not name and self.blocks:
            return self.pick(self.pick(_BLOCK_ATTRIBUTES).split())
        if not name and self.chance(0.04):
            return self.pick(_TWO_FACED_ATTRIBUTES)
        if not name and self.chance(0.008):
            return self.made_up_word()
        if not name and self.chance(0.3):
            return self.synonym(self.pick(_concepts("attribute")))
        return self.synonym(self.pick(self.world.values_of(name or self.property())))

    def attribute(self, slot: Slot, name: str = "", negated: bool = False) -> Phrase:
        """An attribute, as a node."""
        return tied(self.value(name), slot.node("attribute", negated=negated))

    def name(self, sort: str = "") -> str:
        """A name. `sort` is "thing", "category", a category, or "" for any."""
        if not sort and self.blocks:
            return self.pick(w.THINGS if self.chance(0.45) else _BLOCKS)
        sort = sort or self.weighted(
            any=60, two_faced=4, person=17, animal=4, category=9, thing=3, compound=3, made_up=0.8
        )
        if sort == "made_up":
            return self.made_up_word()
        if sort == "thing":
            return self.pick(w.THINGS)
        if sort == "two_faced":
            return self.pick(_TWO_FACED)
        if sort == "category":
            return self.pick(_CATEGORIES)
        if sort == "compound":
            return f"{self.name('any').split()[-1]} {self.name('any').split()[-1]}"
        if sort == "person" and self.chance(0.65):
            return self.pick(_PEOPLE)
        concepts = _concepts("name") if sort == "any" else self.world.kinds_of("name", sort)
        return self.synonym(self.pick(concepts))

    def head(self, slot: Slot, sort: str = "", plural: bool | None = None) -> Noun:
        """A bare noun."""
        name = self.name(sort)
        node = slot.node("thing" if name in w.THINGS else "name")
        being = _being(name)
        plural = self.chance(0.07 if self.blocks else 0.2) if plural is None else plural
        words = tied(name, node)
        if name in ("furniture", "clothing") and self.chance(0.5):
            words = self.say("(pieces|items) of" if plural else "(piece|item|article) of") + words
        elif name in ("furniture", "clothing", "food") and self.chance(0.2):
            words += self.say("items" if plural else "item")
        elif name in self.world.uncounted and self.chance(0.95):
            plural = False
        elif name in self.world.always_plural:
            plural = True
        elif plural:
            words = tied(plural_of(name), node)
        return Noun(words, node, plural, being)

    def adjectives(self, node: Node) -> Phrase:
        """None, one or several, to stand before a noun."""
        if self.blocks and self.chance(0.9):
            words = [self.pick(row.split()) for row in _BLOCK_ATTRIBUTES if self.chance(0.45)]
        else:
            words = [self.value() for _ in range(self.rng.choices(range(4), (68, 25, 6, 1))[0])]
        phrase: Phrase = []
        for word in words:
            said = tied(word, Slot(node).node("attribute"))
            if phrase and self.chance(0.08):
                phrase += self.say("(and|,)")
            if self.chance(0.02):
                said = self.say(
                    "(very|really|mostly|partly) {x}",
                    "{x} (colored|shaped|coloured|toned|finished)",
                    x=said,
                )
            elif self.chance(0.012):
                said[0][1].negated = True  # type: ignore[union-attr]
                said = self.say("non {x}", x=said)
            phrase += said
        return phrase

    def bare(self, slot: Slot, depth: int, sort: str = "", plural: bool | None = None) -> Noun:
        """A noun phrase without its determiner."""
        noun = self.head(slot, sort, plural)
        words = self.adjectives(noun.node) + noun.words + self.clauses(noun, depth)
        if self.chance(0.07 if self.blocks and depth else 0.015):
            words = self.say("other") + words
        return noun._replace(words=words)

    def the(self, slot: Slot, depth: int, sort: str = "", plural: bool | None = None) -> Noun:
        """A definite noun phrase."""
        introduces = self._may_introduce and self.chance(0.6)
        self._may_introduce &= not introduces
        if not self.blocks and not introduces and not sort and not plural and self.chance(0.012):
            node = slot.node("name")
            node.definite = True
            words = self.say("(him|her)@x" if slot.parent else "(he|she)@x", x=node)
            return Noun(words, node, False, "person")
        noun = self.bare(slot, depth, sort, plural)
        noun.node.definite = True
        if introduces:
            article = "(some|)" if noun.plural else "(a|a|a|a|a|a|a|another)"
            opening = "(there IS|there IS|there IS|there IS|there IS|i see|look at|find)"
            self.preamble = self.say(
                f"{opening} {article} {{x}} ,", x=noun.words, plural=noun.plural
            )
            return noun._replace(
                words=self.say("THEM" if slot.parent else "IT", plural=noun.plural)
            )
        form = self.weighted(
            the=88,
            pointed=0.5 if self.blocks else 5,
            ranked=7 if self.blocks else 3,
            owned=2,
            only=1 + 12 * noun.plural * self.blocks,
            dropped=0.7,
        )
        template, slots = "the {x}", {}
        if form == "pointed":
            template = "(THIS|THAT) {x}"
        elif form == "dropped":
            template = "{x}"
        elif form == "only":
            template = "(the (two|two|three|four)|all the) {x}" if noun.plural else "the only {x}"
        elif form == "ranked":
            order = self.weighted(**w.ORDER_WEIGHTS)
            slots = {"y": self.say(w.ORDERS[order][0], x=Slot(noun.node).node("rank", order))}
            template = "the {y} {x}"
        elif form == "owned" and not self.blocks:
            link = Slot(noun.node).node("targets")
            owner = self.head(Slot(link), self.pick(("person", "person", "animal", "any")), False)
            owner.node.definite = True
            slots = {"y": self.adjectives(owner.node) + owner.words + tied("s", link)}
            template = "the {y} {x}"
        return noun._replace(words=self.say(template, x=noun.words, plural=noun.plural, **slots))

    def a(self, slot: Slot, depth: int, sort: str = "", plural: bool | None = None) -> Noun:
        """An indefinite noun phrase."""
        noun = self.bare(slot, depth, sort, plural)
        is_mass = any(word in self.world.uncounted for word, n in noun.words if n is noun.node)
        article = "(any|any|any|some|||)" if noun.plural or is_mass else "(a|a|a|a|a|a|a|any|)"
        if self.chance(0.03):
            article = "(a|another|any|at least one)"
        return noun._replace(words=self.say(article) + noun.words)

    @abc.abstractmethod
    def clauses(self, noun: Noun, depth: int) -> Phrase:
        """What follows a noun and narrows it."""


@functools.cache
def _concepts(kind: str) -> Sequence[Concept]:
    concepts = everyday().thesaurus.concepts
    return [c for c in concepts if c.kind == kind and c.words[0] not in ("he", "she")]


@functools.cache
def _being(name: str) -> str:
    thesaurus = everyday().thesaurus
    above = {thesaurus.concepts[place].words[0] for place in thesaurus.implied("name", name)}
    return next((being for being in ("person", "animal") if being in above), "")


def plural_of(name: str) -> str:
    """The plural of a name."""
    if name in _PLURALS or name in _PLURALS.values() or re.search("(men|ves|eet|eese|ice)$", name):
        return _PLURALS.get(name, name)
    return re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|x|ch|sh)$", r"\1e", name)) + "s"
