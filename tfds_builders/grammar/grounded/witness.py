"""A speaker who looks at a scene, and takes every name, attribute and relation from it."""

from __future__ import annotations

import functools
import random
from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from alignnet_io.scenes import Attribute, programs

from .. import wordings as w
from ..drafts import Node, Phrase, Slot, tied
from ..everyday import everyday
from ..nouns import Noun
from ..programs import RELATIONS
from .facts import Facts, Link, Unsuitable
from .plain import Brief, PlainSpeaker
from .world import CONVERSES, LEFT_OF, RIGHT_OF

_T = TypeVar("_T")
_OTHER_HALF = {"left": "right", "right": "left", "top": "bottom", "bottom": "top"}
_MOST_MODIFIERS = 2


class Witness(PlainSpeaker):
    """Each node describes one object, its referent. Each phrase with "the" fits that one alone.

    To get "no", it makes words false, drawing them as the scenes themselves are drawn, so that
    the words give little away. Any method raises `Unsuitable` if the scene lacks what it needs.

    Attributes:
        subject: The referent of the first root.
        topic: The attribute type, or "name", that the question asks for or compares.
    """

    def __init__(
        self, facts: Facts, brief: Brief, rng: random.Random, unspoken: Collection[str] = ()
    ) -> None:
        """`unspoken` lists categories that are never called by their own name."""
        super().__init__(brief, rng)
        self._facts, self._unspoken = facts, unspoken
        self.subject = self.pick(range(len(facts.names)))
        self._partner = self.pick([i for i in range(len(facts.names)) if i != self.subject])
        self.topic = brief.kind.about
        self._referents: dict[Node, int] = {}
        self._links: dict[Node, Link] = {}
        self._mentioned = {self.subject}
        self._spent = {(self.subject, self.topic)}  # (object, type): said, or not to be said.
        self._options: list[str] = []
        if self.topic == "relation":
            self._pair_by_relation()
        elif self.topic == "common":
            self._pair_by_attribute()
        self.forms -= self._unfit_ways_to_ask()

    def pick(self, options: Sequence[_T]) -> _T:
        if not options:
            raise Unsuitable
        return super().pick(options)

    def property(self) -> str:
        spoken = self._facts.world.asked_as
        types = [a.type for a in self._facts.attributes[self.subject] if a.type]
        self.topic = self.pick(types + ["name"] * ("name" in spoken))
        self._spent.add((self.subject, self.topic))
        return spoken.get(self.topic, self.topic)

    def compared(self) -> str:
        value, self.topic = self.pick([a for a in self._facts.attributes[self.subject] if a.type])
        others = self._facts.executor.everything - {self.subject}
        values = {place: self._facts.executor.values(place, self.topic) for place in sorted(others)}
        agreeing = self.pick([place for place, own in values.items() if value in own])
        differing = self.pick([place for place, own in values.items() if own - {value}])
        # Both must exist, or the type would tell the answer.
        self._pair_with(self.pick((agreeing, differing)), [self.topic])
        return self.topic

    def name(self, node: Node, sort: str) -> str:
        place = self._referent(node)
        word, category = self._facts.names[place].word, self._category(place)
        if node.role == "option":
            self._options = self._options or [word, self._facts.other_name(place, self.rng).word]
            node.label = self._next_option()
        elif (place, "name") not in self._spent and self._says(node, "name"):
            node.label = self._facts.other_name(place, self.rng).word if self._errs(node) else word
        elif category and (sort == "category" or category == "person" or self.chance(0.7)):
            node.label = category
        else:
            node.operation = "thing"
        return node.label or self.pick(("thing", "object"))

    def number(self, name: str) -> str:
        known = self._facts.world.name.get(name)
        return known.number if known else super().number(name)

    def attribute(self, slot: Slot, name: str = "", negated: bool = False) -> Phrase:
        node = slot.node("attribute", negated=negated)
        place = self._referent(node)
        if node.role != "option":
            attribute = self.pick([a for a in self._unsaid(place) if name in ("", a.type)])
            return self._said(node, attribute, may_vary=not name)
        if not self._options:
            [true] = (a for a in self._facts.attributes[place] if a.type == self.topic)
            self._options = [true.name, self._facts.other_value(place, true, self.rng)]
        return tied(self._next_option(), node)

    def position(self, slot: Slot, negated: bool = False) -> Phrase:
        node = slot.node("attribute", negated=negated)
        half, kind = self.pick(self._facts.halves[self._referent(node)])
        return self._in_half(node, Attribute(_OTHER_HALF[half] if self._errs(node) else half, kind))

    def link(self, node: Node, being: str) -> Phrase:
        if node.role == "option":
            return tied(self._next_option(), node)
        link = self._link(node)
        node.label = link.relation
        if link.is_source == (node.operation == "sources"):
            return tied(self._varied(link.relation), node)
        node.operation = "sources" if link.is_source else "targets"
        return tied(_passives()[link.relation], node)

    def described(self, noun: Noun, depth: int) -> Noun:
        node, place = noun.node, self._referent(noun.node)
        after = self.clauses(noun, depth)
        # A phrase that a place may follow does without "reduced" clauses, and says none itself.
        may_locate = not after and "reduced" in self.forms
        needed = self._telling(node, may_locate) if node.definite else []
        before: Phrase = []
        for attribute in self._unsaid(place):
            if attribute in needed or self._says(node, attribute.type):
                before += self._said(Slot(node).node("attribute"), attribute, may_vary=True)
        for half in self._facts.halves[place]:
            if half in needed:
                after += self._in_half(Slot(node).node("attribute"), half)
        return noun._replace(words=before + noun.words + after)

    def _unfit_ways_to_ask(self) -> set[str]:
        """Of "what", "who", "what kind of toy" and "which toy", those that the subject is not."""
        if self._facts.names[self.subject].category == "person" and "who" in self.forms:
            return {"what", "kind", "which"}
        return {"who"} if self._category(self.subject) else {"who", "kind", "which"}

    def _telling(self, node: Node, may_locate: bool) -> list[Attribute]:
        """The attributes that rule out whatever else fits a node's name and clause."""
        facts, place = self._facts, self._referent(node)
        rivals = facts.executor.everything
        for relation, link in self._links.items():
            if relation.parent is node:
                rivals &= facts.follow(link)
        rivals = facts.executor.filter(rivals, node.label) if node.label else rivals
        attributes = self._unsaid(place)
        self.rng.shuffle(attributes)
        if may_locate and facts.halves[place]:
            first = self.chance(0.15)
            attributes.insert(0 if first else len(attributes), self.pick(facts.halves[place]))
        needed = []
        for attribute in attributes:
            narrowed = facts.executor.filter(rivals, attribute.name)
            if len(narrowed) < len(rivals):
                needed.append(attribute)
                rivals = narrowed
        if len(rivals) > 1 or len(needed) > _MOST_MODIFIERS:
            raise Unsuitable
        return needed

    def _referent(self, node: Node) -> int:
        if node not in self._referents:
            self._referents[node] = self._new_referent(node)
        return self._referents[node]

    def _new_referent(self, node: Node) -> int:
        if node.role in ("test", "option"):
            return self.subject
        if node.parent is None or node.role == "alternative":
            is_taken = any(other.role in ("first", "alternative") for other in self._referents)
            return self._partner if is_taken else self.subject
        if node.parent.operation in RELATIONS:
            return self._link(node.parent).other
        return self._referent(node.parent)

    def _link(self, node: Node) -> Link:
        """The relation that a node stands for. It leads to an object not yet mentioned."""
        if node not in self._links:
            place = self._referent(node)
            link = self._true_link(node, place)
            if self.brief.kind.answers and not _is_presupposed(node):
                # A false one must exist either way, or the relation would tell the answer.
                false = self.pick(self._to_new_objects(self._facts.other_links(place, link)))
                link = false if self._errs(node) else link
            self._links[node] = link
            self._mentioned.add(link.other)
        return self._links[node]

    def _true_link(self, node: Node, place: int) -> Link:
        is_forward = node.operation == "sources"
        if not is_forward and any(above.operation == "targets" for above in _ancestors(node)):
            raise Unsuitable  # "The table that the box that the cat is in is on" is too hard.
        links = self._to_new_objects(self._facts.links[place])
        usable = [link for link in links if link.is_source == is_forward]
        # "The cat left of the dog" is more natural than "the cat that the dog is right of".
        if not is_forward and self.chance(0.5):
            usable = [link for link in usable if link.relation not in CONVERSES]
        if (is_forward or not _is_presupposed(node)) and self.chance(0.6):
            usable += [x for x in links if x.is_source != is_forward and x.relation in _passives()]
        # Left and right, being so many, are taken less often.
        others = [link for link in usable if link.relation not in (LEFT_OF, RIGHT_OF)]
        return self.pick(others if self.chance(0.8 if others else 0.4) else usable)

    def _pair_by_relation(self) -> None:
        """Finds a second object, and offers the true relation to it or the opposite."""
        link = self._true_link(Node("sources"), self.subject)
        opposite = self.pick(self._facts.opposites(self.subject, link))
        self._options = [link.relation, opposite.relation]
        self._pair_with(link.other, [])

    def _pair_by_attribute(self) -> None:
        """Finds a second object that has another name, and an attribute in common."""
        facts = self._facts
        own = facts.attributes[self.subject]
        sharing = facts.executor.filter(facts.executor.everything, self.pick(own).name)
        partner = self.pick(
            [i for i in sorted(sharing) if facts.names[i] != facts.names[self.subject]]
        )
        self._pair_with(
            partner, {a.type for a in own} & {a.type for a in facts.attributes[partner]}
        )

    def _pair_with(self, partner: int, hidden: Collection[str]) -> None:
        self._partner = partner
        self._mentioned.add(partner)
        self._spent |= {(place, kind) for place in (self.subject, partner) for kind in hidden}

    def _next_option(self) -> str:
        return self._options.pop(self.pick(range(len(self._options))))

    def _says(self, node: Node, part: str) -> bool:
        """Whether a phrase gives its referent's name, or an attribute of one type, unasked."""
        die = self.rng.random() if _is_presupposed(node) else self.brief.dice[part]
        return die < (self.brief.kind.naming if part == "name" else self.brief.kind.detail)

    def _errs(self, node: Node) -> bool:
        return self.chance(self.brief.error) and not _is_presupposed(node)

    def _said(self, node: Node, attribute: Attribute, may_vary: bool) -> Phrase:
        """An attribute of a node's referent; or another value, to err or after "not"."""
        place = self._referent(node)
        self._spent.add((place, attribute.type))
        node.label = attribute.name
        if node.negated != self._errs(node):
            node.label = self._facts.other_value(place, attribute, self.rng)
        return tied(self._varied(node.label) if may_vary else node.label, node)

    def _in_half(self, node: Node, half: Attribute) -> Phrase:
        is_side = half.type == programs.POSITION_TYPES[0]
        words = self.say(w.POSITIONS[0 if is_side else 2], x=node)
        return [(half.name if owner else word, owner) for word, owner in words]

    def _varied(self, label: str) -> str:
        return self._facts.world.synonyms.get(label, label) if self.chance(0.5) else label

    def _unsaid(self, place: int) -> list[Attribute]:
        return [a for a in self._facts.attributes[place] if (place, a.type) not in self._spent]

    def _to_new_objects(self, links: list[Link]) -> list[Link]:
        """The links whose other end is not mentioned yet. The last must need no further one."""
        is_last = len(self._links) + 1 >= sum(self.brief.depths)
        barred = self._mentioned | self._facts.look_alikes if is_last else self._mentioned
        return [link for link in links if link.other not in barred]

    def _category(self, place: int) -> str:
        """The category that an object may be called by, or ""."""
        word, category, *_ = self._facts.names[place]
        return "" if category == word or category in self._unspoken else category


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent is not None:
        node = node.parent
        yield node


def _is_presupposed(node: Node) -> bool:
    """Whether a node is part of a phrase with "the"."""
    return node.definite or any(above.definite for above in _ancestors(node))


@functools.cache
def _passives() -> dict[str, str]:
    """How a relation reads from its target: "worn by" for "wearing"."""
    verbs = (verb for verb in everyday().verbs if verb.passive and "" in verb.prepositions)
    return {verb.participle: f"{verb.passive} by" for verb in verbs}
