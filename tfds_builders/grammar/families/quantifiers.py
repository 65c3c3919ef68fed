"""Questions with "only", "everything" or "other than"."""

from __future__ import annotations

from .. import wordings as w
from ..drafts import FIRST, TEST, Asked, Slot
from ..phrases import Speaker
from .existence import is_there


def exception(s: Speaker) -> Asked:
    """Is there anything other than cups on the table? How many animals besides dogs are there?"""
    form = s.weighted(anything=3, exist=3, count=3, verify=1)
    if form == "verify":
        a, value = s.the(FIRST, s.shallow(0.2)), s.attribute(TEST, negated=True)
        template = "IS {a} (anything|something) (but|other than|except) {v}"
        return Asked(s.say(template, a=a.words, v=value, plural=a.plural), "verify")
    if form == "anything":
        node = FIRST.node("thing")
        start, plural = s.say("(anything|anything|something)@x (else||)", x=node), False
    else:
        sort = "" if s.blocks else s.pick(("category", "category", "thing", "person"))
        noun = s.a(FIRST, 0, sort) if form == "exist" else s.bare(FIRST, 0, sort, True)
        node, start, plural = noun.node, noun.words, noun.plural
    other = s.bare(Slot(node), 0, plural=s.chance(0.6))
    other.node.negated = True
    words = s.say(
        *["{a} {e} {b} {p}"] * 3,
        "{a} {p} {e} {b}",
        a=start,
        e="(other than|other than|besides|besides|except|except for|apart from|aside from|but)",
        b=s.say("(the||)" if other.plural else "(the|the|a)") + other.words,
        p=s.relation(Slot(node), 1) if s.chance(0.35) else "",
    )
    if form == "count":
        return Asked(s.say("how many {a} are there", a=words), "count")
    return Asked(is_there(s, words, plural), "exist")


def only(s: Speaker) -> Asked:
    """Are there only red cups? Are there only cups on the table?"""
    lead = "(are there|are there|do you see) (only|only|only|nothing but)"
    form = s.weighted(described=2, placed=2, alone=1)
    if form == "described":
        value, a = s.attribute(TEST), s.head(FIRST, plural=True)
        rest = s.clauses(a, s.shallow(0.3))
        return Asked(s.say(f"{lead} {{v}} {{a}} {{p}}", v=value, a=a.words, p=rest), "all")
    name = s.head(TEST, plural=True).words
    if form == "alone":
        template = f"(are there|do you see) only@x {{a}} ({w.IN_PICTURE}|)"
        return Asked(s.say(template, x=FIRST.node("thing"), a=name), "all")
    node = FIRST.node("sources")
    place = s.preposition(node) + s.landmark(node, 0)
    return Asked(s.say(f"{lead} {{a}} {{p}}", a=name, p=place), "all")


def everything(s: Speaker) -> Asked:
    """Is everyone wearing a hat? Is everything on the table red?"""
    being = "person" * (not s.blocks and s.chance(0.55))
    node = FIRST.node("name" if being else "thing")
    a = s.say("(everyone|everybody)@x" if being else "everything@x", x=node)
    if s.chance(0.25):
        a += s.relation(Slot(node), 1)
    if being and s.chance(0.25):
        return Asked(s.say("does {a} {p}", a=a, p=s.action(TEST, 1, being, True)), "all")
    told = s.predicate(TEST, s.shallow(0.6 if being else 0.3), being)
    return Asked(s.say("is {a} {p}", a=a, p=told), "all")
