"""Phrases that place an object: by another one, in the picture, or in an order."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from . import wordings as w
from .drafts import Node, Phrase, Slot, tied
from .everyday import Verb, everyday
from .nouns import Nouns

_FUNCTION_WORDS = ("the", "of", "to")  # They tell no two relations apart.
_ENDS = ("leftmost", "rightmost", "frontmost", "backmost")  # In the order of `w.DIRECTIONS`.
_AFTER_ANY_VERB = tuple(w.PREPOSITIONS)[2:12]


class Relations(Nouns):
    """Draws relations. `being` is their subject's, as in `Noun`."""

    def relation(self, slot: Slot, depth: int, being: str = "", negated: bool = False) -> Phrase:
        """A predicate that may follow a noun at once: "on the table", "made of wood"."""
        may_rank = not negated and slot.parent is not None
        form = self.weighted(
            link=76,
            placed=7 if self.blocks else 10,
            made=0.7 if self.blocks else 7,
            comparative=2,
            between=1.5,
            nearest=2 * may_rank,
            endmost=(3 if self.blocks else 1) * may_rank,
        )
        depth = max(depth - 1, 0)
        if form == "placed":
            return self.position(slot, negated)
        if form == "made":
            return self.made_of(slot, negated)
        if form == "endmost":
            return self._endmost(slot)
        if form == "nearest":
            return self._nearest(slot, depth)
        if form == "between":
            return self._between(slot.node("between", negated=negated), depth)
        node = slot.node("sources", negated=negated)
        link = self.say(w.COMPARATIVES, x=node) if form == "comparative" else self.link(node, being)
        return link + self.landmark(node, depth, 0.45 if being else 0.12)

    def landmark(self, node: Node, depth: int, indefinite: float = 0.15) -> Phrase:
        """The noun phrase that a relation leads to. `indefinite` is its chance to be so."""
        if not self.blocks and self.flourish(0.02 * indefinite):
            either = Slot(node).node("either")
            a, b = (self.head(Slot(either, "alternative"), plural=True).words for _ in range(2))
            return self.say("{a} or@x {b}", a=a, b=b, x=either)
        if self.flourish(0.008):
            either = Slot(node).node("either")
            a, b = (self.a(Slot(either, "alternative"), 0).words for _ in range(2))
            return self.say("either {a} or@x {b}", a=a, b=b, x=either)
        draw = self.a if self.flourish(0.03 if self.blocks else indefinite) else self.the
        return draw(Slot(node), depth).words

    def link(self, node: Node, being: str) -> Phrase:
        """A relation that follows "is": a preposition, or a participle."""
        if not self.chance(0.02 if self.blocks else 0.55 if being else 0.17):
            hedge = self.say(w.HEDGES) if self.chance(0.04) else []
            return hedge + self.preposition(node)
        if self.chance(0.03 if being else 0.2):
            return self.verb(node, "person", "passive")
        return self.verb(node, being, "participle")

    def stranded(self, node: Node, being: str) -> Phrase:
        """A relation whose object stood earlier."""
        link = self.link(node, being)
        return link + self.say("of") if link[-1][0] == "behind" and self.flourish(0.4) else link

    def preposition(self, node: Node) -> Phrase:
        """The words of a relation that is no verb."""
        if self.blocks and self.chance(0.88):
            return self.say(*w.DIRECTIONS, x=node)
        return self.say(self.weighted(**w.PREPOSITIONS), x=node)

    def verb(self, node: Node, being: str, form: str) -> Phrase:
        """A verb with its preposition, in the form that a field of `Verb` names."""
        verbs = _verbs(being, form)
        verb = self.pick(verbs[:3] if being == "person" and self.chance(0.4) else verbs)
        if form == "passive":
            return self.say("(being|||)") + tied(f"{verb.passive} by", node)
        words = f"{getattr(verb, form)} {self.pick(verb.prepositions)}".split()
        if words[1:] and self.chance(0.1):
            return tied(words[0], node) + self.say(*_AFTER_ANY_VERB, x=node)
        return [(word, None if word in _FUNCTION_WORDS else node) for word in words]

    def position(self, slot: Slot, negated: bool = False) -> Phrase:
        """A part of the picture."""
        node = slot.node("attribute", negated=negated)
        if negated or not self.chance(0.05):
            return self.say(*w.POSITIONS, x=node)
        corner = f"(in|at) the (top|bottom|upper|lower)@x (left|right)@y (corner|) {w.OF_PICTURE}"
        return self.say(corner, x=node, y=slot.node("attribute"))

    def made_of(self, slot: Slot, negated: bool = False) -> Phrase:
        """Such as "made of wood"."""
        value = self.attribute(slot, "material", negated)
        return self.say("made (of|of|of|from|out of) {x}", x=value)

    def _endmost(self, slot: Slot) -> Phrase:
        """Such as "on the far left" or "closest to the camera"."""
        order = self.pick(_ENDS)
        lead = "((farthest|furthest) (to the|to the|on the|in the|)|(on|to|at|in) the (far|very))"
        template = f"({lead}|{lead}|(closest|nearest) to the|most (to the|)) {w.ORDERS[order][1]}"
        if self.chance(0.2):
            template = f"{w.DIRECTIONS[_ENDS.index(order)]} {w.OTHERS}"
        elif order in ("frontmost", "backmost") and self.chance(0.3):
            way = "(closest|nearest)@x to" if order == "frontmost" else w.FARTHEST_FROM
            template = f"{way} (the camera|the viewer|you|us|me)"
        return self.say(template, x=slot.node("rank", order))

    def _nearest(self, slot: Slot, depth: int) -> Phrase:
        """Such as "closest to the door"."""
        node = slot.node("rank", self.pick(("nearest", "nearest", "farthest")))
        is_near = node.argument == "nearest"
        way = "(closest@x to|nearest@x to|nearest@x)" if is_near else w.FARTHEST_FROM
        return self.say(way, x=node) + self.the(Slot(node), depth).words

    def _between(self, node: Node, depth: int) -> Phrase:
        if self.chance(0.4):
            ends = self.the(Slot(node), 0, plural=True).words
            return self.say("(in|) between@x {a}", x=node, a=ends)
        either = Slot(node).node("either")
        a, b = (self.the(Slot(either, "alternative"), d).words for d in (0, depth))
        return self.say("(in||) between@x {a} and@y {b}", x=node, y=either, a=a, b=b)


@functools.cache
def _verbs(being: str, form: str) -> Sequence[Verb]:
    subjects = {"person": ("person", "animal", "any"), "animal": ("animal", "any"), "": ("any",)}
    return [v for v in everyday().verbs if v.subject in subjects[being] and getattr(v, form)]
