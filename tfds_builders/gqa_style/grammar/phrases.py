"""Predicates and clauses. They hold noun phrases, which hold them in turn, to any depth."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from . import wordings as w
from .drafts import Node, Phrase, Slot, tied
from .everyday import Verb, everyday
from .nouns import Noun, Nouns

_FUNCTION_WORDS = ("the", "of", "to")  # They tell no two relations apart.


class Speaker(Nouns):
    """Draws any phrase of one question."""

    def landmark(self, node: Node, depth: int, indefinite: float = 0.15) -> Phrase:
        """The noun phrase that a relation leads to."""
        if not self.blocks and self.chance(0.02 * indefinite):
            either = Slot(node).node("either")
            a, b = (self.head(Slot(either, "alternative"), plural=True).words for _ in range(2))
            return self.say("{a} or@x {b}", a=a, b=b, x=either)
        if self.chance(0.008):
            either = Slot(node).node("either")
            a, b = (self.a(Slot(either, "alternative"), 0).words for _ in range(2))
            return self.say("either {a} or@x {b}", a=a, b=b, x=either)
        draw = self.a if self.chance(0.03 if self.blocks else indefinite) else self.the
        return draw(Slot(node), depth).words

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
            return tied(words[0], node) + self.say(self.pick(list(w.PREPOSITIONS)[2:12]), x=node)
        return [(word, None if word in _FUNCTION_WORDS else node) for word in words]

    def link(self, node: Node, being: str) -> Phrase:
        """A relation that follows "is": a preposition, or a participle."""
        if self.chance(0.02 if self.blocks else 0.55 if being else 0.17):
            is_passive = self.chance(0.03 if being else 0.2)
            return self.verb(
                node, *(("person", "passive") if is_passive else (being, "participle"))
            )
        hedge = self.say(w.HEDGES) if self.chance(0.04) else []
        return hedge + self.preposition(node)

    def relation(self, slot: Slot, depth: int, being: str = "", negated: bool = False) -> Phrase:
        """A predicate that may follow a noun at once: "on the table", "made of wood"."""
        form = self.weighted(
            link=76,
            position=7 if self.blocks else 10,
            material=0.7 if self.blocks else 7,
            comparative=2,
            between=1.5,
            nearest=0 if negated or slot.parent is None else 2,
            farthest=0 if negated or slot.parent is None else 3 if self.blocks else 1,
        )
        if form == "position":
            return self.position(slot, negated)
        if form == "material":
            value = self.attribute(slot, "material", negated)
            return self.say("made (of|of|of|from|out of) {x}", x=value)
        if form == "farthest":
            order = self.pick([order for order, row in w.ORDERS.items() if row[1]])
            lead = (
                "((farthest|furthest) (to the|to the|on the|in the|)|(on|to|at|in) the (far|very))"
            )
            words = f"({lead}|{lead}|(closest|nearest) to the|most (to the|)) {w.ORDERS[order][1]}"
            if self.chance(0.2):
                way = ("leftmost", "rightmost", "frontmost", "backmost").index(order)
                words = f"{w.DIRECTIONS[way]} {w.OTHERS}"
            elif order in ("frontmost", "backmost") and self.chance(0.3):
                near = (
                    "(closest|nearest)@x to"
                    if order == "frontmost"
                    else "(farthest|furthest)@x (away|) from"
                )
                words = f"{near} (the camera|the viewer|you|us|me)"
            return self.say(words, x=slot.node("rank", order))
        if form == "nearest":
            order = self.pick(("nearest", "nearest", "farthest"))
            node = slot.node("rank", order)
            words = "(closest@x to|nearest@x to|nearest@x)"
            words = words if order == "nearest" else "(farthest|furthest)@x (away|) from"
            return self.say(words, x=node) + self.the(Slot(node), depth - 1 if depth else 0).words
        node = slot.node("between" if form == "between" else "sources", negated=negated)
        depth = max(depth - 1, 0)
        if form == "between":
            if self.chance(0.4):
                ends = self.the(Slot(node), 0, plural=True).words
                return self.say("(in|) between@x {a}", x=node, a=ends)
            either = Slot(node).node("either")
            a, b = (self.the(Slot(either, "alternative"), d).words for d in (0, depth))
            return self.say("(in||) between@x {a} and@y {b}", x=node, y=either, a=a, b=b)
        link = self.say(w.COMPARATIVES, x=node) if form == "comparative" else self.link(node, being)
        return link + self.landmark(node, depth, 0.45 if being else 0.12)

    def position(self, slot: Slot, negated: bool = False) -> Phrase:
        """A part of the picture."""
        node = slot.node("attribute", negated=negated)
        if self.chance(0.05):
            words = (
                f"(in|at) the (top|bottom|upper|lower)@x (left|right)@y (corner|) {w.OF_PICTURE}"
            )
            return (
                self.say(words, x=node, y=slot.node("attribute"))
                if not negated
                else (self.say(*w.POSITIONS, x=node))
            )
        return self.say(*w.POSITIONS, x=node)

    def likeness(self, slot: Slot, depth: int, verb: str, negated: bool = False) -> Phrase:
        """Such as "the same color as the cup". `verb` is the one before it: "be", "have" or ""."""
        name, noun = self.compared()
        is_same = self.chance(0.87)
        node = slot.node("same" if is_same else "different", name, negated)
        lead = {"be": "(|||of)", "have": "", "": "(of|of|with|made of|)"}[verb]
        if name == "material" and verb != "have" and self.chance(0.5):
            lead = "made (of|of|of|from|out of)"
        lead = lead if name == "material" else lead.replace("made of|", "")
        words = (
            "(the|the|the|the|the|the|) same@x {t} as"
            if is_same
            else "a different@x {t} (than|from|to)"
        )
        if self.chance(0.04 if is_same else 0.3) and verb:  # It is compared with all the others.
            others = (
                "as (another|any other|some other) (object|thing|item)"
                if is_same
                else f"(than|from) {w.OTHERS}"
            )
            words = "the same@x {t}" if is_same else "a (different|unique)@x {t}"
            return self.say(f"{lead} {words} ({others}|)", x=node, t=noun)
        other = self.the(Slot(node), max(depth - 1, 0)).words
        return self.say(f"{lead} {words} {{y}}", x=node, t=noun, y=other)

    def qualities(self, slot: Slot, negated: bool = False) -> Phrase:
        """Attributes that follow "is": "red", "both red and round", "red or blue"."""
        form = (
            "one"
            if negated
            else self.weighted(one=72, both=23, either=3 * bool(slot.parent), but=2, neither=1.5)
        )
        if form == "one":
            value = self.attribute(slot, negated=negated)
            return value + self.say("(in (color|shape|size)|colored|shaped)") * self.chance(0.025)
        if form == "either":
            either = slot.node("either")
            a, b = (self.attribute(Slot(either, "alternative")) for _ in range(2))
            return self.say("(either|) {a} or@x {b}", a=a, b=b, x=either)
        if form == "neither":
            a, b = (self.attribute(slot, negated=True) for _ in range(2))
            return self.say("neither {a} nor {b}", "not {a} (and not|or|nor) {b}", a=a, b=b)
        a, b = self.attribute(slot), self.attribute(slot, negated=form == "but")
        if form == "both" and self.chance(0.06):
            return self.say("{a} (,|) {b} (,|) and {c}", a=a, b=b, c=self.attribute(slot))
        return self.say(
            "{a} (but|and) not {b}" if form == "but" else "(both||) {a} and {b}", a=a, b=b
        )

    def predicate(self, slot: Slot, depth: int, being: str = "", negated: bool = False) -> Phrase:
        """Whatever may follow "is". The caller says the "not" that `negated` stands for."""
        form = self.weighted(
            relation=55 if depth else 0,
            likeness=(22 if self.blocks else 3) * bool(depth and slot.role != "test"),
            both=(11 if self.blocks else 2.5) * bool(depth and not negated),
            extreme=1.5 * (not negated and slot.parent is not None),
            qualities=(5 if self.blocks else 22) if depth else 60,
            position=0 if depth else 14,
            material=0 if depth else 7,
            name=2 if depth else 7,
        )
        if form == "relation":
            return self.relation(slot, depth, being, negated)
        if form == "likeness":
            return self.likeness(slot, depth, "be", negated)
        if form == "extreme":
            order = self.weighted(**w.ORDER_WEIGHTS)
            return self.say(f"(the|) {w.ORDERS[order][0]}", x=slot.node("rank", order))
        if form == "both":
            denies = self.chance(0.06)
            a = self._conjunct(slot, self.pick((1, 1, 1, 1, min(depth, 2))), being, False)
            b = self._conjunct(slot, self.pick((1, depth)), being, denies)
            template = (
                "{a} (and|but) not {b}" if denies else "(both|) {a} and (|||||(that|) is) {b}"
            )
            return self.say(template, a=a, b=b)
        if form == "position":
            return self.position(slot, negated)
        if form == "material":
            value = self.attribute(slot, "material", negated)
            return self.say("made (of|of|of|from|out of) {x} (||||||material)", x=value)
        if form == "name":
            noun = self.bare(slot, 0)
            noun.node.negated = negated
            if self.blocks and self.chance(0.25):
                return self.say("({x} shaped|(in the shape of|shaped like) a {x})", x=noun.words)
            return noun.words if noun.plural else self.say("a") + noun.words
        return self.qualities(slot, negated)

    def _conjunct(self, slot: Slot, depth: int, being: str, negated: bool) -> Phrase:
        form = self.weighted(relation=70, likeness=20 if self.blocks else 4, attribute=10)
        if form == "attribute":
            return self.attribute(slot, negated=negated)
        if form == "likeness":
            return self.likeness(slot, depth, "be", negated)
        return self.relation(slot, depth, being, negated)

    def action(
        self, slot: Slot, depth: int, being: str, base: bool, negated: bool = False
    ) -> Phrase:
        """A verb phrase without "is": "wears a hat", "looks red". `base` gives "wear", "look"."""
        form = self.weighted(
            verb=3 if self.blocks else 60 if being else 20,
            look=2 if self.blocks else 25,
            have=1 if self.blocks else 10,
            likeness=(40 if self.blocks else 4) * (slot.role != "test"),
        )
        if form == "look":
            value = self.qualities(slot, negated)
            return self.say("(LOOKS|LOOKS|LOOKS|SEEMS (to be|)) {x}", x=value, plural=base)
        if form == "have":
            names = [self.property() for _ in range(1 + (not negated and self.chance(0.3)))]
            parts = [
                self.say("(a||) {x} {t}", x=self.attribute(slot, n, negated), t=w.PROPERTIES[n][1])
                for n in names
            ]
            template = "HAS {a} and {b}" if parts[1:] else "HAS {a}"
            return self.say(template, a=parts[0], b=parts[-1], plural=base)
        if form == "likeness" and self.chance(0.1):
            name, noun = self.compared()
            node = slot.node("same", name, negated)
            other = self.the(Slot(node), max(depth - 1, 0)).words
            share = "share" if base else "shares"
            return self.say(f"{share}@x (a|the|the same) {noun} with {{y}}", x=node, y=other)
        if form == "likeness":
            words = self.say("HAS {x}", x=self.likeness(slot, depth, "have", negated), plural=base)
            if not negated and self.chance(0.1):
                words += self.say("and (IS|) {x}", x=self.relation(slot, 1, being), plural=base)
            return words
        node = slot.node("sources", negated=negated)
        verb = self.verb(node, being, "base" if base else "third_person")
        words = verb + self.landmark(node, max(depth - 1, 0), 0.5)
        is_had = being and verb[0][0] in ("has", "have")
        return (
            words + self.say(w.ON_THE_BODY) if is_had and depth < 2 and self.chance(0.4) else words
        )

    def gap(self, node: Node, depth: int) -> Phrase:
        """A clause that lacks its object: "the man is holding", "the cat sits on"."""
        subject = self.the(Slot(node), depth, "" if self.blocks or self.chance(0.55) else "person")
        if self.chance(0.25 if subject.being else 0.04):
            form = "base" if subject.plural else "third_person"
            return subject.words + self.verb(node, subject.being, form)
        link = self.stranded(node, subject.being)
        return self.say("{a} IS {r}", a=subject.words, r=link, plural=subject.plural)

    def stranded(self, node: Node, being: str) -> Phrase:
        """A relation whose object stood earlier."""
        link = self.link(node, being)
        return link + self.say("of") * (link[-1][0] == "behind" and self.chance(0.4))

    def clauses(self, noun: Noun, depth: int) -> Phrase:
        """What follows a noun and narrows it."""
        if not depth:
            return []
        slot, being, plural = Slot(noun.node), noun.being, noun.plural
        that = "(that|that|who)" if being == "person" else w.THAT
        if not self.blocks and self.chance(0.04):
            that = f"(in {w.PICTURE}|in {w.PICTURE}|there) {that}"
        elif self.chance(0.01):
            return self.say(f"({that} IS|) (shown|pictured|seen) in {w.PICTURE}", plural=plural)
        form = self.weighted(
            reduced=42,
            relative=42 if self.blocks else 30,
            action=7,
            gap=0.7 if self.blocks else 11,
            likeness=5 if self.blocks else 0.6,
            stacked=2,
            without=0.6 if self.blocks else 1.4,
        )
        if form == "reduced":
            negated = self.chance(0.015)
            return self.say("not") * negated + self.relation(slot, depth, being, negated)
        if form == "relative":
            depth = 0 if depth == 1 and self.chance(0.06 if self.blocks else 0.4) else depth
            negated = self.chance(0.04 if depth else 0.35)
            words = self.predicate(slot, depth, being, negated)
            verb = "(IS not|IS not|IS not|ISN t)" if negated else "IS"
            return self.say(f"{that} {verb} {{x}}", x=words, plural=plural)
        if form == "action":
            negated = self.chance(0.06)
            words = self.action(slot, depth, being, plural or negated, negated)
            return self.say(f"{that} {'DOES not' * negated} {{x}}", x=words, plural=plural)
        if form == "gap" and self.chance(0.12):
            node = slot.node("targets")
            link, subject = self.preposition(node), self.the(Slot(node), depth - 1)
            template = "{r} which {a} IS (||sitting|standing|lying|resting|placed)"
            return self.say(template, r=link, a=subject.words, plural=subject.plural)
        if form == "gap":
            words = self.gap(slot.node("targets"), depth - 1 if self.chance(0.6) else 0)
            return self.say("(that|that||||which) {x}", x=words)
        if form == "likeness":
            return self.likeness(slot, depth, "")
        if form == "without" and self.chance(0.9 if self.blocks else 0.3):
            other = self.bare(slot, 0)
            other.node.negated = True
            return self.say("(other than|except|except for|besides) (the|) {y}", y=other.words)
        if form == "without":
            node = slot.node("sources", negated=True)
            if self.chance(0.25):
                return self.say("with@x no {y}", x=node, y=self.bare(Slot(node), 0).words)
            return self.say("without@x {y}", x=node, y=self.a(Slot(node), 0).words)
        first = self.position(slot) if self.chance(0.6) else self.relation(slot, 1)
        if being or first[0][0] == "made" or self.chance(0.3):
            node = slot.node("sources")
            second = self.verb(node, being, "participle") + self.landmark(node, depth - 1, 0.5)
            return first + self.say("(that IS|||)", plural=plural) + second
        return first + self.say("and (that IS|) {x}", x=self.relation(slot, depth), plural=plural)


@functools.cache
def _verbs(being: str, form: str) -> Sequence[Verb]:
    subjects = {"person": ("person", "animal", "any"), "animal": ("animal", "any"), "": ("any",)}
    return [v for v in everyday().verbs if v.subject in subjects[being] and getattr(v, form)]
