"""Questions that a label answers."""

from __future__ import annotations

from .. import wordings as w
from ..drafts import FIRST, SECOND, Asked, Node, Phrase, Slot, tied
from ..nouns import Noun
from ..phrases import Speaker
from ..wordings import WHAT, WHAT_IS

_MADE = "made (of|of|of|of|from|out of)"
# Ways to ask for a property of {a}, whose noun is {t} and whose adjective is {h}.
_BY_NOUN = (
    *[f"{WHAT} {{t}} IS {{a}}"] * 5,
    *["(what is|what is|what is|what s|which is) the {t} of {a}"] * 4,
    f"{WHAT} {{t}} DOES {{a}} have",
    f"^{{a}} (IS|IS|HAS|IS of) {WHAT} {{t}}",
    f"(of {WHAT}|{WHAT} {w.KIND} of) {{t}} IS {{a}}",
    f"{WHAT} ({w.KIND} of||) {{t}} {w.THINK} {{a}} (IS|IS|HAS)",
    "(what would you call|name|tell me|identify|give|describe) the {t} of {a}",
    f"(what would you call|what is) the {w.KIND} of {{t}} (of {{a}}|that {{a}} (IS|HAS))",
    "(what {t} {a} IS|the {t} of {a} is what|{t} of {a}|what IS {a} s {t})",
    "~what {t} DOES {a} (appear|seem) to be",
)
_BY_ADJECTIVE = (*["how {h} IS {a}"] * 6, f"how {{h}} {w.THINK} {{a}} IS", "^{a} IS how {h}")
_MATERIAL = (
    *[f"({WHAT_IS}|{WHAT_IS}|{WHAT} ({w.KIND} of||) material IS) {{a}} {_MADE}"] * 4,
    f"{WHAT} (|{w.KIND} of) material (is|was) used (to make|for|in) {{a}}",
    f"(what {w.THINK} {{a}} IS {_MADE}|of what IS {{a}} made)",
    f"{{a}} IS {_MADE} (what|what|{WHAT} material)",
    f"^({WHAT} material|what) makes up {{a}}",
    f"what (would you call|is) the ({w.KIND} of|) material (that|) {{a}} IS ({_MADE}|)",
)
_ACTIVITY = (
    *[f"{WHAT_IS} {{a}} doing"] * 4,
    f"what {w.THINK} ({{a}} IS|IS {{a}}) doing",
    f"{WHAT} (|{w.KIND} of) {{t}} IS {{a}} (doing|performing|engaged in)",
    "^{a} IS doing what",
    "what DOES {a} do",
)


def about_property(s: Speaker, name: str, a: Noun) -> Phrase:
    """Asks for one property of a noun phrase."""
    _, noun, adjective = w.words_for(name)
    templates: tuple[str, ...] = _BY_NOUN
    if a.words[0][0] in ("it", "they") and s.chance(0.4):
        templates = ("what is ITS {t}",)
    elif adjective and s.chance(0.3 if name == "size" else 0.65):
        templates = _BY_ADJECTIVE
    elif name == "material" and s.chance(0.6):
        templates = _MATERIAL
    elif name == "activity":
        templates = _ACTIVITY
    elif name == "mood" and s.flourish(0.5):
        templates = ("how DOES {a} feel", "how IS {a} feeling")
    return s.say(*templates, a=a.words, t=noun, h=adjective, plural=a.plural)


def property_of(s: Speaker) -> Asked:
    """What color is the cup?"""
    name = "activity" if not s.blocks and s.flourish(0.06) else s.property()
    if name != "activity" and s.flourish(0.08 if s.blocks else 0.03):
        return Asked(_which_property(s, name), "query", name)
    sort = s.pick(("person", "animal", "person")) if name in ("activity", "pose", "mood") else ""
    a = s.the(FIRST, s.depth(), sort)
    if s.flourish(0.015):
        template = "(how IS {a}|what IS {a} like|how DOES {a} look)"
        return Asked(s.say(template, a=a.words, plural=a.plural), "query", "any")
    return Asked(about_property(s, name, a), "query", name)


def _which_property(s: Speaker, name: str) -> Phrase:
    """What color cup is on the table?"""
    if s.blocks and s.chance(0.3):
        node = FIRST.node("thing")
        return s.say(f"{WHAT} {name}@x is {{p}}", x=node, p=s.relation(Slot(node), 1))
    a = s.bare(FIRST, 0, plural=False)
    told = s.predicate(Slot(a.node), max(s.depth(), 1), a.being)
    return s.say(f"{WHAT} {{t}} (of|) {{a}} is {{p}}", t=w.words_for(name).noun, a=a.words, p=told)


