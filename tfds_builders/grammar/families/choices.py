"""Questions that offer options."""

from __future__ import annotations

from collections.abc import Sequence

from .. import wordings as w
from ..drafts import FIRST, OPTION, SECOND, Asked, Phrase, Slot, tied
from ..nouns import Noun
from ..phrases import Speaker
from .labels import about_property, asking, name_of, subject, target

_SHORT_OPPOSITES = (
    ("in front@x (of|)", "behind@x"),
    ("above@x", "below@x"),
    ("on@x", "under@x"),
    ("(larger|bigger)@x", "smaller@x"),
)


def _options(s: Speaker, options: Sequence[Phrase]) -> Phrase:
    if len(options) == 2:
        return s.say("{a} (|||||,) or {b}", a=options[0], b=options[1])
    return s.say("{a} (,|,|,|,|or) {b} (,|) or {c}", a=options[0], b=options[1], c=options[2])


def choose_attribute(s: Speaker) -> Asked:
    """Is the cup red or blue?"""
    name = s.property()
    kind = "" if s.flourish(0.25) else name
    if s.flourish(0.05):
        return _choose_setting(s)
    options = _options(s, [s.attribute(OPTION, kind) for _ in range(2 + s.flourish(0.2))])
    a = s.the(FIRST, s.depth())
    if s.flourish(0.05):
        x, y = (s.attribute(OPTION, kind) for _ in range(2))
        words = s.say("IS {a} {x} (,|) or IS IT {y}", a=a.words, x=x, y=y, plural=a.plural)
        return Asked(words, "choose")
    if s.chance(0.4):
        return Asked(s.say("{q} , {o}", q=about_property(s, name, a), o=options), "choose")
    templates = (
        *["IS {a} made (of|of|from|out of) {o}" if kind == "material" else "IS {a} {o}"] * 3,
        *["IS {a} {o}"] * 3,
        *["DOES {a} (look|look|look|seem|seem to be|appear to be|appear) {o}"] * 2,
        "(is the {t} of {a} (|more|) {o}|DOES {a} have (a|) {o} {t})",
        "how (DOES {a} (look|appear to be|seem to be)|IS {a}) , {o}",
        f"^{w.THINK} ({{a}} IS|the {{t}} of {{a}} is) (|more|) {{o}}",
    )
    words = s.say(*templates, a=a.words, o=options, t=w.words_for(name).noun, plural=a.plural)
    return Asked(words, "choose")


def _choose_setting(s: Speaker) -> Asked:
    """Is it sunny or cloudy?"""
    name = s.pick(("place", "weather"))
    words = s.say(
        "is (it|this)@x {o}",
        "is (it|this)@x a {o} (scene|picture|day|photo)",
        "is the (weather|scene)@x {o}",
        x=FIRST.node("thing"),
        o=_options(s, [s.attribute(OPTION, name) for _ in range(2)]),
    )
    return Asked(words, "choose")


def _named_option(s: Speaker, article: str) -> Phrase:
    noun = s.head(OPTION, "" if s.blocks else "any")
    has_article = article == "the" or not (noun.plural or noun.is_mass or s.flourish(0.15))
    adjectives = s.adjectives(noun.node) if s.flourish(0.15) else []
    return s.say(article * has_article) + adjectives + noun.words


def choose_name(s: Speaker) -> Asked:
    """Which is red, the car or the bus? Is this a cat or a dog?"""
    article = "the" if s.flourish(1 / 3) else "a"
    options = _options(s, [_named_option(s, article) for _ in range(2 + s.flourish(0.3))])
    form = s.weighted(asked=45, named=10, is_a=30 * (article == "a"), this=8, which_is=10)
    if form in ("asked", "named"):
        question = s.pick((subject, subject, subject, target))(s) if form == "asked" else name_of(s)
        return Asked(s.say("{q} , {o}", q=question.words, o=options), "choose")
    if form == "this":
        templates = (
            "is (this|that|it)@x {o}",
            "what is (this|that|it)@x , {o}",
            "is (this|it)@x a (picture|photo|image) of {o}",
        )
        return Asked(s.say(*templates, x=FIRST.node("thing"), o=options), "choose")
    if form == "which_is":
        node = FIRST.node("thing")
        told = s.predicate(Slot(node), s.depth())
        template = "(which|which|what|who)@x (is|is|are) {p} , {o}"
        return Asked(s.say(template, x=node, p=told, o=options), "choose")
    a = s.the(FIRST, s.depth(), "" if s.blocks else s.pick(("category", "category", "person", "")))
    if a.words[0][0] == "the" and s.flourish(0.15):
        a = a._replace(words=s.say(f"the {w.KIND} of") + a.words[1:])
    words = s.say(
        *["IS {a} (|,|) {o}"] * 3,
        "DOES {a} look like {o}",
        "would you call {a} (|,) {o}",
        f"^{w.THINK} {{a}} IS {{o}}",
        a=a.words,
        o=options,
        plural=a.plural,
    )
    return Asked(words, "choose")


