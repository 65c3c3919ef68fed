"""Questions that yes or no answers. Each function draws one, with its readout."""

from __future__ import annotations

from . import wordings as w
from .drafts import FIRST, SECOND, TEST, Phrase, Slot
from .nouns import Noun
from .phrases import Speaker
from .questions import Asked

_WHETHER = (
    f"({w.THINK} (that||)|does it (look like|seem that|seem like|appear that|look as if)|"
    "is it (true|correct|the case) that|(can you tell|tell me|do you know) (if|whether))"
)


def _is(s: Speaker, a: Noun, told: Phrase, negated: bool = False) -> Phrase:
    """Asks whether a predicate holds of a subject."""
    return s.say(
        *["IS {a} {n} {p}"] * 14,
        *[f"{_WHETHER} {{a}} IS {{n}} {{p}}"] * 3,
        "(DOES {a} {n} (seem|appear) to be|DOES {a} {n} (seem|appear) to be|could {a} {n} be) {p}",
        "{a} IS {n} {p} (, (right|correct)|)" if s.chance(0.5) else "IS {a} {n} {p}",
        "ISN t {a} {n} {p}" if s.chance(0.3) else "IS {a} {n} {p}",
        "IS {a} {n} {p} (,|) or not" if s.chance(0.2) else "IS {a} {n} {p}",
        "~would it be fair to say that {a} IS {n} {p}" if s.chance(0.15) else "IS {a} {n} {p}",
        a=a.words,
        n="not" if negated else "(really|actually|also|still|currently)" if s.chance(0.02) else "",
        p=told,
        plural=a.plural,
    )


def is_there(s: Speaker, what: Phrase, plural: bool) -> Phrase:
    """Asks whether the scene has something."""
    where = w.IN_PICTURE if s.chance(0.05 if s.blocks else 0.35) else ""
    if s.chance(0.03):
        where = f"anywhere (in {w.PICTURE}|)"
    return s.say(
        *["IS there {a} {w}"] * 13,
        "ISN t there {a} {w}" if s.chance(0.3) else "IS there {a} {w}",
        *["(do|do|do|do|do|can|can|did) you (see|see|see|see|spot|find) {a} {w}"] * 4,
        *[f"{_WHETHER} there IS {{a}} {{w}}"] * 3,
        f"(does {w.PICTURE} (contain|show|have|include) {{a}}|IS {{a}} (visible|present|shown|"
        f"in {w.PICTURE})|can {{a}} be seen {{w}})",
        "~have you noticed {a} {w}" if s.chance(0.15) else "IS there {a} {w}",
        a=what,
        w=where,
        plural=plural,
    )


def _denied(s: Speaker, depth: int, word: str = "no") -> Noun:
    noun = s.bare(FIRST, depth, plural=s.chance(0.35))
    noun.node.negated = True
    return noun._replace(words=s.say(word) + noun.words)


def exist(s: Speaker) -> Asked:
    """Is there a cup on the table?"""
    depth = s.depth() + s.chance(0.15)
    form = s.weighted(
        plain=76, denied=2 if s.blocks else 12, anything=7, any_of=12 if s.blocks else 6
    )
    if form == "anything":
        is_person = not s.blocks and s.chance(0.5)
        node = FIRST.node("name" if is_person else "thing")
        word = "(anyone|anybody|someone|somebody)@x" if is_person else "(anything|something)@x"
        if s.chance(0.15):
            node.negated, word = True, "nobody@x" if is_person else "nothing@x"
        words = s.say(f"{word} (else|else|)" if s.blocks else word, x=node)
        noun = Noun(words, node, False, "person" * is_person)
        if s.chance(0.3):
            return Asked(_is(s, noun, s.predicate(Slot(node), depth, noun.being)), "exist")
        return Asked(is_there(s, words + s.clauses(noun, depth or 1), False), "exist")
    if form == "any_of":
        noun = s.bare(FIRST, s.chance(0.1), plural=s.chance(0.7))
        lead = "(any of the|any of the|any|some of the|one of the)" if noun.plural else "(any|a)"
        if noun.plural and s.chance(0.1):
            noun.node.negated, lead = True, "none of the"
        elif noun.plural and s.chance(0.1):
            told = s.predicate(Slot(noun.node), depth, noun.being)
            return Asked(s.say("(of|among) the {a} , are any {p}", a=noun.words, p=told), "exist")
        noun = noun._replace(words=s.say(lead) + noun.words)
        return Asked(_is(s, noun, s.predicate(Slot(noun.node), depth, noun.being)), "exist")
    noun = _denied(s, depth) if form == "denied" else s.a(FIRST, depth, plural=s.chance(0.5))
    if noun.words[0][0] == "any" and s.chance(0.03):
        return Asked(noun.words, "exist")
    return Asked(is_there(s, noun.words, noun.plural), "exist")


