"""Questions that ask whether something holds of what they describe."""

from __future__ import annotations

from .. import wordings as w
from ..drafts import FIRST, SECOND, TEST, Asked, Phrase, Slot
from ..nouns import Noun
from ..phrases import Speaker
from ..wordings import WHETHER

# Ways to compare {a} with {b}. {t} is the property, {u} its plural, and {m} may be "made of".
_SAME: tuple[str, ...] = (
    *["IS {a} {m} the same {t} as {b}"] * 4,
    *["DOES {a} (have|have|have|share) the same {t} as {b}"] * 3,
    *["do (|both||) {a} and {b} (have|have|have|share) the same {t}"] * 2,
    *["are (both||) {a} and {b} {m} the same {t}"] * 2,
    *["^is the {t} of {a} the same as (that of|the {t} of|||) {b}"] * 2,
    f"({WHETHER} {{a}} IS the same {{t}} as {{b}}|are {{a}} and {{b}} (equal|alike) in {{t}})",
    "~DOES {a} match {b} in {t}",
)
_DIFFERENT = (
    "IS {a} {m} a different {t} (than|than|from|to) {b}",
    "DOES {a} have a different {t} (than|than|from|to) {b}",
    "do {a} and {b} (differ in {t}|have (a|) different ({t}|{u})|have different {u})",
    "IS {a} different in {t} (than|than|from|to) {b}",
    "^is the {t} of {a} different (from|than|than|to) (that of|the {t} of|) {b}",
    "are {a} and {b} ({m} different {u}|different in {t})",
)


def is_so(s: Speaker, a: Noun, told: Phrase, negated: bool = False) -> Phrase:
    """Asks whether a predicate holds of a subject."""
    adverb = "(really|actually|also|still|currently)" if s.flourish(0.02) else ""
    return s.say(
        *["IS {a} {n} {p}"] * 15,
        "(DOES {a} {n} (seem|appear) to be|DOES {a} {n} (seem|appear) to be|could {a} {n} be) {p}",
        "(IS {a} {n} {p}|{a} IS {n} {p} (, (right|correct)|))",
        *[f"^{WHETHER} {{a}} IS {{n}} {{p}}"] * 3,
        "(IS {a} {n} {p}|ISN t {a} {n} {p}|IS {a} {n} {p} (,|) or not|IS {a} {n} {p})",
        "~would it be fair to say that {a} IS {n} {p}",
        a=a.words,
        n="not" if negated else adverb,
        p=told,
        plural=a.plural,
    )


def verify(s: Speaker) -> Asked:
    """Is the cup red? Does the man wear a hat?"""
    extreme = 12 if s.blocks else 1
    form = s.weighted(be=68, do=22, got=1.2, value=3, this=3, setting=2, used=1, extreme=extreme)
    if form in ("this", "setting"):
        return Asked(_is_this(s) if form == "this" else _is_the_setting(s), "verify")
    a = s.the(FIRST, s.depth(), "person" if not s.blocks and s.chance(0.12) else "")
    negated, depth = s.flourish(0.05), s.depth(deeper=0.15, most=3)
    if form == "be":
        words = is_so(s, a, s.predicate(TEST, depth, a.being, negated), negated)
    elif form == "do":
        told = s.action(TEST, depth, a.being, True, negated)
        words = s.say("DOES {a} {n} {p}", a=a.words, n="not" * negated, p=told, plural=a.plural)
    elif form == "got":
        node = TEST.node("sources")
        template = "(HAS {a} got@x {b} (on|||)|HAS {a} got@x {b}|DOES {a} have@x {b} on)"
        words = s.say(template, a=a.words, x=node, b=s.a(Slot(node), 0).words, plural=a.plural)
    elif form == "value":
        name = s.property()
        value = s.attribute(TEST, name)
        words = s.say("is the {t} of {a} {v}", t=w.words_for(name).noun, a=a.words, v=value)
    elif form == "used":
        value = s.attribute(TEST, "material")
        words = s.say("(is|was) {v} used (to make|for) {a}", v=value, a=a.words)
    else:
        noun, order = s.head(TEST, plural=False), s.weighted(**w.ORDER_WEIGHTS)
        rank = s.say(w.ORDERS[order][0], x=Slot(noun.node).node("rank", order))
        words = is_so(s, a, s.say("the {r} {n}", r=rank, n=noun.words))
    return Asked(words, "verify")