def asking(s: Speaker) -> Noun:
    """The phrase that asks: "who", "what", "which kind of animal"."""
    form = s.weighted(what=30, who=0 if s.blocks else 25, kind=30, which=15)
    if form == "what":
        node = FIRST.node("thing")
        return Noun(tied("what", node), node)
    if form == "who":
        node = Node("name", *FIRST, label="person")
        words = s.say(f"who@x in {w.PICTURE}" if s.flourish(0.07) else "who@x", x=node)
        return Noun(words, node, False, "person")
    noun = s.head(FIRST, "" if s.blocks or s.flourish(0.3) else "category", s.flourish(0.1))
    name = [pair for pair in noun.words if pair[1] or form != "kind"]  # No "kind of piece of".
    words = (s.adjectives(noun.node) if s.flourish(0.3) else []) + name
    lead = f"{WHAT} {w.KIND} of" if form == "kind" else "(which|what|which|what|which of the)"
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
    slot, depth = Slot(wh.node), s.depth(deeper=0.6)
    think = w.THINK if s.takes_test_wording(0.06) else ""
    if s.flourish(0.18 if wh.being else 0.08):
        told = s.action(slot, depth, wh.being, wh.plural)
        return Asked(s.say("{a} {k} {p}", a=wh.words, k=think, p=told), "query", "name")
    negated = s.flourish(0.03 if depth else 0.35)
    if wh.being and not depth and s.flourish(0.6):
        told = s.attribute(slot, "activity", negated)
    else:
        told = s.predicate(slot, depth, wh.being, negated)
    if wh.words[-1][0] == "what" and told[0][0] == "a":  # It would ask for a definition.
        s.preamble = []
        return subject(s)
    verb = "(IS not|IS not|ISN t)" if negated else "IS" if think else _is_seen(s, wh, depth)
    words = s.say(f"{{a}} {{k}} {verb} {{p}}", a=wh.words, k=think, p=told, plural=wh.plural)
    return Asked(words, "query", "name")


def _is_seen(s: Speaker, wh: Noun, depth: int) -> str:
    """The template of "is" after the phrase that asks, or of what may stand for it."""
    if len(wh.words) > 1 and depth and s.flourish(0.06):
        return "(do you see|can you see|IS there|can be seen|IS shown|IS it that IS)"
    if len(wh.words) == 1 and s.flourish(0.15):
        return "(s|s|s|is it that is|is there|can you see|can be seen|do you see)"
    return "IS"


def target(s: Speaker) -> Asked:
    """What is the man holding? On what kind of furniture is the cat?"""
    wh = asking(s)
    node = Slot(wh.node).node("targets")
    a = s.the(Slot(node), s.depth(), "" if s.blocks or s.chance(0.5) else "person")
    form = "in_place"
    if not s.takes_test_wording(0.14):
        form = s.weighted(stranded=62, does=12 if a.being else 3, fronted=7, think=5, told=4)
    if form == "does":
        link = s.verb(node, a.being, "base")
    else:
        link = s.preposition(node) if form == "fronted" else s.stranded(node, a.being)
    template = {
        "stranded": "{w} (IS|IS|IS|IS|IS|s) {a} {r}" if len(wh.words) == 1 else "{w} IS {a} {r}",
        "does": "{w} DOES {a} {r}",
        "in_place": "{a} IS {r} {w}",
        "fronted": "{r} {w} IS {a} (||||sitting|standing|lying|located|hanging|parked)",
        "told": "(tell me|do you know|can you (tell|see)|i want to know) {w} {a} IS {r}",
        "think": f"{{w}} {w.THINK} {{a}} IS {{r}}",
    }[form]
    if a.being and form in ("stranded", "does") and s.flourish(0.08):
        template += f" {w.ON_THE_BODY}"
    return Asked(s.say(template, w=wh.words, a=a.words, r=link, plural=a.plural), "query", "name")


def name_of(s: Speaker) -> Asked:
    """What is the animal on the grass called?"""
    if s.flourish(0.2):
        a = s.head(FIRST, "category", s.chance(0.15))
        template = (
            f"{WHAT} ({w.KIND} of|) {{a}} (IS (IT|THIS|THAT)|IS (shown|pictured|there|visible)|"
            f"IS in {w.PICTURE}|IS (THIS|THAT|IT)|"
            f"(do|can) you see|IS (shown|seen) in {w.PICTURE})"
        )
        return Asked(s.say(template, a=a.words, plural=a.plural), "query", "name")
    sort = "" if s.blocks else s.pick(("category", "category", "category", "thing", ""))
    a = s.the(FIRST, s.depth(deeper=0.4), sort)
    words = s.say(
        *[f"{WHAT_IS} {{a}}"] * 4,
        *["(what is|what is|what s) the name of {a}"] * 2,
        "(what (do|would) you call|name|identify) {a}",
        *[f"^({WHAT_IS}|{WHAT_IS}|how IS) {{a}} called"] * 2,
        f"((what|how) {{a}} IS called|what {w.THINK} ({{a}} IS|IS {{a}}) (called|))",
        f"({WHAT} {w.KIND} (of (thing|object)|) IS {{a}}|who IS {{a}}|{{a}} IS (called|) what)",
        "~what IS {a} known as",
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
        "~whereabouts IS {a}",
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
        f"^({{a}} IS on {WHAT} side {w.OF_PICTURE}|on which side {w.THINK} {{a}} IS)",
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
    a, b = s.the(FIRST, s.shallow(0.2)), s.the(SECOND, s.shallow(0.3))
    words = s.say(
        *["what do (|both|) {a} and {b} have in common"] * 3,
        "what is (common to|shared by|the same (about|for)) {a} and {b}",
        "^(how|in what way) are {a} and {b} (alike|similar)",
        a=a.words,
        b=b.words,
    )
    return Asked(words, "common")