def choose_landmark(s: Speaker) -> Asked:
    """Is the ball on the table or on the floor? Is she riding a horse or a bike?"""
    node = FIRST.node("targets")
    a = s.the(Slot(node), s.shallow(0.2), s.pick(("", "person")))
    link = s.link(node, a.being)
    again: Phrase = [(word, None) for word, _ in link] if s.chance(0.4) else []
    x, y = (s.head(OPTION, plural=False).words for _ in range(2))
    article = s.pick(("a", "the"))
    template = f"IS {{a}} {{r}} {article} {{x}} or {{q}} {article} {{y}}"
    return Asked(s.say(template, a=a.words, r=link, q=again, x=x, y=y, plural=a.plural), "choose")


def choose_one(s: Speaker) -> Asked:
    """Which cup is larger, the red one or the blue one?"""
    noun = s.head(FIRST, plural=False)
    if s.chance(0.5):
        order = s.weighted(**w.ORDER_WEIGHTS)
        told = s.say(w.ORDERS[order][2], x=Slot(noun.node).node("rank", order))
    else:
        told = s.predicate(Slot(noun.node), s.depth())
    x, y = (s.attribute(OPTION) for _ in range(2))
    template = "which {a} is {p} , the {x} (one|one|) or the {y} one"
    return Asked(s.say(template, a=noun.words, p=told, x=x, y=y), "choose")


def choose_position(s: Speaker) -> Asked:
    """Is the lamp on the left or on the right?"""
    a = s.the(FIRST, s.depth())
    is_side = s.chance(0.5)
    ends = s.rng.sample(("left", "right") if is_side else ("top", "bottom"), 2)
    x, y = (tied(end, OPTION.node("attribute")) for end in ends)
    on, part = ("on", "side") if is_side else ("(in|in|at)", "(part|part|half)")
    choice = f"{on} the {{x}} ({part}|) or ({on} the|{on} the|the|) {{y}} ({part}|) {w.OF_PICTURE}"
    short = "(the {x} or the {y}|{x} or {y})"
    words = s.say(
        *[f"IS {{a}} {choice}"] * 4,
        *[f"{on} which {part} {w.OF_PICTURE} IS {{a}} , {short}"] * 2,
        f"where (|in {w.PICTURE}) IS {{a}} , {choice}",
        f"(where IS {{a}} , {choice}|{w.THINK} {{a}} IS {choice})",
        f"^which {part} {w.OF_PICTURE} IS {{a}} {on} , (the|) {{x}} or (the|) {{y}}",
        a=a.words,
        x=x,
        y=y,
        plural=a.plural,
    )
    return Asked(words, "choose")


def choose_relation(s: Speaker) -> Asked:
    """Is the cat to the left or to the right of the dog?"""
    a, b = s.the(FIRST, s.depth()), s.the(SECOND, s.depth())
    x, y = OPTION.node("sources"), OPTION.node("sources")
    if s.flourish(0.55):
        one, other = s.rng.sample(("left", "right"), 2)
        lead = s.pick(("to the", "to the", "to the", "on the", ""))
        again = f"({lead}|{lead}|)"
        options = s.say(f"{lead} {one}@x (of|||) or {again} {other}@y of", x=x, y=y)
    elif s.flourish(0.5):
        one, other = s.rng.sample(s.pick(_SHORT_OPPOSITES), 2)
        options = s.say("{a} or {b}", a=s.say(one, x=x), b=s.say(other.replace("(of|)", "of"), x=y))
        options += s.say("than") * ("smaller" in one + other)
    else:
        options = s.say("{a} or {b}", a=s.link(x, a.being), b=s.link(y, a.being))
    templates = (*["IS {a} {o} {b}"] * 8, f"^{w.THINK} {{a}} IS {{o}} {{b}}")
    return Asked(s.say(*templates, a=a.words, b=b.words, o=options, plural=a.plural), "choose")


