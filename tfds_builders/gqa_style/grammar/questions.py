"""Questions that a label answers. Each function draws one, with its readout."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from . import wordings as w
from .drafts import FIRST, SECOND, Phrase, Slot, tied
from .nouns import Noun
from .phrases import Speaker


class Asked(NamedTuple):
    """A question's words, and how its answer is read out."""

    words: Phrase
    readout: str
    argument: str = ""


WHAT = "(what|what|what|which)"
WHAT_IS = "(what IS|what IS|what IS|what IS|what IS|what s)"


def about_property(s: Speaker, name: str, a: Noun) -> Phrase:
    """Asks for one property of a noun phrase."""
    _, noun, adjective = w.PROPERTIES[name]
    templates: Sequence[str] = (
        *[f"{WHAT} {{t}} IS {{a}}"] * 5,
        *["(what is|what is|what is|what s|which is) the {t} of {a}"] * 4,
        f"{WHAT} {{t}} DOES {{a}} have",
        f"{{a}} (IS|IS|HAS|IS of) {WHAT} {{t}}",
        f"(of {WHAT}|{WHAT} {w.KIND} of) {{t}} IS {{a}}",
        f"{WHAT} ({w.KIND} of||) {{t}} {w.THINK} {{a}} (IS|IS|HAS)",
        "(what would you call|name|tell me|identify|give|describe) the {t} of {a}",
        f"(what would you call|what is) the {w.KIND} of {{t}} (of {{a}}|that {{a}} (IS|HAS))",
        "(what {t} {a} IS|the {t} of {a} is what|{t} of {a}|what IS {a} s {t})",
        "~what {t} DOES {a} (appear|seem) to be" if s.chance(0.3) else "what {t} IS {a}",
    )
    if a.words[0][0] in ("it", "they") and s.chance(0.4):
        templates = ("what is ITS {t}",)
    elif adjective and s.chance(0.3 if name == "size" else 0.65):
        templates = (*["how {h} IS {a}"] * 6, f"how {{h}} {w.THINK} {{a}} IS", "{a} IS how {h}")
    elif name == "material" and s.chance(0.6):
        made = "made (of|of|of|of|from|out of)"
        templates = (
            *[f"({WHAT_IS}|{WHAT_IS}|{WHAT} ({w.KIND} of||) material IS) {{a}} {made}"] * 4,
            f"{{a}} IS {made} (what|what|{WHAT} material)",
            f"{WHAT} ({w.KIND} of|) material (is|was) used (to make|for|in) {{a}}",
            f"(what|{WHAT} material) makes up {{a}}",
            f"(what {w.THINK} {{a}} IS {made}|of what IS {{a}} made)",
            f"what (would you call|is) the ({w.KIND} of|) material (that|) {{a}} IS ({made}|)",
        )
    elif name == "activity":
        templates = (*[f"{WHAT_IS} {{a}} doing"] * 4, "{a} IS doing what", "what DOES {a} do")
        templates = (*templates, f"what {w.THINK} ({{a}} IS|IS {{a}}) doing")
        templates = (
            *templates,
            f"{WHAT} ({w.KIND} of|) {{t}} IS {{a}} (doing|performing|engaged in)",
        )
    elif name == "mood" and s.chance(0.5):
        templates = ("how DOES {a} feel", "how IS {a} feeling")
    return s.say(*templates, a=a.words, t=noun, h=adjective, plural=a.plural)


def property_of(s: Speaker) -> Asked:
    """What color is the cup?"""
    name = "activity" if not s.blocks and s.chance(0.06) else s.property()
    if s.chance(0.08 if s.blocks else 0.03) and name != "activity":
        if s.blocks and s.chance(0.3):
            node = FIRST.node("thing")
            told = s.relation(Slot(node), 1)
            return Asked(s.say(f"{WHAT} {name}@x is {{p}}", x=node, p=told), "query", name)
        a = s.bare(FIRST, 0, plural=False)
        told = s.predicate(Slot(a.node), max(s.depth(), 1), a.being)
        words = s.say(
            f"{WHAT} {{t}} (of|) {{a}} is {{p}}", t=w.PROPERTIES[name][1], a=a.words, p=told
        )
        return Asked(words, "query", name)
    sort = s.pick(("person", "animal", "person")) if name in ("activity", "pose", "mood") else ""
    a = s.the(FIRST, s.depth(), sort)
    if s.chance(0.015):
        words = s.say(
            "how IS {a}", "what IS {a} like", "how DOES {a} look", a=a.words, plural=a.plural
        )
        return Asked(words, "query", "any")
    return Asked(about_property(s, name, a), "query", name)


