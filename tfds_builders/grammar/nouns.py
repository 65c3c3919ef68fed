"""Noun phrases. Their clauses, which hold further noun phrases, come from `phrases.py`."""

from __future__ import annotations

import abc
import functools
import random
import re
from collections.abc import Sequence
from typing import NamedTuple

from . import wordings as w
from .drafts import Draft, Node, Phrase, Slot, tied
from .everyday import PRONOUNS, everyday

_CATEGORIES = (
    *("furniture", "animal", "vehicle", "device", "food", "clothing", "appliance", "fruit"),
    *("vegetable", "drink", "toy", "container", "utensil", "meat", "dessert", "bird", "bag"),
    *("sign", "fast food", "baked good", "tool", "building", "aircraft", "instrument", "tree"),
    *("sport", "cooking utensil"),
)
# Names that questions also use as other parts of speech.
_TWO_FACED = (
    *("picture", "photo", "can", "trash can", "lamp shade", "light", "orange", "glass", "top"),
    *("stand", "watch", "sign", "drink", "picture", "number", "place", "cover", "sink"),
)
_TWO_FACED_ATTRIBUTES = ("on", "on", "off", "open", "light", "orange", "glass", "inside", "still")
_PEOPLE = ("man", "woman", "person", "boy", "girl", "child", "player", "lady", "guy")
_PLURALS = {"man": "men", "woman": "women", "person": "people", "child": "children"}
_PLURALS |= {"knife": "knives", "leaf": "leaves", "scarf": "scarves", "shelf": "shelves"}
_PLURALS |= {"wife": "wives", "foot": "feet", "tooth": "teeth", "sheep": "sheep"}
_NAMES_OF_SORT = {"thing": w.THINGS, "two_faced": _TWO_FACED, "category": _CATEGORIES}
_PROPERTY_WEIGHTS = {name: row.weight for name, row in w.PROPERTIES.items()}
# A table of toy blocks has few words, and tells its objects apart by long descriptions.
_BLOCKS = ("cube", "block", "sphere", "ball", "cylinder", "cylinder", "cone", "box", "pyramid")
_BLOCK_ATTRIBUTES = (
    "large big small tiny little",
    "gray red blue green brown purple cyan yellow gold silver orange",
    "metal metallic shiny rubber matte glossy wooden plastic reflective dull round",
)


class Noun(NamedTuple):
    """A noun phrase.

    Attributes:
        node: That of its head.
        being: "person", "animal" or "".
        is_mass: Whether it is not counted, as "rice" is not.
    """

    words: Phrase
    node: Node
    plural: bool = False
    being: str = ""
    is_mass: bool = False


