"""Questions about whether a scene has something."""

from __future__ import annotations

from .. import wordings as w
from ..drafts import FIRST, Asked, Phrase, Slot
from ..nouns import Noun
from ..phrases import Speaker
from ..wordings import WHETHER
from .yes_no import is_so


def is_there(s: Speaker, what: Phrase, plural: bool) -> Phrase:
    """Asks whether the scene has something."""
    where = w.IN_PICTURE if s.flourish(0.05 if s.blocks else 0.35, "in_picture") else ""
    if s.flourish(0.03):
        where = f"anywhere (in {w.PICTURE}|)"
    return s.say(
        *["IS there {a} {w}"] * 13,
        f"^(does {w.PICTURE} (contain|show|have|include) {{a}}|IS {{a}} (visible|present|shown|"
        f"in {w.PICTURE})|can {{a}} be seen {{w}})",
        *[f"{WHETHER} there IS {{a}} {{w}}"] * 3,
        *["(do|do|do|do|do|can|can|did) you (see|see|see|see|spot|find) {a} {w}"] * 4,
        "(ISN t|IS|IS) there {a} {w}",
        "~have you noticed {a} {w}",
        a=what,
        w=where,
        plural=plural,
    )


def exist(s: Speaker) -> Asked:
    """Is there a cup on the table?"""
    depth = s.depth(deeper=0.15)
    form = s.weighted(
        plain=76, denied=2 if s.blocks else 12, anything=7, any_of=12 if s.blocks else 6
    )
    if form in ("anything", "any_of"):
        return Asked(_anything(s, depth) if form == "anything" else _any_of(s, depth), "exist")
    if form == "denied":
        noun = _denied(s, depth)
    else:
        noun = s.a(FIRST, depth, plural=s.flourish(0.5, "plural"))
    if noun.words[0][0] == "any" and s.flourish(0.03):
        return Asked(noun.words, "exist")
    return Asked(is_there(s, noun.words, noun.plural), "exist")


def _denied(s: Speaker, depth: int, word: str = "no") -> Noun:
    noun = s.bare(FIRST, depth, plural=s.chance(0.35))
    noun.node.negated = True
    return noun._replace(words=s.say(word) + noun.words)


def _anything(s: Speaker, depth: int) -> Phrase:
    """Is there anything on the table? Is nobody smiling?"""
    is_person = not s.blocks and s.chance(0.5)
    node = FIRST.node("name" if is_person else "thing")
    word = "(anyone|anybody|someone|somebody)@x" if is_person else "(anything|something)@x"
    if s.chance(0.15):
        node.negated, word = True, "nobody@x" if is_person else "nothing@x"
    words = s.say(f"{word} (else|else|)" if s.blocks else word, x=node)
    noun = Noun(words, node, False, "person" * is_person)
    if s.chance(0.3):
        return is_so(s, noun, s.predicate(Slot(node), depth, noun.being))
    return is_there(s, words + s.clauses(noun, depth or 1), False)


def _any_of(s: Speaker, depth: int) -> Phrase:
    """Are any of the cups red?"""
    noun = s.bare(FIRST, s.shallow(0.1), plural=s.chance(0.7))
    told = s.predicate(Slot(noun.node), depth, noun.being)
    lead = "(any of the|any of the|any|some of the|one of the)" if noun.plural else "(any|a)"
    if noun.plural and s.chance(0.1):
        noun.node.negated, lead = True, "none of the"
    elif noun.plural and s.chance(0.1):
        return s.say("(of|among) the {a} , are any {p}", a=noun.words, p=told)
    return is_so(s, noun._replace(words=s.say(lead) + noun.words), told)


def exist_two(s: Speaker) -> Asked:
    """Are there cups or plates? Is there both a cat and a dog?"""
    form = s.weighted(either=52, both=30, neither=10, not_both=6, but=2)
    plural = s.flourish(0.5, "plural")
    if form == "either":
        words = _either_noun(s, plural) if s.flourish(0.55) else _either_phrase(s, plural)
        return Asked(is_there(s, words, plural), "exist")
    depths = s.shallow(0.04), s.shallow(0.12)
    if form == "both":
        a, b = (s.a(FIRST, depth, plural=plural and not s.flourish(0.15)).words for depth in depths)
        words = s.say("(both|both|) {a} and {b}", "(|both) {a} (and|and|as well as) {b}", a=a, b=b)
    elif form == "but":
        words = s.say("{a} (but|and) {b}", a=s.a(FIRST, 0).words, b=_denied(s, 0).words)
    elif form == "neither" and s.chance(0.3):
        words = _denied(s, 0, "neither (a|)").words + _denied(s, 0, "nor (a|)").words
    else:
        a, b = (_denied(s, depth).words for depth in depths)
        template = "{a} and {b}" if form == "neither" else "(either|either|) {a} or {b}"
        words = s.say(template, a=a, b=b)
    return Asked(is_there(s, words, s.chance(0.5)), "exist_any" if form == "not_both" else "exist")


def _either_phrase(s: Speaker, plural: bool) -> Phrase:
    """Such as "a red cup or a plate"."""
    either, depth = FIRST.node("either"), s.shallow(0.04)
    slot = Slot(either, "alternative")
    a, b = (s.a(slot, own_depth, plural=plural).words for own_depth in (depth, 0))
    if b[0][0] not in ("a", "any", "some"):
        b = s.say("(any|some)" if plural else "a") + b
    words = s.say("{a} or@x {b}", "either {a} or@x {b}", a=a, b=b, x=either)
    if not depth and s.flourish(0.2):
        words += s.clauses(Noun([], either, plural), 1)
    return s.say("{c} , {w}", c=s.a(slot, 0).words, w=words) if s.flourish(0.08) else words


def _either_noun(s: Speaker, plural: bool) -> Phrase:
    """Such as "red cups or plates". What stands before or after the two holds for both."""
    either = FIRST.node("either")
    a, b = (s.head(Slot(either, "alternative"), plural=plural).words for _ in range(2))
    before = s.attribute(Slot(either)) if s.chance(0.3) else []
    after: Phrase = []
    if not before and s.chance(0.4):
        negated = s.chance(0.35)
        told = s.predicate(Slot(either), s.shallow(0.25), "", negated)
        lead = f"(in {w.PICTURE}|||||) that IS {'not' * negated} {{p}}"
        after = s.say(lead, p=told, plural=plural)
    elif not before and s.chance(0.2):
        after = s.relation(Slot(either), 1)
    article = "(any|any|)" if plural else "(a|a|any|)"
    again = "" if plural or before else "(a|a|)"
    template = f"(either||) {article} {{p}} {{a}} or@x {again} {{b}} {{q}}"
    return s.say(template, p=before, a=a, b=b, q=after, x=either)