def asking(s: Speaker) -> Noun:
    """The phrase that asks: "who", "what", "which kind of animal"."""
    form = s.weighted(what=30, who=0 if s.blocks else 25, kind=30, which=15)
    if form == "what":
        node = FIRST.node("thing")
        return Noun(tied("what", node), node)
    if form == "who":
        node = FIRST.node("name")
        words = s.say(*["who@x"] * 14, f"who@x in {w.PICTURE}", x=node)
        return Noun(words, node, False, "person")
    noun = s.head(FIRST, "category" if not s.blocks and s.chance(0.7) else "", s.chance(0.1))
    words = (s.adjectives(noun.node) if s.chance(0.3) else []) + noun.words
    lead = f"{WHAT} {w.KIND} of" if form == "kind" else "(what|which|what|which|which of the)"
    return noun._replace(words=s.say(lead) + words)


def owner(s: Speaker) -> Asked:
    """Whose shirt is blue?"""
    node = FIRST.node("sources")
    a = s.bare(Slot(node), 0)
    told = s.predicate(Slot(a.node), s.depth(), a.being) if s.chance(0.7) else s.say("THIS")
    words = s.say("whose@x {a} IS {p}", x=node, a=a.words, p=told, plural=a.plural)
    return Asked(words, "query", "name")


def subject(s: Speaker) -> Asked:
    """Who is wearing a hat? Which furniture is not red?"""
    wh = asking(s)
    slot, depth = Slot(wh.node), s.depth() + s.chance(0.6)
    think = w.THINK if s.chance(0.06) else ""
    if s.chance(0.18 if wh.being else 0.08):
        told = s.action(slot, depth, wh.being, wh.plural)
        return Asked(s.say("{a} {k} {p}", a=wh.words, k=think, p=told), "query", "name")
    negated = s.chance(0.03 if depth else 0.35)
    if wh.being and not depth and s.chance(0.6):
        told = s.attribute(slot, "activity", negated)
    else:
        told = s.predicate(slot, depth, wh.being, negated)
    if wh.words[-1][0] == "what" and told[0][0] == "a":
        s.preamble = []
        return subject(s)
    verb = "(IS not|IS not|ISN t)" if negated else "IS"
    if len(wh.words) > 1 and depth and not think and not negated and s.chance(0.06):
        verb = "(do you see|can you see|IS there|can be seen|IS shown|IS it that IS)"
    if len(wh.words) == 1 and not think and not negated and s.chance(0.15):
        verb = "(s|s|s|is it that is|is there|can you see|can be seen|do you see)"
    words = s.say(f"{{a}} {{k}} {verb} {{p}}", a=wh.words, k=think, p=told, plural=wh.plural)
    return Asked(words, "query", "name")


def target(s: Speaker) -> Asked:
    """What is the man holding? On what kind of furniture is the cat?"""
    wh = asking(s)
    node = Slot(wh.node).node("targets")
    a = s.the(Slot(node), s.depth(), "" if s.blocks or s.chance(0.5) else "person")
    form = s.weighted(
        stranded=62, does=12 if a.being else 3, in_place=14, fronted=7, think=5, told=4
    )
    if form == "does":
        link = s.verb(node, a.being, "base")
    elif form == "fronted":
        link = s.preposition(node)
    else:
        link = s.stranded(node, a.being)
    template = {
        "stranded": "{w} (IS|IS|IS|IS|IS|s) {a} {r}" if len(wh.words) == 1 else "{w} IS {a} {r}",
        "does": "{w} DOES {a} {r}",
        "in_place": "{a} IS {r} {w}",
        "fronted": "{r} {w} IS {a} (||||sitting|standing|lying|located|hanging|parked)",
        "told": "(tell me|do you know|can you (tell|see)|i want to know) {w} {a} IS {r}",
        "think": f"{{w}} {w.THINK} {{a}} IS {{r}}",
    }[form]
    if a.being and form in ("stranded", "does") and s.chance(0.08):
        template += f" {w.ON_THE_BODY}"
    return Asked(s.say(template, w=wh.words, a=a.words, r=link, plural=a.plural), "query", "name")


def name_of(s: Speaker) -> Asked:
    """What is the animal on the grass called?"""
    sort = "" if s.blocks else s.pick(("category", "category", "category", "thing", ""))
    if s.chance(0.2):
        a = s.head(FIRST, "category", s.chance(0.15))
        template = (
            f"{WHAT} ({w.KIND} of|) {{a}} (IS (IT|THIS|THAT)|IS (shown|pictured|there|visible)|"
            f"IS in {w.PICTURE}|IS (THIS|THAT|IT)|"
            f"(do|can) you see|IS (shown|seen) in {w.PICTURE})"
        )
        return Asked(s.say(template, a=a.words, plural=a.plural), "query", "name")
    a = s.the(FIRST, s.depth() + s.chance(0.4), sort)
    words = s.say(
        *[f"{WHAT_IS} {{a}}"] * 4,
        *[f"({WHAT_IS}|{WHAT_IS}|how IS) {{a}} called"] * 2,
        f"((what|how) {{a}} IS called|what {w.THINK} ({{a}} IS|IS {{a}}) (called|))",
        *["(what is|what is|what s) the name of {a}"] * 2,
        "(what (do|would) you call|name|identify) {a}",
        f"({WHAT} {w.KIND} (of (thing|object)|) IS {{a}}|who IS {{a}}|{{a}} IS (called|) what)",
        "~what IS {a} known as" if s.chance(0.3) else "what IS {a}",
        a=a.words,
        plural=a.plural,
    )
    return Asked(words, "query", "name")


