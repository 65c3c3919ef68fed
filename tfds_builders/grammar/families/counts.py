"""Questions that need counting."""

from __future__ import annotations

from .. import wordings as w
from ..drafts import FIRST, OPTION, SECOND, Asked, Phrase, Slot
from ..nouns import Noun
from ..phrases import Speaker
from ..wordings import WHAT

_THERE = f"(are there|are there|are there|are (there||) {w.IN_PICTURE}|(do|can) you see|)"


def count(s: Speaker) -> Asked:
    """How many cups are on the table?"""
    many = "what number of" if s.flourish(1 / 3 if s.blocks else 0.2) else "how many"
    many += " total" * s.flourish(0.02)
    form = s.weighted(plain=38, told=40, either=22 if s.blocks else 4, has=3)
    if form == "plain":
        words = s.say(
            *[f"{many} {{a}} {_THERE}"] * 8,
            "(what is the (|total) number of|count the|count all the|number of) {a}",
            "(there are how many {a}|how many {a} there are)",
            "~(give|tell) me a count of the {a}",
            a=_two_nouns(s) if s.flourish(0.03) else s.bare(FIRST, s.depth(), plural=True).words,
        )
        return Asked(words, "count")
    noun = _how_many(s, many, "thing" if form == "either" and s.chance(0.8) else "")
    rest = {"told": _that_are, "either": _that_are_either, "has": _that_another_has}[form]
    return Asked(noun.words + rest(s, noun), "count")


def _two_nouns(s: Speaker) -> Phrase:
    """Such as "cats and dogs", which are counted together."""
    either = FIRST.node("either")
    a, b = (s.bare(Slot(either, "alternative"), 0, plural=True).words for _ in range(2))
    return s.say("{a} (and|or)@x {b}", a=a, b=b, x=either)


def _how_many(s: Speaker, many: str, sort: str) -> Noun:
    """Such as "how many of the cups"."""
    if s.chance(0.02):
        node = FIRST.node("thing")
        return Noun(s.say("how many@x", x=node), node, plural=True)
    noun = s.bare(FIRST, s.shallow(0.06), sort, plural=True)
    template = f"{many} (of (the|the|these)|||||||) {{a}}"
    if s.chance(0.04):
        template = "(of|among|out of) (the|all the|these) {a} , how many"
    return noun._replace(words=s.say(template, a=noun.words))


def _that_are(s: Speaker, noun: Noun) -> Phrase:
    """Such as "are on the table" or "wear hats"."""
    slot, depth = Slot(noun.node), s.depth(deeper=0.5)
    if s.chance(0.15):
        return s.action(slot, depth, noun.being, True)
    if s.chance(0.15):
        return s.say("are there") + s.clauses(noun, depth or 1)
    negated = s.chance(0.03 if depth else 0.25)
    verb = s.say("(are not|aren t)" if negated else "are")
    return verb + s.predicate(slot, depth, noun.being, negated)


def _that_are_either(s: Speaker, noun: Noun) -> Phrase:
    """Such as "are either red cubes or spheres"."""
    either = Slot(noun.node).node("either")
    a, b = (s.bare(Slot(either, "alternative"), s.depth(most=3), plural=True) for _ in range(2))
    return s.say("are (either|) {a} or@x {b}", a=a.words, b=b.words, x=either)


def _that_another_has(s: Speaker, noun: Noun) -> Phrase:
    """Such as "is the man holding"."""
    node = Slot(noun.node).node("targets")
    b = s.the(Slot(node), s.depth(), s.pick(("", "person")))
    verb = s.pick(("DOES", "IS"))
    link = s.verb(node, b.being, "base") if verb == "DOES" else s.stranded(node, b.being)
    return s.say(verb, plural=b.plural) + b.words + link


def tally(s: Speaker) -> Asked:
    """How many colors are there? What color is commonest? Are there more cups or plates?"""
    form = s.weighted(values=3, commonest=3, rarest=1, choose=3, surplus=1.5)
    if form == "choose":
        return _more_or_fewer(s)
    if form == "surplus":
        a, b = (s.bare(slot, 0, plural=True).words for slot in (FIRST, SECOND))
        template = "how many more {a} ((are there|) than {b}|than {b} are there)"
        return Asked(s.say(template, a=a, b=b), "surplus")
    name = s.pick(("color", "color", "shape", "shape", "material", "size"))
    return _count_values(s, name) if form == "values" else _by_frequency(s, name, form)


def _more_or_fewer(s: Speaker) -> Asked:
    """Are there more cups or plates?"""
    is_more = s.chance(0.75)
    if s.chance(0.3):
        a, b = (s.attribute(OPTION) for _ in range(2))
        template = "are there {m} {a} or {b} (objects|things|items|ones)"
    else:
        a, b = (s.bare(OPTION, 0, plural=True).words for _ in range(2))
        template = "(are there {m} {a} or ({m}||) {b}|(which|what) are there {m} of , {a} or {b})"
        if is_more and s.chance(0.25):
            template = "are (most|the majority) of the (objects|things|items) {a} or {b}"
    words = s.say(template, a=a, b=b, m="more" if is_more else "(fewer|less)")
    return Asked(words, "choose_more" if is_more else "choose_fewer")


def _count_values(s: Speaker, name: str) -> Asked:
    """How many colors of cups are there?"""
    if s.chance(0.3):
        a = s.bare(FIRST, s.shallow(0.2), plural=s.chance(0.6)).words
        words = s.say("how many (different|) (kinds|types|sorts) of {a} (are there|)", a=a)
        return Asked(words, "count_values", "name")
    if s.chance(0.5):
        a = s.bare(FIRST, s.shallow(0.2), plural=True).words
        template = f"how many (different|distinct|) {name}s (of {{a}} are there|are the {{a}})"
        return Asked(s.say(template, a=a), "count_values", name)
    template = f"how many (different|different|distinct|unique) {name}s@x (are there|do you see|)"
    return Asked(s.say(template, x=FIRST.node("thing")), "count_values", name)


def _by_frequency(s: Speaker, name: str, readout: str) -> Asked:
    """What is the most common color?"""
    most = "most" if readout == "commonest" else "least"
    if s.chance(0.5):
        words = s.say(
            f"{WHAT} {name}@x (is|is|appears|occurs|is (seen|shown|represented)) (the|) "
            f"{most} (common|often|frequent|represented|)",
            f"{WHAT} {name}@x (is|are) there (the|) {most} of",
            f"what is the {most} (common|frequent|prevalent|popular) {name}@x",
            x=FIRST.node("thing"),
        )
        return Asked(words, readout, name)
    templates = (
        f"what is the {most} (common|frequent) {name} (of|among) (the|) {{a}}",
        f"{WHAT} {name} (has|is shared by) the {most} {{a}}",
    )
    if readout == "commonest" and s.chance(0.5):
        templates = (
            f"what {name} (are (most|the majority) of the|are most|is shared by two) {{a}}",
            f"what is the {name} of (most|the majority) of the {{a}}",
        )
    a = s.bare(FIRST, s.shallow(0.2), plural=True).words
    return Asked(s.say(*templates, a=a), readout, name)