def exist_two(s: Speaker) -> Asked:
    """Are there cups or plates? Is there both a cat and a dog?"""
    form = s.weighted(either=52, both=30, neither=10, not_both=6, but=2)
    plural = s.chance(0.5)
    depths = int(s.chance(0.04)), int(s.chance(0.12))
    if form == "either":
        either = FIRST.node("either")
        slot = Slot(either, "alternative")
        if s.chance(0.45):
            a, b = (s.a(slot, depth, plural=plural).words for depth in (depths[0], 0))
            if b[0][0] not in ("a", "any", "some"):
                b = s.say("(any|some)" if plural else "a") + b
            words = s.say("(either|) {a} or@x {b}", a=a, b=b, x=either)
            if not depths[0] and s.chance(0.2):
                words += s.clauses(Noun([], either, plural), 1)
            if s.chance(0.08):
                words = s.say("{c} , {w}", c=s.a(slot, 0).words, w=words)
            return Asked(is_there(s, words, plural), "exist")
        # What stands before two bare nouns, or describes them afterwards, holds for both.
        a, b = (s.head(slot, plural=plural).words for _ in range(2))
        before = s.attribute(Slot(either)) if s.chance(0.3) else []
        after: Phrase = []
        if not before and s.chance(0.4):
            negated = s.chance(0.35)
            told = s.predicate(Slot(either), int(s.chance(0.25)), "", negated)
            lead = f"(in {w.PICTURE}|||||) that IS {'not' * negated} {{p}}"
            after = s.say(lead, p=told, plural=plural)
        elif not before and s.chance(0.2):
            after = s.relation(Slot(either), 1)
        article = "(any|any|)" if plural else "(a|a|any|)"
        again = "" if plural or before else "(a|a|)"
        template = f"(either||) {article} {{p}} {{a}} or@x {again} {{b}} {{q}}"
        words = s.say(template, p=before, a=a, b=b, q=after, x=either)
        return Asked(is_there(s, words, plural), "exist")
    if form == "both":
        a, b = (s.a(FIRST, depth, plural=plural and s.chance(0.85)).words for depth in depths)
        words = s.say("(both|both|) {a} and {b}", "(both|) {a} (and|and|as well as) {b}", a=a, b=b)
    elif form == "but":
        words = s.say("{a} (but|and) {b}", a=s.a(FIRST, 0).words, b=_denied(s, 0).words)
    elif form == "neither" and s.chance(0.3):
        a, b = _denied(s, 0, "neither (a|)").words, _denied(s, 0, "nor (a|)").words
        words = a + b
    else:
        a, b = (_denied(s, depth).words for depth in depths)
        words = s.say(
            "{a} and {b}" if form == "neither" else "(either|either|) {a} or {b}", a=a, b=b
        )
    return Asked(is_there(s, words, s.chance(0.5)), "exist_any" if form == "not_both" else "exist")


def verify(s: Speaker) -> Asked:
    """Is the cup red? Does the man wear a hat?"""
    form = s.weighted(
        be=68,
        do=22,
        got=1.2,
        property=3,
        this=3,
        setting=2,
        material=1,
        extreme=12 if s.blocks else 1,
    )
    if form == "this":
        noun = s.bare(TEST, 0)
        template = "IS (THIS|THAT|IT)@x {a}" if noun.plural else "is (this|that|it)@x a {a}"
        if s.chance(0.15):
            template = "(is (this|it)@x a (picture|photo|image) of|could (this|it)@x be) a {a}"
        words = s.say(template, x=FIRST.node("thing"), a=noun.words, plural=noun.plural)
        return Asked(words, "verify")
    if form == "setting":
        value = s.attribute(TEST, s.pick(("weather", "place")))
        words = s.say(
            "is (it|it|this)@x {v} (||||today|here)",
            "is (it|this)@x a {v} (scene|picture|day|photo)",
            "is the (weather|scene|day)@x {v}",
            x=FIRST.node("thing"),
            v=value,
        )
        return Asked(words, "verify")
    a = s.the(FIRST, s.depth(), "person" if not s.blocks and s.chance(0.12) else "")
    negated = s.chance(0.05)
    depth = min(s.depth(), 3) + s.chance(0.15)
    if form == "do":
        told = s.action(TEST, depth, a.being, True, negated)
        words = s.say("DOES {a} {n} {p}", a=a.words, n="not" * negated, p=told, plural=a.plural)
    elif form == "got":
        node = TEST.node("sources")
        template = "(HAS {a} got@x {b} (on|||)|HAS {a} got@x {b}|DOES {a} have@x {b} on)"
        words = s.say(template, a=a.words, x=node, b=s.a(Slot(node), 0).words, plural=a.plural)
    elif form == "property":
        name = s.property()
        value = s.attribute(TEST, name)
        words = s.say("is the {t} of {a} {v}", t=w.PROPERTIES[name][1], a=a.words, v=value)
    elif form == "material":
        value = s.attribute(TEST, "material")
        words = s.say("(is|was) {v} used (to make|for) {a}", v=value, a=a.words)
    elif form == "extreme":
        noun, order = s.head(TEST, plural=False), s.weighted(**w.ORDER_WEIGHTS)
        rank = s.say(w.ORDERS[order][0], x=Slot(noun.node).node("rank", order))
        words = _is(s, a, s.say("the {r} {n}", r=rank, n=noun.words))
    else:
        words = _is(s, a, s.predicate(TEST, depth, a.being, negated), negated)
    return Asked(words, "verify")