class Nouns(Draft, abc.ABC):
    """Draws the noun phrases of one question. `depth` is how many clauses may still nest.

    Attributes:
        blocks: Whether the question is about a table of toy blocks, and not an everyday scene.
        preamble: A sentence that must stand before the question, since a pronoun refers to it.
    """

    def __init__(self, rng: random.Random, blocks: bool) -> None:
        super().__init__(rng)
        self.blocks = blocks
        self.everyday = everyday()
        self.preamble: Phrase = []
        self._may_introduce = self.flourish(0.2 if blocks else 0.02)

    def depth(self, deeper: float = 0.0, most: int = 5) -> int:
        """A depth for one of the question's own phrases: one more with the chance `deeper`."""
        weights = (36, 33, 17, 9, 4, 1) if self.blocks else (50, 36, 10, 3, 0.7, 0.3)
        return min(self.index(weights), most) + self.chance(deeper)

    def shallow(self, probability: float) -> int:
        """A depth of 1 with that probability, and otherwise 0."""
        return int(self.chance(probability))

    def property(self) -> str:
        """A property to ask about."""
        if self.blocks:
            return self.pick(("color", "size", "shape", "material"))
        return self.weighted(**_PROPERTY_WEIGHTS)

    def compared(self) -> str:
        """A property to compare."""
        return self.property() if self.blocks else self.weighted(**w.COMPARED)

    def attribute(self, slot: Slot, name: str = "", negated: bool = False) -> Phrase:
        """An attribute: of the property `name`, or of any."""
        return tied(self._value(name), slot.node("attribute", negated=negated))

    def name(self, node: Node, sort: str) -> str:
        """The name of a noun phrase's head. `sort` is "thing", "category", a category, or ""."""
        name = self._name(sort)
        node.operation = "thing" if name in w.THINGS else "name"
        return name

    def number(self, name: str) -> str:
        """A name's own number: "mass" for "rice", "plural" for "jeans", or "singular"."""
        if name in self.everyday.uncounted and not self.flourish(0.05):
            return "mass"
        return "plural" if name in self.everyday.always_plural else "singular"

    def head(
        self, slot: Slot, sort: str = "", plural: bool | None = None, definite: bool = False
    ) -> Noun:
        """A noun alone."""
        node = Node("name", *slot, definite=definite)
        name = self.name(node, sort)
        plural = self.flourish(0.07 if self.blocks else 0.2) if plural is None else plural
        words, being = tied(name, node), _being(name)
        if name in ("furniture", "clothing") and not self.flourish(0.5):
            piece = self.say("(pieces|items) of" if plural else "(piece|item|article) of")
            return Noun(piece + words, node, plural)
        if name in ("furniture", "clothing", "food") and self.chance(0.2):
            return Noun(words + self.say("items" if plural else "item"), node, plural)
        if (number := self.number(name)) != "singular":
            return Noun(words, node, number == "plural", being, number == "mass")
        return Noun(tied(plural_of(name), node) if plural else words, node, plural, being)

    def adjectives(self, node: Node) -> Phrase:
        """None, one or several, to stand before a noun."""
        if self.blocks and self.chance(0.9):
            words = [self.pick(row.split()) for row in _BLOCK_ATTRIBUTES if self.chance(0.45)]
        else:
            words = [self._value("") for _ in range(self.index((68, 25, 6, 1)))]
        phrase: Phrase = []
        for word in words:
            if phrase and self.chance(0.08):
                phrase += self.say("(and|,)")
            phrase += self._adjective(word, Slot(node).node("attribute"))
        return phrase

    def described(self, noun: Noun, depth: int) -> Noun:
        """A noun with what stands before and after it, but for its determiner."""
        words = self.adjectives(noun.node) + noun.words + self.clauses(noun, depth)
        if self.chance(0.07 if self.blocks and depth else 0.015):
            words = self.say("other") + words
        return noun._replace(words=words)

    def bare(self, slot: Slot, depth: int, sort: str = "", plural: bool | None = None) -> Noun:
        """A noun phrase without its determiner."""
        return self.described(self.head(slot, sort, plural), depth)

    def the(self, slot: Slot, depth: int, sort: str = "", plural: bool | None = None) -> Noun:
        """A definite noun phrase."""
        introduces = self._may_introduce and self.chance(0.6)
        self._may_introduce &= not introduces
        if not (self.blocks or introduces or sort or plural) and self.flourish(0.012):
            node = Node("name", *slot, definite=True)
            words = self.say("(him|her)@x" if slot.parent else "(he|she)@x", x=node)
            return Noun(words, node, False, "person")
        noun = self.described(self.head(slot, sort, plural, definite=True), depth)
        words = self._introduced(noun) if introduces else self._determiner(noun) + noun.words
        return noun._replace(words=words)

    def a(self, slot: Slot, depth: int, sort: str = "", plural: bool | None = None) -> Noun:
        """An indefinite noun phrase."""
        noun = self.bare(slot, depth, sort, plural)
        article = "(a|a|a|a|a|a|a|any|)"
        if self.flourish(0.03):
            article = "(a|another|any|at least one)"
        elif noun.plural or noun.is_mass:
            article = "(any|any|any|some|||)"
        return noun._replace(words=self.say(article) + noun.words)

    @abc.abstractmethod
    def clauses(self, noun: Noun, depth: int) -> Phrase:
        """What follows a noun and narrows it."""

    def _word(self, concepts: Sequence[int]) -> str:
        """A word for one of some concepts, most often its usual one."""
        concept = self.everyday.thesaurus.concepts[self.pick(concepts)]
        word = concept.words[0] if self.chance(0.55) else self.pick(concept.words)
        return concept.words[0] if word in PRONOUNS else word

    def _value(self, name: str) -> str:
        if not name and self.blocks:
            return self.pick(self.pick(_BLOCK_ATTRIBUTES).split())
        if not name and self.chance(0.04):
            return self.pick(_TWO_FACED_ATTRIBUTES)
        if not name and self.chance(0.008):
            return self.made_up_word()
        if not name and self.chance(0.3):
            return self._word(self.everyday.of_kind("attribute"))
        return self._word(self.everyday.values_of(name or self.property()))

    def _name(self, sort: str) -> str:
        if not sort and self.blocks:
            return self.pick(w.THINGS if self.chance(0.45) else _BLOCKS)
        sort = sort or self.weighted(
            any=60, two_faced=4, person=17, animal=4, category=9, thing=3, compound=3, made_up=0.8
        )
        if sort in _NAMES_OF_SORT:
            return self.pick(_NAMES_OF_SORT[sort])
        if sort == "made_up":
            return self.made_up_word()
        if sort == "compound":
            return " ".join(self._name("any").split()[-1] for _ in range(2))
        if sort == "person" and self.chance(0.65):
            return self.pick(_PEOPLE)
        return self._word(_names(sort))

    def _adjective(self, word: str, node: Node) -> Phrase:
        """Such as "red", "mostly red" or "non red"."""
        if self.chance(0.02):
            suffixed = "{x} (colored|shaped|coloured|toned|finished)"
            return self.say("(very|really|mostly|partly) {x}", suffixed, x=tied(word, node))
        node.negated = self.chance(0.012)
        return tied("non" * node.negated, None) + tied(word, node)

    def _introduced(self, noun: Noun) -> Phrase:
        """Moves a noun phrase to the preamble, and gives the pronoun for it."""
        article = "(some|)" if noun.plural else "(a|a|a|a|a|a|a|another)"
        opening = "(there IS|there IS|there IS|there IS|there IS|i see|look at|find)"
        self.preamble = self.say(f"{opening} {article} {{x}} ,", x=noun.words, plural=noun.plural)
        return self.say("THEM" if noun.node.parent else "IT", plural=noun.plural)

    def _determiner(self, noun: Noun) -> Phrase:
        """Such as "the", "those", "the largest" or "the man's"."""
        form = self.weighted(
            the=90 if self.blocks else 88,
            pointed=0.5 if self.blocks else 5,
            ranked=7 if self.blocks else 3,
            owned=0 if self.blocks else 2,
            only=13 if self.blocks and noun.plural else 1,
            dropped=0.7,
        )
        if form == "ranked":
            order = self.weighted(**w.ORDER_WEIGHTS)
            return self.say(f"the {w.ORDERS[order][0]}", x=Slot(noun.node).node("rank", order))
        if form == "owned":
            link = Slot(noun.node).node("targets")
            sort = self.pick(("person", "person", "animal", "any"))
            owner = self.head(Slot(link), sort, plural=False, definite=True)
            return self.say("the {a} {b} s@x", a=self.adjectives(owner.node), b=owner.words, x=link)
        only = "(the (two|two|three|four)|all the)" if noun.plural else "the only"
        template = {"the": "the", "pointed": "(THIS|THAT)", "only": only, "dropped": ""}[form]
        return self.say(template, plural=noun.plural)


@functools.cache
def _names(category: str) -> Sequence[int]:
    """The concepts in a category, or in "any"."""
    world = everyday()
    if category != "any":
        return world.narrower(world.thesaurus.senses["name", category][0])
    return [c for c in world.of_kind("name") if world.labels_of(c)[0] not in ("he", "she")]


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