def where(s: Speaker) -> Asked:
    """Where is the cat?"""
    a = s.the(FIRST, s.depth(), s.pick(("", "", "person")))
    doing = "(sitting|standing|lying|walking|playing|parked|located|placed|hanging|flying|riding|"
    doing += "sleeping|running|swimming|grazing|waiting|skiing|resting|eating|kept)"
    words = s.say(
        *["where (IS|IS|IS|IS|s) {a}"] * 5,
        *[f"where IS {{a}} {doing}"] * 3,
        f"{{a}} IS ({doing}|) where",
        f"(where {w.THINK} {{a}} IS|where {{a}} IS|where can (i|you|we) (find|see) {{a}})",
        "(where DOES {a} (sit|stand|lie|walk|play)|what is the (location|position) of {a})",
        "~whereabouts IS {a}" if s.chance(0.3) else "where IS {a}",
        a=a.words,
        plural=a.plural,
    )
    return Asked(words, "where")


def side(s: Speaker) -> Asked:
    """On which side of the picture is the lamp?"""
    a = s.the(FIRST, s.depth())
    words = s.say(
        *[f"on {WHAT} side {w.OF_PICTURE} IS {{a}}", f"on which side {w.OF_PICTURE} IS {{a}}"],
        *[f"(which|what) side {w.OF_PICTURE} IS {{a}} (on|on|on|located on|)"] * 2,
        f"({{a}} IS on {WHAT} side {w.OF_PICTURE}|on which side {w.THINK} {{a}} IS)",
        a=a.words,
        plural=a.plural,
    )
    return Asked(words, "query", "side")


def setting(s: Speaker) -> Asked:
    """How is the weather? Which room is this?"""
    if s.chance(0.2):
        node = FIRST.node("name")
        words = s.say(
            f"{WHAT} ({w.KIND} of|) room@x (is (it|this|that|shown)|are we in|"
            f"was {w.PICTURE} taken (in|at))",
            x=node,
        )
        return Asked(words, "query", "name")
    if s.chance(0.5):
        words = s.say(
            "(how is|how s|what is) the weather@x (like|like|||today|outside)",
            f"what ({w.KIND} of|) weather@x (is (it|this|shown)|do you see)",
            "what (is|s) the weather@x like",
            x=FIRST.node("thing"),
        )
        return Asked(words, "query", "weather")
    words = s.say(
        f"{WHAT} ({w.KIND} of|) (place|location|setting)@x is (it|this|that|shown|pictured)",
        f"where@x (is (this|it|this place)|are we|(was|is) {w.PICTURE} taken)",
        x=FIRST.node("thing"),
    )
    return Asked(words, "query", "place")


def common(s: Speaker) -> Asked:
    """What do the cup and the plate have in common?"""
    a, b = s.the(FIRST, s.chance(0.2)), s.the(SECOND, s.chance(0.3))
    words = s.say(
        *["what do (both||) {a} and {b} have in common"] * 3,
        "what is (common to|shared by|the same (about|for)) {a} and {b}",
        "(how|in what way) are {a} and {b} (alike|similar)",
        a=a.words,
        b=b.words,
    )
    return Asked(words, "common")


def too_intricate(s: Speaker) -> Asked:
    """Are there twice as many cups as plates? The graph would tell, but no parse says it."""
    a, b = s.the(FIRST, 0), s.the(FIRST, 0)
    c, d = (s.bare(FIRST, 0, plural=True).words for _ in range(2))
    p, q = (s.predicate(FIRST, s.chance(0.3)) for _ in range(2))
    words = s.say(
        *w.TOO_INTRICATE,
        a=a.words,
        b=b.words,
        c=c,
        d=d,
        e=s.bare(FIRST, 0, plural=False).words,
        p=p,
        q=q,
        n="(two|two|three|three|four|five|six|ten|2|3|4|7|9|12)",
        x=about_property(s, s.property(), a),
        y=about_property(s, s.property(), b),
        plural=a.plural,
    )
    s.preamble = []
    return Asked([(word, None) for word, _ in words], "unknown")


def unanswerable(s: Speaker) -> Asked:
    """Why is the sky blue? Or words in no order."""
    a, b = s.the(FIRST, s.chance(0.2)), s.a(SECOND, 0)
    told = s.predicate(FIRST, s.chance(0.5))
    if s.chance(0.3):
        words = s.say("(what|is|how|the|of|) {a} {p} {b}", a=a.words, b=b.words, p=told)
        s.rng.shuffle(words)
        words = words[: s.rng.randint(1, 9)]
    elif s.chance(0.1):
        words = [(s.made_up_word(), None) for _ in range(s.rng.randint(1, 4))]
    else:
        words = s.say(*w.UNANSWERABLE, a=a.words, b=b.words, p=told, plural=a.plural)
    s.preamble = []
    return Asked([(word, None) for word, _ in words], "unknown")
