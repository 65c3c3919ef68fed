"""Events and times as phrases, which may stand wherever a clause or a predicate may."""

from __future__ import annotations

import random

from alignnet_io.scenes import parses

from .. import wordings as still
from ..drafts import Asked, Node, Phrase, Slot, tied
from ..nouns import Noun
from ..phrases import Speaker
from . import wordings as w

_STATE_WEIGHTS = {name: row[0] for name, row in w.STATES.items()}
_TIME_WEIGHTS = {"start": 22, "end": 22, "during": 20, "before": 12, "after": 13, "seconds": 3}
_TIME_WEIGHTS |= {"halfway": 2, "frames": 3, "ever": 2, "always": 3}
_FADING = 0.4  # Each event or time in a question makes another this much less likely.
_AT_A_PLACE = ("entering", "leaving", "returning", "appearing", "still", "stopping")
_NOUNS = ("name", "thing", "either")
_SPATIAL = (*still.DIRECTIONS, *tuple(still.PREPOSITIONS)[7:11])


class Narrator(Speaker):
    """Draws any phrase of one question about a scene with time.

    Attributes:
        is_past: Whether the question is in the past tense.
    """

    def __init__(self, rng: random.Random, blocks: bool) -> None:
        super().__init__(rng, blocks)
        self.is_past = self.chance(0.2)
        self._may_introduce = False
        self._eagerness = 1.0

    def wants(self, probability: float) -> bool:
        """As `chance`, but less often the more the question already says of time."""
        is_wanted = self.chance(probability * self._eagerness)
        self._eagerness *= _FADING if is_wanted else 1
        return is_wanted

    def finite(self, plural: bool) -> str:
        """The form of a verb that agrees with its subject."""
        return "past" if self.is_past else "base" if plural else "third_person"

    def tell(self, form: str, *templates: str, **slots: Phrase | Node | str) -> Phrase:
        """As `say`, with the templates' verbs in that form."""
        return [
            (w.inflected(word[:-1], form) if word.endswith("*") else word, node)
            for word, node in self.say(*templates, plural=False, **slots)
        ]

    def kind_of_event(self) -> str:
        """One of `parses.EVENTS` or `parses.MEETINGS` that a verb says."""
        return self.weighted(**w.EVENT_WEIGHTS)

    def kind_of_time(self) -> str:
        """One of `parses.TIMES`."""
        return self.weighted(**_TIME_WEIGHTS)

    def event(
        self, slot: Slot, form: str, *, negated: bool = False, timed: float = 0.3, kind: str = ""
    ) -> Noun:
        """A verb phrase, such as "enters the scene". `timed` is the chance that a time follows."""
        if not kind and self.flourish(0.03):
            return self.rivalry(slot, form, negated)
        kind = kind or self.kind_of_event()
        node = slot.node("sources" if kind in parses.MEETINGS else "attribute", kind, negated)
        if kind not in parses.MEETINGS:
            words = self.tell(form, *w.VERBS[kind], x=node)
        elif self.flourish(0.15):
            words = self.tell(form, w.ALONE[kind], x=node)
        else:
            words = self.tell(form, *w.VERBS[kind], x=node, y=self._partner(node))
        if kind in ("upward", "downward") and not negated and self.flourish(0.4):
            other = slot.node("attribute", self.pick(("leftward", "rightward")))
            words += self.say(f"and {w.HEADINGS[other.argument]}", x=other)
        elif kind in _AT_A_PLACE and self.flourish(0.12):
            words += self._place_of(node)
        elif self.wants(timed):
            words += self.time(node)
        elif form == "perfect" and self.flourish(0.3):
            words += self.say(f"by the end (of {w.VIDEO}|)")
        return Noun(words, node)

    def rivalry(self, slot: Slot, form: str, negated: bool = False) -> Noun:
        """Such as "moves faster than the cube"; or with no `form`, what follows "is"."""
        node = slot.node("sources", self.pick(parses.RIVALRIES), negated)
        verb = f"(stay*|remain*) ({w.IN_VIEW}|)" if node.argument == "longer" else w.GO
        lead = verb if form else w.IN_VIEW * (node.argument == "longer")
        other = self.the(Slot(node), 0).words
        return Noun(
            self.tell(form, f"{lead} {w.RIVALRIES[node.argument]} {{y}}", x=node, y=other), node
        )

    def state(self, slot: Slot, *, negated: bool = False, timed: float = 0.5) -> Noun:
        """What may follow "is": "stationary", "walking to the left", "visible at the end"."""
        form = self.weighted(adjective=50, progressive=32, visible=8, placed=10, rivalry=3)
        if form == "rivalry":
            return self.rivalry(slot, "", negated)
        if form == "progressive":
            return self.event(slot, "participle", negated=negated, timed=timed)
        if form == "adjective":
            node = slot.node("attribute", self.weighted(**_STATE_WEIGHTS), negated)
            words = self.say(w.STATES[node.argument][2], x=node)
        elif form == "visible":
            node = slot.node("attribute", "visible", negated)
            words = self.say(w.VISIBLE, x=node)
        else:
            words, node, *_ = self.placed(slot, negated)
        words = (
            self.say("still") + words if words[0][0] != "still" and self.flourish(0.07) else words
        )
        needs_a_time = timed and form != "adjective"
        return Noun(words + self.time(node) if needs_a_time or self.wants(timed) else words, node)

    def placed(self, slot: Slot, negated: bool = False) -> Noun:
        """A place that an object may have for a while: "on the left", "next to the cube"."""
        if self.chance(0.5):
            node = slot.node("attribute", negated=negated)
            return Noun(self.say(*still.POSITIONS[:4], x=node), node)
        node = slot.node("sources", negated=negated)
        return Noun(self.say(*_SPATIAL, x=node) + self.the(Slot(node), 0).words, node)

    def time(self, parent: Node, kind: str = "") -> Phrase:
        """Such as "at the end", or "before the cube stops"."""
        node = Slot(parent).node("time", kind or self.kind_of_time())
        inner: Phrase = []
        if node.argument == "always" and (
            parent.argument == "appearing" or parent.operation in _NOUNS
        ):
            return self.say(w.WHOLE_TIME, x=node)
        if node.argument in ("seconds", "frames"):
            inner = self._clock(node)
        elif node.argument in ("before", "after") and self.flourish(0.1):
            return self._by_the_clock(node)
        elif node.argument in ("during", "before", "after"):
            inner = self._occasion(node, may_echo=parent.argument in parses.EVENTS)
        form = "past" if self.is_past else "third_person"
        return self.tell(form, *w.TIMES[node.argument], x=node, y=inner)

    def ranked(self, noun: Noun, order: str = "") -> Phrase:
        """An ordinal to stand before a noun: "first", "second", "second to last"."""
        rank = Slot(noun.node).node("rank", order or self.weighted(earliest=11, latest=9))
        if rank.argument not in ("earliest", "latest") or not self.flourish(0.25):
            return self.say(w.ORDERS[rank.argument][0], x=rank)
        place = self.index((70, 22, 6, 2))
        if rank.argument == "earliest":  # One word has to be the rank, so it says its own place.
            rank.argument = parses.ORDINALS[place]
            return tied(rank.argument, rank)
        number = tied(parses.ORDINALS[place], Slot(rank).node("number", str(place + 2)))
        return self.say("{n} (to|) last@x", n=number, x=rank)

    def labels(self, node: Node) -> Phrase:
        """The adjectives that a still scene could have."""
        return super().adjectives(node)

    def adjectives(self, node: Node) -> Phrase:
        """As for a still scene, perhaps after "moving" or its like."""
        words = self.labels(node)
        if not self.wants(0.22):
            return words
        state = Slot(node).node("attribute", self.weighted(**_STATE_WEIGHTS))
        told = self.say(w.STATES[state.argument][1], x=state)
        return told + words if self.chance(0.9) else words + told

    def the(self, slot: Slot, depth: int, sort: str = "", plural: bool | None = None) -> Noun:
        """A definite noun phrase, which may be "the first cube to leave" or "the fastest car"."""
        if plural or not self.wants(0.16):
            return super().the(slot, depth, sort, plural)
        noun = self.head(slot, sort, plural=False, definite=True)
        named = self.labels(noun.node) + noun.words
        if self.flourish(0.2):
            rank = self.ranked(noun, self.pick(("fastest", "fastest", "slowest")))
            return noun._replace(words=self.say("the {r} (moving||) {a}", r=rank, a=named))
        lead, form = self.pick((("to", "base"), ("(that|that|which)", self.finite(False))))
        told = self.say(lead) + self.event(Slot(noun.node), form, timed=0.1).words
        told = self.say(f"(seen|{w.IN_VIDEO}|)") if self.flourish(0.08) else told
        words = self.say("the {r} {a} {p}", r=self.ranked(noun), a=named, p=told)
        return noun._replace(words=words)

    def clauses(self, noun: Noun, depth: int) -> Phrase:
        """What follows a noun and narrows it, such as "that leaves" or "moving at the end"."""
        if not self.wants(0.6 if depth else 0.2):
            return super().clauses(noun, min(depth, 1) * self.chance(0.4))
        slot, that = Slot(noun.node), self._that(noun)
        form = self.weighted(verb=45, state=36, reduced=14, denied=5)
        if form == "verb" and not noun.plural and self.flourish(0.2):
            order = Slot(noun.node).node("rank", self.weighted(earliest=5, latest=4, longest=1))
            kind = self.pick(("moving", "still")) if order.argument == "longest" else ""
            told = self.event(slot, self.finite(False), timed=0, kind=kind).words
            return self.say(f"{that} {{p}} {w.ORDERS[order.argument][1]}", p=told, x=order)
        if form == "verb":
            return self.say(that) + self.happening(slot, noun.plural)
        if form == "denied":
            told = self.event(slot, "base", negated=True).words
            return self.say(f"{that} (DOES not|DOES not|doesn t) {{p}}", p=told, plural=noun.plural)
        negated = self.flourish(0.1)
        told = self.state(slot, negated=negated).words
        lead = f"{that} IS" if form == "state" else ""
        return self.say(f"{lead} {'not' * negated} {{p}}", p=told, plural=noun.plural)

    def happening(self, slot: Slot, plural: bool) -> Phrase:
        """A verb phrase that agrees with its subject: "leaves and returns", "never stops"."""
        form = self.finite(plural)
        if self.flourish(0.07):
            adverb = self.pick(("never", "never", "ever"))
            event = self.event(slot, form, negated=adverb == "never", timed=0)
            return tied(adverb, Slot(event.node).node("time", "ever")) + event.words
        if self.flourish(0.08):
            pair = ("leaving", "returning") if self.chance(0.6) else ("", "")
            a, b = (self.event(slot, form, timed=0.1, kind=kind).words for kind in pair)
            return self.say("{a} and (then|later|||) {b}", a=a, b=b)
        return self.event(slot, form).words

    def predicate(self, slot: Slot, depth: int, being: str = "", negated: bool = False) -> Phrase:
        """Whatever may follow "is"."""
        if not self.wants(0.75):
            return super().predicate(slot, min(depth, 1), being, negated)
        if negated or not self.flourish(0.08):
            return self.state(slot, negated=negated).words
        adverb = self.pick(("ever", "never", "always"))
        told = self.state(slot, negated=adverb == "never", timed=0)
        time = Slot(told.node).node("time", "always" if adverb == "always" else "ever")
        return tied(adverb, time) + told.words

    def _name(self, sort: str) -> str:
        if not sort and not self.blocks and self.chance(0.6):
            return self.pick(w.MOVERS)
        return super()._name(sort)

    def _place_of(self, event: Node) -> Phrase:
        """Such as "from the left" or "next to the cube"."""
        if event.argument in ("still", "stopping") or self.chance(0.2):
            return self.placed(Slot(event)).words
        way = "(to|on|at|through)" if event.argument == "leaving" else "(from|from|on|at)"
        template = f"{way} the (left|right|left|right|top|bottom)@x (side|edge|||)"
        return self.say(template, x=Slot(event).node("attribute"))

    def _partner(self, meeting: Node) -> Phrase:
        if self.flourish(0.12):
            word = self.pick(("anything", "something", "anyone", "someone"))
            return tied(word, Slot(meeting).node("thing" if "thing" in word else "name"))
        return (self.a if self.flourish(0.15) else self.the)(Slot(meeting), 0).words

    def _occasion(self, time: Node, may_echo: bool) -> Phrase:
        """What follows "when" or "before": "the cube stops", "the collision", "the cube does"."""
        if self.flourish(0.05):
            kind = self.pick(parses.MEETINGS)
            template = f"the (first||) {w.AS_NOUNS[kind]}@x"
            template += " (happen*|occur*)" * (time.argument == "during")
            return self.tell(self.finite(False), template, x=Slot(time).node("sources", kind))
        eagerness, self._eagerness = self._eagerness, self._eagerness / 2
        subject = (self.a if self.flourish(0.1) else self.the)(Slot(time), 0, plural=False)
        self._eagerness, slot = min(eagerness, self._eagerness), Slot(subject.node)
        if may_echo and time.argument != "during" and self.flourish(0.25):
            return subject.words + self.say("(DOES||)")
        if self.flourish(0.35 if time.argument == "during" else 0.05):
            return subject.words + self.say("IS") + self.state(slot, timed=0).words
        return subject.words + self.event(slot, self.finite(subject.plural), timed=0).words

    def _clock(self, time: Node) -> Phrase:
        value = self.rng.randint(0, 12 if time.argument == "seconds" else 400)
        spelled = [word for word, number in parses.NUMERALS.items() if number == value]
        word = spelled[0] if spelled and self.chance(0.3) else str(value)
        return tied(word, Slot(time).node("number", parses.NUMERAL))

    def _by_the_clock(self, time: Node) -> Phrase:
        """Such as "after 5 seconds", or "in the first 30 frames"."""
        clock = Slot(time).node("time", self.pick(("seconds", "seconds", "frames")))
        unit = clock.argument[:-1]
        template = f"{time.argument}@x ({{n}} {unit}s@y|{{n}} {unit}s@y|{unit}@y {{n}})"
        if time.argument == "before" and self.chance(0.5):
            template = f"(in|during|within) the first@x {{n}} {unit}s@y"
        return self.say(template, x=time, y=clock, n=self._clock(clock))


def mark_events(asked: Asked) -> None:
    """Gives "walking" and "hits" their arguments, so that a word is read alike in any question."""
    for node in asked.nodes():
        words = [word for word, owner in asked.words if owner is node]
        if node.operation == "attribute" and not node.argument:
            node.argument = w.OF_ATTRIBUTES.get(" ".join(words), "")
        elif node.operation in ("sources", "targets") and not node.argument:
            node.argument = w.OF_RELATIONS.get(words[0], "")
