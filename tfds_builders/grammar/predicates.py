"""What may be said of a subject. The caller says the "not" that `negated` stands for."""

from __future__ import annotations

from . import wordings as w
from .drafts import Phrase, Slot
from .relations import Relations


class Predicates(Relations):
    """Draws predicates. One of depth 0 holds no noun phrase that could have a clause."""

    def predicate(self, slot: Slot, depth: int, being: str = "", negated: bool = False) -> Phrase:
        """Whatever may follow "is"."""
        extreme = 1.5 * (not negated and slot.parent is not None)
        if depth:
            form = self.weighted(
                relation=55,
                likeness=(22 if self.blocks else 3) * (slot.role != "test"),
                two_clauses=(11 if self.blocks else 2.5) * (not negated),
                described=5 if self.blocks else 22,
                extreme=extreme,
                noun=2,
            )
        else:
            form = self.weighted(qualities=60, position=14, material=7, extreme=extreme, noun=7)
        match form:
            case "relation":
                return self.relation(slot, depth, being, negated)
            case "likeness":
                return self.likeness(slot, depth, "be", negated)
            case "two_clauses":
                return self._two_clauses(slot, depth, being)
            case "extreme":
                order = self.weighted(**w.ORDER_WEIGHTS)
                return self.say(f"(the|) {w.ORDERS[order][0]}", x=slot.node("rank", order))
            case "position":
                return self.position(slot, negated)
            case "material":
                return self.made_of(slot, negated) + self.say("(||||||material)")
            case "noun":
                return self._noun(slot, negated)
        return self.qualities(slot, negated)

    def qualities(self, slot: Slot, negated: bool = False) -> Phrase:
        """Attributes that follow "is": "red", "both red and round", "red or blue"."""
        several = {"two": 23, "alternatives": 3 * bool(slot.parent), "one_not": 2, "neither": 1.5}
        form = "one" if negated else self.weighted(one=72, **several)
        if form == "one":
            suffix = "(in (color|shape|size)|colored|shaped)" if self.flourish(0.025) else ""
            return self.attribute(slot, negated=negated) + self.say(suffix)
        if form == "alternatives":
            either = slot.node("either")
            a, b = (self.attribute(Slot(either, "alternative")) for _ in range(2))
            return self.say("(either|) {a} or@x {b}", a=a, b=b, x=either)
        a = self.attribute(slot, negated=form == "neither")
        b = self.attribute(slot, negated=form != "two")
        if form == "neither":
            return self.say("neither {a} nor {b}", "not {a} (and not|or|nor) {b}", a=a, b=b)
        if form == "one_not":
            return self.say("{a} (but|and) not {b}", a=a, b=b)
        if self.flourish(0.06):
            return self.say("{a} (,|) {b} (,|) and {c}", a=a, b=b, c=self.attribute(slot))
        return self.say(*["{a} and {b}"] * 2, "both {a} and {b}", a=a, b=b)

    def likeness(self, slot: Slot, depth: int, verb: str, negated: bool = False) -> Phrase:
        """Such as "the same color as the cup". `verb` is the one before it: "be", "have" or ""."""
        name, is_same = self.compared(), self.chance(0.87)
        node = slot.node("same" if is_same else "different", name, negated)
        lead, noun = self._lead_of_likeness(name, verb), w.words_for(name).noun
        if verb and self.chance(0.04 if is_same else 0.3):  # It is compared with all the others.
            alike = "the same@x {t} (as (another|any other|some other) (object|thing|item)|)"
            unlike = f"a (different|unique)@x {{t}} ((than|from) {w.OTHERS}|)"
            return self.say(f"{lead} {alike if is_same else unlike}", x=node, t=noun)
        alike = "(the|the|the|the|the|the|) same@x {t} as {y}"
        unlike = "a different@x {t} (than|from|to) {y}"
        other = self.the(Slot(node), max(depth - 1, 0)).words
        return self.say(f"{lead} {alike if is_same else unlike}", x=node, t=noun, y=other)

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
            return self.say("HAS", plural=base) + self._values(slot, negated)
        if form == "likeness":
            return self._has_likeness(slot, depth, being, base, negated)
        node = slot.node("sources", negated=negated)
        verb = self.verb(node, being, "base" if base else "third_person")
        words = verb + self.landmark(node, max(depth - 1, 0), 0.5)
        is_had = being and verb[0][0] in ("has", "have") and depth < 2
        return words + self.say(w.ON_THE_BODY) if is_had and self.chance(0.4) else words

    def _noun(self, slot: Slot, negated: bool) -> Phrase:
        """Such as "a red cube" or "cube shaped"."""
        noun = self.bare(slot, 0)
        noun.node.negated = negated
        if self.blocks and self.chance(0.25):
            return self.say("({x} shaped|(in the shape of|shaped like) a {x})", x=noun.words)
        return noun.words if noun.plural else self.say("a") + noun.words

    def _two_clauses(self, slot: Slot, depth: int, being: str) -> Phrase:
        """Such as "both on the table and near the cup"."""
        denies = self.chance(0.06)
        a = self._conjunct(slot, self.pick((1, 1, 1, 1, min(depth, 2))), being, False)
        b = self._conjunct(slot, self.pick((1, depth)), being, denies)
        template = "{a} (and|but) not {b}" if denies else "(both|) {a} and (|||||(that|) is) {b}"
        return self.say(template, a=a, b=b)

    def _conjunct(self, slot: Slot, depth: int, being: str, negated: bool) -> Phrase:
        form = self.weighted(relation=70, likeness=20 if self.blocks else 4, attribute=10)
        if form == "attribute":
            return self.attribute(slot, negated=negated)
        if form == "likeness":
            return self.likeness(slot, depth, "be", negated)
        return self.relation(slot, depth, being, negated)

    def _lead_of_likeness(self, name: str, verb: str) -> str:
        """The template of what stands between the verb and "the same"."""
        if verb == "have":
            return ""
        if name == "material" and self.chance(0.5):
            return "made (of|of|of|from|out of)"
        if verb == "be":
            return "(|||of)"
        return "(of|of|with|made of|)" if name == "material" else "(of|of|with|)"

    def _values(self, slot: Slot, negated: bool) -> Phrase:
        """Such as "a red color and a round shape"."""
        names = [self.property() for _ in range(1 + (not negated and self.chance(0.3)))]
        parts = [
            self.say(
                "(a||) {x} {t}", x=self.attribute(slot, name, negated), t=w.words_for(name).noun
            )
            for name in names
        ]
        return self.say("{a} and {b}" if parts[1:] else "{a}", a=parts[0], b=parts[-1])

    def _has_likeness(
        self, slot: Slot, depth: int, being: str, base: bool, negated: bool
    ) -> Phrase:
        """Such as "has the same color as the cup" or "shares a color with the cup"."""
        if self.chance(0.1):
            node = slot.node("same", self.compared(), negated)
            other = self.the(Slot(node), max(depth - 1, 0)).words
            template = f"{'share' if base else 'shares'}@x (a|the|the same) {{t}} with {{y}}"
            return self.say(template, x=node, t=w.words_for(node.argument).noun, y=other)
        words = self.say("HAS {x}", x=self.likeness(slot, depth, "have", negated), plural=base)
        if not negated and self.chance(0.1):
            words += self.say("and (IS|) {x}", x=self.relation(slot, 1, being), plural=base)
        return words
