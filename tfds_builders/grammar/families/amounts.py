"""Questions that compare a count with another count, or with a number."""

from __future__ import annotations

from alignnet_io.scenes import parses

from .. import wordings as w
from ..drafts import FIRST, SECOND, Asked, Phrase, Slot, tied
from ..nouns import Noun
from ..phrases import Speaker
from .existence import is_there

READOUTS = ("more", "fewer", "as_many", "at_least", "at_most")

_WORDS = {value: word for word, value in parses.NUMERALS.items()}
# For each readout: how it goes with a number {n} before a noun, and after "the number of cups is".
_BOUNDS = {
    "more": (
        "(more than|more than|more than|over|greater than|upwards of) {n}",
        "((greater|more|larger|higher|bigger) than|above|over) {n}",
    ),
    "fewer": (
        "(fewer than|fewer than|less than|less than|under) {n}",
        "((less|smaller|lower|fewer) than|below|under) {n}",
    ),
    "as_many": (
        "(exactly|exactly|exactly|precisely|only|just|a total of|||) {n}",
        "(exactly|equal to|) {n}",
    ),
    "at_least": (
        "(at least {n}|at least {n}|{n} or more|((no|not) (fewer|less) than|a minimum of) {n})",
        "(at least {n}|{n} or (more|greater|higher)|(greater|more) than or equal to {n})",
    ),
    "at_most": (
        "(at most {n}|{n} or (fewer|less)|(no|no|not) more than {n}|(up to|a maximum of) {n})",
        "(at most {n}|{n} or (less|fewer|lower)|(no more than|less than or equal to) {n})",
    ),
}
_AFTER_THE_NOUN = {"at_least": "(or more|at least)", "at_most": "(or fewer|or less|at most)"}
# Amounts without a numeral: the readout, the value, the words, and whether the noun is plural.
_FEW = (
    *[("at_least", "2", "(several|multiple)@x", True)] * 2,
    ("at_least", "2", "a second@x", False),
    ("as_many", "1", "(just|only|) a single@x", False),
    ("as_many", parses.NUMERAL, "(only|only|just) one@x", False),
)
_TWO_COUNTS = {
    "more": (
        "(are there|are there|are there|do you see) more {a} than (there are||||) {b}",
        "is the number of {a} (greater|greater|larger|higher|more) than the number of {b}",
    ),
    "fewer": (
        "(are there|are there|are there|do you see) (fewer|fewer|less) {a} than {b}",
        "is the number of {a} (less|less|smaller|lower) than the number of {b}",
    ),
    "as_many": (
        "(are|is) there (the same|a equal) (number|number|amount) of {a} (and|and|as) {b}",
        "is the number of {a} (the same as|equal to) the number of {b}",
        "are there ((exactly|just|||) as many {a} as|equal numbers of {a} and) {b}",
        "(is|are) the number of {a} and (the number of|) {b} (the same|equal)",
    ),
    "at_least": ("are there (at least as many {a} as|no (fewer|less) {a} than) {b}",),
    "at_most": ("are there (at most as many {a} as|no more {a} than) {b}",),
}


def compare_counts(s: Speaker) -> Asked:
    """Are there more cups than plates?"""
    readout = s.weighted(more=10, fewer=10, as_many=10, at_least=1.5, at_most=1)
    a, b = (s.bare(slot, s.depth(most=3), plural=True).words for slot in (FIRST, SECOND))
    return Asked(s.say(*_TWO_COUNTS[readout], a=a, b=b), readout)