def choose_clause(s: Speaker) -> Asked:
    """Is the cat in front of the dog or behind it? Is it on the table or under the chair?"""
    a = s.the(FIRST, s.depth(most=1), "person" if not s.blocks and s.chance(1 / 3) else "")
    x, y = OPTION.node("sources"), OPTION.node("sources")
    if s.chance(0.6):
        one, other = s.rng.sample(s.pick(w.OPPOSITES), 2)
        first, second = s.say(one, x=x), s.say(other, x=y)
    else:
        first, second = s.link(x, a.being), s.link(y, a.being)
    if [word for word, node in first if node] == [word for word, node in second if node]:
        s.preamble = []
        return choose_clause(s)
    if s.chance(0.35):
        first += s.the(Slot(x), 0).words
        second += s.the(Slot(y), 0).words
    else:
        b = s.the(SECOND, s.depth(most=1))
        first += b.words
        second = _with_a_pronoun(s, second, b)
    words = s.say(
        *["IS {a} {x} (,||) or {y}"] * 6,
        "IS {a} {x} (,|) or IS {i} {y}",
        "where IS {a} , {x} or {y}",
        f"({w.THINK} {{a}} IS|DOES {{a}} (seem|appear) to be) {{x}} or {{y}}",
        a=a.words,
        x=first,
        y=second,
        i="(he|she)" if a.being == "person" and not a.plural else "IT",
        plural=a.plural,
    )
    return Asked(words, "choose")


def _with_a_pronoun(s: Speaker, link: Phrase, landmark: Noun) -> Phrase:
    """A relation to a landmark that was named already: "behind it", "to her left"."""
    is_person = landmark.being == "person" and not landmark.plural
    sides = [pair for pair in link if pair[0] in ("left", "right") and pair[1]]
    if sides and s.chance(0.25):
        template = f"(to|on) {'(his|her)' if is_person else 'ITS'} {{x}}"
        return s.say(template, x=sides, plural=landmark.plural)
    if s.chance(0.15):
        again = [(word, None) for word, node in landmark.words if node is landmark.node]
        return link + s.say("the") + again if again else link
    if link[-1][0] in ("of", "than", "behind", "below", "above") and s.chance(0.15):
        return link[:-1] if link[-1][0] in ("of", "than") and link[1:] else link
    return link + s.say("(him|her)" if is_person else "THEM", plural=landmark.plural)


def choose_extreme(s: Speaker) -> Asked:
    """Which is larger, the cat or the dog? Which animal is the largest?"""
    order = s.weighted(**w.ORDER_WEIGHTS)
    superlative, _, comparative = w.ORDERS[order]
    if s.chance(0.3):
        wh = asking(s)
        rank = s.say(superlative, x=Slot(wh.node).node("rank", order))
        return Asked(s.say("{w} is (the|the|) {r}", w=wh.words, r=rank), "query", "name")
    either = FIRST.node("either")
    a, b = (s.the(Slot(either, "alternative"), s.shallow(0.2)).words for _ in range(2))
    rank = s.say(comparative, x=Slot(either).node("rank", order))
    if s.chance(0.15):
        node = Slot(either).node("rank", s.pick(("nearest", "nearest", "farthest")))
        way = "(closer|nearer)@x to" if node.argument == "nearest" else "(farther|further)@x from"
        rank = s.say(way, x=node) + s.the(Slot(node), 0).words
    elif s.chance(0.15):
        rank = s.attribute(Slot(either))
    noun = s.head(Slot(either), s.pick(("thing", "category")), False).words
    templates = ("(which|which|what|who|which one|which {n}|which {n}) is {r} , {a} or@x {b}",) * 4
    words = s.say(*templates, "is {a} or@x {b} {r}", a=a, b=b, r=rank, n=noun, x=either)
    return Asked(words, "query", "name")