def _is_this(s: Speaker) -> Phrase:
    """Is this a cat?"""
    noun = s.bare(TEST, 0)
    template = "IS (THIS|THAT|IT)@x {a}" if noun.plural else "is (this|that|it)@x a {a}"
    if s.chance(0.15):
        template = "(is (this|it)@x a (picture|photo|image) of|could (this|it)@x be) a {a}"
    return s.say(template, x=FIRST.node("thing"), a=noun.words, plural=noun.plural)


def _is_the_setting(s: Speaker) -> Phrase:
    """Is it sunny?"""
    return s.say(
        "is (it|it|this)@x {v} (||||today|here)",
        "is (it|this)@x a {v} (scene|picture|day|photo)",
        "is the (weather|scene|day)@x {v}",
        x=FIRST.node("thing"),
        v=s.attribute(TEST, s.pick(("weather", "place"))),
    )


def verify_two(s: Speaker) -> Asked:
    """Is the cat black and the dog white?"""
    a, b = s.the(FIRST, 0), s.the(FIRST, 0)
    x, y = (s.attribute(Slot(noun.node)) for noun in (a, b))
    words = s.say("IS {a} {x} (,||) and {b} {y}", a=a.words, b=b.words, x=x, y=y, plural=a.plural)
    return Asked(words, "exist")


def verify_all(s: Speaker) -> Asked:
    """Are all the cups red? Are both the cup and the plate white?"""
    told = s.predicate(TEST, s.shallow(0.2))
    if s.chance(0.4):
        a, b = s.the(FIRST, s.shallow(0.25)).words, s.the(FIRST, s.shallow(0.25)).words
        templates: tuple[str, ...] = (
            "are both {a} and {b} {p}",
            "are {a} and {b} (both|both|) {p}",
        )
        looks = "do (both {a} and {b}|{a} and {b} both) (look|(seem|appear) to be) {p}"
        return Asked(s.say(*templates, *templates, looks, a=a, b=b, p=told), "verify")
    plural = s.chance(0.8)
    noun = s.bare(FIRST, s.shallow(0.2), "thing" if s.blocks and s.chance(0.4) else "", plural)
    templates = (
        "are (all|all the|all of the|all of these|all (three|four) (of the|)|"
        "both|both of the|both the) {a} {p}",
    ) * 3
    templates += ("are (the|these) {a} (all|all|both) {p}",)
    words = s.say(*(templates if plural else ["is (every|each) {a} {p}"]), a=noun.words, p=told)
    return Asked(words, "all")


def compare(s: Speaker) -> Asked:
    """Is the cup the same color as the plate?"""
    name, is_same = s.compared(), s.chance(0.88 if s.blocks else 0.6)
    noun = w.words_for(name).noun
    made = "made (of|of|of|from|out of)" if name == "material" and s.chance(0.7) else "(|of||)"
    if s.flourish(0.17):
        words = _are_alike(s, noun, made, is_same)
        return Asked(words, "uniform" if is_same else "varied", name)
    a, b = s.the(FIRST, s.depth(most=3)), s.the(SECOND, s.depth(most=3))
    templates = _SAME if is_same else _DIFFERENT
    if is_same and a.words[0][0] in ("it", "they") and s.chance(0.35):
        templates = ("is ITS {t} the same as (that of|||) {b}",)
    words = s.say(
        *templates, a=a.words, b=b.words, m=made, t=noun, u=_plural(noun), plural=a.plural
    )
    return Asked(words, "same" if is_same else "different", name)


def _are_alike(s: Speaker, noun: str, made: str, is_same: bool) -> Phrase:
    """Are all the cups the same color?"""
    a = s.bare(FIRST, s.shallow(0.15), plural=True)
    group = "(all|all the|all of the|the|the|these|the two|all (three|four)|both|both of the) {a}"
    alike = "the same {t}" if is_same else "different {t}"
    templates = [f"are {group} (all|||) {made} {alike}"] * 2 + [f"do {group} (have|share) {alike}"]
    if s.chance(0.1):
        templates = [f"is the {{t}} of {group} {'the same' if is_same else 'different'}"]
    return s.say(*templates, a=a.words, t=noun if is_same else _plural(noun))


def _plural(noun: str) -> str:
    words = [word if word.endswith("s") else f"{word}s" for word in noun.strip("()").split("|")]
    return f"({'|'.join(words)})"