def compare_with_number(s: Speaker) -> Asked:
    """Are there more than ten cups? Are at least 3 of them red? Does he hold two?"""
    readout = s.weighted(more=6, fewer=4, as_many=5, at_least=5, at_most=3)
    value = _value(s)
    number, (before_noun, as_predicate) = _number(s, value), _BOUNDS[readout]
    is_range = readout == "as_many" and s.chance(0.2)
    if is_range:
        upper = _number(s, value + s.rng.randint(1, max(5, value)))
        number = s.say("between {a} and {b}", "(from|) {a} to {b}", a=number, b=upper)
        before_noun = as_predicate = "{n}"
    elif readout == "as_many" and value < 3 and s.chance(0.4):
        before_noun = "(only|only|just) {n}"
    amount, plural = s.say(before_noun, n=number), value != 1
    form = s.weighted(
        there=56, told=18, number_of=12, had=0 if s.blocks else 12, after=3 * (not is_range)
    )
    if form == "there":
        a = s.bare(FIRST, s.depth(most=3), plural=plural)
        return Asked(is_there(s, amount + a.words, plural or s.chance(0.3)), readout)
    a = s.bare(FIRST, s.shallow(0.15), plural=plural or form != "had")
    if form == "told":
        return Asked(_holds_of(s, amount, a._replace(plural=plural)), readout)
    if form == "had":
        return Asked(_has(s, amount, a), readout)
    if form == "number_of":
        template = "is the (total|||) (number|number|count) of {a} {n}"
        return Asked(s.say(template, a=a.words, n=s.say(as_predicate, n=number)), readout)
    readout = s.pick(("at_least", "at_most"))
    template = f"are there {{n}} {{a}} {_AFTER_THE_NOUN[readout]} ({w.IN_PICTURE}||)"
    return Asked(s.say(template, n=number, a=a.words), readout)


def _holds_of(s: Speaker, amount: Phrase, a: Noun) -> Phrase:
    """Are three of the cups red? Do two people wear hats?"""
    if s.chance(0.25):
        template, told = "DOES {n} (of the||) {a} {p}", s.action(Slot(a.node), 1, a.being, True)
    else:
        template = "IS {n} (of the|of the|of these|) {a} {p}"
        told = s.predicate(Slot(a.node), s.depth(most=2), a.being)
    return s.say(template, n=amount, a=a.words, p=told, plural=a.plural)


def _has(s: Speaker, amount: Phrase, a: Noun) -> Phrase:
    """Does the man have two bags? Is he holding two?"""
    node = Slot(a.node).node("targets")
    b = s.the(Slot(node), s.shallow(0.2), s.pick(("", "person")))
    if s.chance(0.5):
        verb, link = "IS", s.link(node, b.being)
    else:
        verb, link = "DOES", tied("have", node) if s.chance(0.5) else s.verb(node, b.being, "base")
    return s.say(verb, plural=b.plural) + b.words + link + amount + a.words


def compare_with_few(s: Speaker) -> Asked:
    """Are there several cups? Is there a second cat? Is there just a single plate?"""
    readout, value, template, plural = s.pick(_FEW)
    amount = s.say(template, x=SECOND.node("number", value))
    a = s.bare(FIRST, s.depth(most=2), plural=plural)
    return Asked(is_there(s, amount + a.words, plural), readout)


def _value(s: Speaker) -> int:
    """A number to compare with. Most are small, and large ones are often round."""
    ranges = ((1, 4), (0, 12), (10, 20), (20, 99), (100, 999), (1000, 9999))
    low, high = ranges[s.index((30, 32, 15, 15, 6, 2))]
    value = s.rng.randint(low, high)
    return round(value, 1 - len(str(low))) if low >= 20 and s.chance(0.5) else value


def _number(s: Speaker, value: int) -> Phrase:
    """A number in digits or in words, as the second root."""
    if value in (2, 6) and s.chance(0.08):
        template = "a couple@x (of|)" if value == 2 else "(half@x a|a half@x) dozen@x"
        return s.say(template, x=SECOND.node("number", str(value)))
    node = SECOND.node("number", parses.NUMERAL)
    if value in (12, 24, 36) and s.chance(0.4):
        template = f"{_spelled(s, value // 12)} dozen@x"
    elif s.chance(0.4):
        return tied(str(value), node)
    else:
        template = _spelled(s, value)
    if template.startswith("one@x ") and s.chance(0.6):
        template = template.replace("one@x", "a", 1)
    return s.say(template, x=node)


def _spelled(s: Speaker, value: int) -> str:
    """The template of a number in words: "two@x hundred@x and six@x"."""
    if value in _WORDS:
        return f"{_WORDS[value]}@x"
    if value < 100:
        return f"{_WORDS[value - value % 10]}@x {_WORDS[value % 10]}@x"
    multiplier = "hundred" if value < 1000 else "thousand"
    times, rest = divmod(value, parses.MULTIPLIERS[multiplier])
    joint = "and" if rest < 100 and s.chance(0.5) else ""
    start = f"{_spelled(s, times)} {multiplier}@x"
    return f"{start} {joint} {_spelled(s, rest)}" if rest else start
