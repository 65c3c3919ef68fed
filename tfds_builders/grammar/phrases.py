"""Clauses. They hold noun phrases, which hold them in turn, to any depth."""

from __future__ import annotations

from . import wordings as w
from .drafts import Node, Phrase, Slot
from .nouns import Noun
from .predicates import Predicates


class Speaker(Predicates):
    """Draws any phrase of one question."""

    def clauses(self, noun: Noun, depth: int) -> Phrase:
        """What follows a noun and narrows it."""
        if not depth:
            return []
        if self.flourish(0.01):
            template = f"({w.THAT} IS|) (shown|pictured|seen) in {w.PICTURE}"
            return self.say(template, plural=noun.plural)
        form = self.weighted(
            reduced=42,
            relative=42 if self.blocks else 30,
            action=7,
            gap=0.7 if self.blocks else 11,
            likeness=5 if self.blocks else 0.6,
            stacked=2,
            without=0.6 if self.blocks else 1.4,
        )
        match form:
            case "reduced":
                negated = self.flourish(0.015)
                words = self.relation(Slot(noun.node), depth, noun.being, negated)
                return self.say("not") + words if negated else words
            case "relative":
                return self._relative(noun, depth)
            case "action":
                return self._active(noun, depth)
            case "gap":
                return self._gap(Slot(noun.node).node("targets"), depth - 1)
            case "likeness":
                return self.likeness(Slot(noun.node), depth, "")
            case "stacked":
                return self._stacked(noun, depth)
        return self._without(Slot(noun.node))

    def _that(self, noun: Noun) -> str:
        """The template of a relative pronoun."""
        that = "(that|that|who)" if noun.being == "person" else w.THAT
        if not self.blocks and self.flourish(0.04):
            return f"(in {w.PICTURE}|in {w.PICTURE}|there) {that}"
        return that

    def _relative(self, noun: Noun, depth: int) -> Phrase:
        """Such as "that is on the table" or "that is not red"."""
        depth = 0 if depth == 1 and self.flourish(0.06 if self.blocks else 0.4) else depth
        negated = self.flourish(0.04 if depth else 0.35, "negated")
        words = self.predicate(Slot(noun.node), depth, noun.being, negated)
        verb = "(IS not|IS not|IS not|ISN t)" if negated else "IS"
        return self.say(f"{self._that(noun)} {verb} {{x}}", x=words, plural=noun.plural)

    def _active(self, noun: Noun, depth: int) -> Phrase:
        """Such as "who wears a hat"."""
        negated = self.chance(0.06)
        words = self.action(Slot(noun.node), depth, noun.being, noun.plural or negated, negated)
        template = f"{self._that(noun)} {'DOES not' * negated} {{x}}"
        return self.say(template, x=words, plural=noun.plural)

    def _gap(self, node: Node, depth: int) -> Phrase:
        """A clause that lacks its object: "that the man is holding", "on which the cat is"."""
        if self.flourish(0.12):
            link, subject = self.preposition(node), self.the(Slot(node), depth)
            template = "{r} which {a} IS (||sitting|standing|lying|resting|placed)"
            return self.say(template, r=link, a=subject.words, plural=subject.plural)
        sort = "" if self.blocks or self.chance(0.55) else "person"
        subject = self.the(Slot(node), 0 if self.flourish(0.4) else depth, sort)
        if self.flourish(0.25 if subject.being else 0.04):
            verb = self.verb(node, subject.being, "base" if subject.plural else "third_person")
        else:
            verb = self.say("IS", plural=subject.plural) + self.stranded(node, subject.being)
        return self.say("(that|that||||which)") + subject.words + verb

    def _stacked(self, noun: Noun, depth: int) -> Phrase:
        """Two clauses on one noun: "on the left wearing a hat"."""
        slot = Slot(noun.node)
        first = self.position(slot) if self.chance(0.6) else self.relation(slot, 1)
        if noun.being or first[0][0] == "made" or self.chance(0.3):
            node = slot.node("sources")
            second = self.verb(node, noun.being, "participle") + self.landmark(node, depth - 1, 0.5)
            return first + self.say("(that IS|||)", plural=noun.plural) + second
        second = self.relation(slot, depth)
        return first + self.say("and (that IS|)", plural=noun.plural) + second

    def _without(self, slot: Slot) -> Phrase:
        """Such as "other than the cube" or "without a hat"."""
        if self.chance(0.9 if self.blocks else 0.3):
            other = self.bare(slot, 0)
            other.node.negated = True
            return self.say("(other than|except|except for|besides) (the|) {y}", y=other.words)
        node = slot.node("sources", negated=True)
        if self.chance(0.25):
            return self.say("with@x no {y}", x=node, y=self.bare(Slot(node), 0).words)
        return self.say("without@x {y}", x=node, y=self.a(Slot(node), 0).words)