def verify_two(s: Speaker) -> Asked:
    """Is the cat black and the dog white?"""
    a, b = s.the(FIRST, 0), s.the(FIRST, 0)
    x, y = (s.attribute(Slot(noun.node)) for noun in (a, b))
    words = s.say("IS {a} {x} (,||) and {b} {y}", a=a.words, b=b.words, x=x, y=y, plural=a.plural)
    return Asked(words, "exist")


def verify_all(s: Speaker) -> Asked:
    """Are all the cups red? Are both the cup and the plate white?"""
    told = s.predicate(TEST, int(s.chance(0.2)))
    if s.chance(0.4):
        a, b = s.the(FIRST, s.chance(0.25)).words, s.the(FIRST, s.chance(0.25)).words
        templates: tuple[str, ...] = (
            "are both {a} and {b} {p}",
            "are {a} and {b} (both|both|) {p}",
        )
        looks = "do (both {a} and {b}|{a} and {b} both) (look|(seem|appear) to be) {p}"
        return Asked(s.say(*templates, *templates, looks, a=a, b=b, p=told), "verify")
    plural = s.chance(0.8)
    noun = s.bare(FIRST, s.chance(0.2), "thing" if s.blocks and s.chance(0.4) else "", plural)
    templates = (
        "are (all|all the|all of the|all of these|all (three|four) (of the|)|"
        "both|both of the|both the) {a} {p}",
    ) * 3
    templates += ("are (the|these) {a} (all|all|both) {p}",)
    words = s.say(*(templates if plural else ["is (every|each) {a} {p}"]), a=noun.words, p=told)
    return Asked(words, "all")


def compare(s: Speaker) -> Asked:
    """Is the cup the same color as the plate?"""
    name, noun = s.compared()
    is_same = s.chance(0.88 if s.blocks else 0.6)
    templates: tuple[str, ...]
    made = "made (of|of|of|from|out of)" if name == "material" and s.chance(0.7) else "(of|||)"
    if s.chance(0.17):
        a = s.bare(FIRST, s.chance(0.15), plural=True)
        group = (
            "(all|all the|all of the|the|the|these|the two|all (three|four)|both|both of the) {a}"
        )
        alike = "the same {t}" if is_same else "different {t}"
        templates = (f"are {group} (all|||) {made} {alike}", f"do {group} (have|share) {alike}")
        if s.chance(0.1):
            templates = (f"is the {{t}} of {group} {'the same' if is_same else 'different'}",) * 2
        words = s.say(*templates, templates[0], a=a.words, t=noun if is_same else _plural(noun))
        return Asked(words, "uniform" if is_same else "varied", name)
    a, b = s.the(FIRST, min(s.depth(), 3)), s.the(SECOND, min(s.depth(), 3))
    if is_same:
        templates = (
            *[f"IS {{a}} {made} the same {{t}} as {{b}}"] * 4,
            *["DOES {a} (have|have|have|share) the same {t} as {b}"] * 3,
            *[f"are (both||) {{a}} and {{b}} {made} the same {{t}}"] * 2,
            *["do (both|||) {a} and {b} (have|have|have|share) the same {t}"] * 2,
            *["is the {t} of {a} the same as (the {t} of|that of|||) {b}"] * 2,
            f"({_WHETHER} {{a}} IS the same {{t}} as {{b}}|"
            "are {a} and {b} (equal|alike) in {t})",
            "~DOES {a} match {b} in {t}" if s.chance(0.3) else "IS {a} the same {t} as {b}",
        )
        if a.words[0][0] in ("it", "they") and s.chance(0.35):
            templates = ("is ITS {t} the same as (that of|||) {b}",)
    else:
        than = "(than|than|from|to)"
        templates = (
            f"IS {{a}} {made} a different {{t}} {than} {{b}}",
            f"IS {{a}} different in {{t}} {than} {{b}}",
            f"DOES {{a}} have a different {{t}} {than} {{b}}",
            f"is the {{t}} of {{a}} different {than} (the {{t}} of|that of|) {{b}}",
            "do {a} and {b} (have (a|) different ({t}|{u})|have different {u}|differ in {t})",
            f"are {{a}} and {{b}} ({made} different {{u}}|different in {{t}})",
        )
    words = s.say(*templates, a=a.words, b=b.words, t=noun, u=_plural(noun), plural=a.plural)
    return Asked(words, "same" if is_same else "different", name)


def _plural(noun: str) -> str:
    words = [word if word.endswith("s") else f"{word}s" for word in noun.strip("()").split("|")]
    return f"({'|'.join(words)})"
