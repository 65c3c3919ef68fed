"""Casual questions about a photo: with pronouns, and about the photo as a whole."""

from __future__ import annotations

import random
from collections.abc import Callable

from .. import wordings as w
from ..drafts import FIRST, OPTION, SECOND, TEST, Asked, Node, Slot
from ..nouns import Noun
from ..phrases import Speaker
from ..wordings import WHAT, WHAT_IS
from . import choices, counts, existence, labels, yes_no

_OWNED = (
    "(shirt|top|jacket|coat|hat|cap|helmet|hair|pants|shorts|shoes|dress|tie|bag|glasses|dog|"
    "bike|sweater|jersey|uniform|board|umbrella|eyes|gloves|outfit|suit|skirt|socks|beard)"
)
_SPORTS = "(tennis|baseball|soccer|football|frisbee|basketball|golf|hockey|video@y game|wii)"
_TIMES = "(day|night|day|night|daytime|nighttime|night@y time|day@y time|evening|morning|sunset)"
_SEASONS = "(winter|summer|winter|summer|spring|fall|autumn|wintertime)"
_PLACES = (
    "(kitchen|bathroom|bedroom|living@y room|office|restaurant|city|park|beach|zoo|farm|airport|"
    "countryside|street|hotel|store|forest|train@y station|home|market)"
)
_PHOTO = "(this@x|this@x|it@x|(this|the) (photo|picture|image|scene|shot)@x)"
_HERE = f"(||||here|in {w.PICTURE})"


class Chatter(Speaker):
    """Speaks of what is in plain view: briefly, and with "he", "it", "they" and "her hat"."""

    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng, blocks=False)
        self._may_introduce = False

    def depth(self, deeper: float = 0.0, most: int = 5) -> int:
        return min(self.shallow(0.15), most) + self.chance(deeper)

    def the(self, slot: Slot, depth: int, sort: str = "", plural: bool | None = None) -> Noun:
        form = self.weighted(
            he=30 * (sort in ("", "person") and not plural),
            it=12 * (sort != "person" and not plural),
            they=14 * (plural is not False),
            his=22 * (sort != "person"),
            the=35,
        )
        is_object = slot.parent is not None and slot.parent.operation != "targets"
        if form == "he":
            node = Node("name", *slot, definite=True)
            words = self.say("(him|her)@x" if is_object else "(he|she)@x", x=node)
            return Noun(words, node, False, "person")
        if form == "it":
            node = slot.node("thing")
            return Noun(self.say("(it|it|it|this|that)@x", x=node), node, False, "animal")
        if form == "they":
            node = slot.node("thing")
            words = self.say("them@x" if is_object else "(they|they|they|these)@x", x=node)
            return Noun(words, node, True, "person")
        return (
            self._owned(slot, plural) if form == "his" else super().the(slot, depth, sort, plural)
        )

    def _owned(self, slot: Slot, plural: bool | None) -> Noun:
        """Such as "her red hat". "Its" and "their" leave the owner open."""
        noun = self.head(slot, "", plural, definite=True)
        if plural is None and self.chance(0.6):
            words = self.say(f"{_OWNED}@x", x=noun.node)
            noun = Noun(words, noun.node, words[0][0].endswith("s") and words[0][0] != "dress")
            noun.node.operation = "name"
        owner = self.say("(his@x|her@x|his@x|her@x|its|their)", x=Slot(noun.node).node("owner"))
        described = self.adjectives(noun.node) if self.chance(0.2) else []
        return noun._replace(words=owner + described + noun.words)


def sport(s: Speaker) -> Asked:
    """What sport is this? What are they playing? Is he playing tennis?"""
    form = s.weighted(shown=4, played=4, what=2, whether=2)
    if form == "shown":
        template = (
            f"{WHAT} ({w.KIND} of||) (sport|sport|game)@x is "
            f"(this|this|it|that|shown|pictured|depicted|being (played|played|shown)) {_HERE}"
        )
        return Asked(s.say(template, x=FIRST.node("name")), "query", "name")
    if form == "whether":
        a, link = s.the(FIRST, 0, "person"), TEST.node("sources")
        template = f"IS {{a}} playing@x {_SPORTS}@y"
        words = s.say(template, a=a.words, x=link, y=Slot(link).node("name"), plural=a.plural)
        return Asked(words, "verify")
    node = FIRST.node("name" if form == "played" else "thing")
    link = Slot(node).node("targets")
    a = s.the(Slot(link), s.depth(), "person")
    template = "what@x (IS {a} playing@y|IS {a} playing@y|DOES {a} play@y)"
    if form == "played":
        template = (
            f"{WHAT} ({w.KIND} of|||) (sport|sport|game)@x "
            "(IS {a} (playing|playing|playing|doing|practicing|watching)@y|DOES {a} play@y)"
        )
    return Asked(s.say(template, a=a.words, x=node, y=link, plural=a.plural), "query", "name")


def occasion(s: Speaker) -> Asked:
    """What season is it? Which room of the house is this? What is going on?"""
    form = s.weighted(time=4, room=3, activity=1, subject=1.5, place=2)
    node = FIRST.node("name" if form in ("time", "room") else "thing")
    template, argument = {
        "time": (
            f"{WHAT} (season@x|season@x|time@x of@x (the|||) (day|day|year)@x) "
            f"(is (it|it|this|shown) {_HERE}|was (this|{w.PICTURE}) taken (in|)|does it look like)",
            "name",
        ),
        "room": (
            f"{WHAT} ({w.KIND} of||) room@x ((of|in) (the|a) house|||) is (this|it|shown|pictured)",
            "name",
        ),
        "activity": (
            f"what (is|s) (happening@x|going@x on) {_HERE}",
            "activity",
        ),
        "subject": (
            "what (is|s) (this@x|that@x|this@x a (picture|photo) of|"
            "(shown|) in (this|the) (picture|photo|image)@x)",
            "name",
        ),
        "place": (
            "where@x (was|is) (this|this|it|(this|the) (photo|picture)) (taken|taken|shot|)",
            "place",
        ),
    }[form]
    return Asked(s.say(template, x=node), "query", argument)


def setting(s: Speaker) -> Asked:
    """Was this taken at night? Is this a city or the countryside? Is it cloudy out?"""
    form = s.weighted(time=5, season=2, place=3, weather=3, colors=0.7)
    subject, operation = (
        FIRST.node("thing"),
        "attribute" if form in ("weather", "colors") else "name",
    )
    template = {
        "time": f"(is {_PHOTO} {{v}} {_HERE}|(was|is) {_PHOTO} taken (at|during the|in the) {{v}})",
        "season": f"(is (it|this)@x {{v}} {_HERE}|(was|is) {_PHOTO} taken (in|during) {{v}})",
        "place": f"((is|was) {_PHOTO} (taken|) (in|at|on) (a|a|the) {{v}}|is {_PHOTO} a {{v}})",
        "weather": "(is it@x {v} (out|outside|outside|there)|does it@x look {v} (out|outside|)|"
        f"(was|is) {_PHOTO} taken (on a {{v}} day|{{v}}))",
        "colors": f"(is {_PHOTO} (in||) {{v}}|is this@x a {{v}} (photo|picture|image))",
    }[form]
    value = {
        "time": f"({_TIMES}|{_TIMES}|{_TIMES}|dark@y (out|outside))",
        "season": _SEASONS,
        "place": _PLACES,
        "weather": "(sunny|cloudy|raining|snowing|foggy|windy|overcast|indoors|outdoors)",
        "colors": "(black@y and@y white|black@y and@y white|color)",
    }[form]
    if s.chance(0.7):
        tested = s.say(f"{value}@y", y=TEST.node(operation))
        return Asked(s.say(template, x=subject, v=tested), "verify")
    a, b = (s.say(f"{value}@y", y=OPTION.node(operation)) for _ in range(2))
    again = "(a|the|in the|)" if form == "place" else "(|||at|in the)"
    return Asked(s.say(template, x=subject, v=a + s.say(f"or {again}") + b), "choose")


def held(s: Speaker) -> Asked:
    """What is in her hand? What has the man got in his hands?"""
    node = FIRST.node("thing")
    link = Slot(node).node("targets")
    part = "(hand|hand|hands|hands|arms|mouth)@y"
    if s.chance(0.5):
        owner = Node("name", link, definite=True)
        template = f"what@x (is|s) (that|||) in@y (his|her)@z {part}"
        return Asked(s.say(template, x=node, y=link, z=owner), "query", "name")
    a = s.the(Slot(link), s.depth(), s.pick(("person", "person", "animal")))
    template = f"what@x (DOES {{a}} have|(HAS|s) {{a}} got) in@y (his|her|their|its) {part}"
    if a.words[0][0] == "the" and s.chance(0.6):
        template = f"what@x (is|s) in@y {{a}} s {part}"
    return Asked(s.say(template, a=a.words, x=node, y=link, plural=a.plural), "query", "name")


def worn(s: Speaker) -> Asked:
    """What is on his head? What is she wearing around her neck?"""
    node = FIRST.node("name")
    on, part = s.pick((("on", "(head|head|head|feet|feet|face|back|wrist)"), ("around", "neck")))
    if s.chance(0.4):
        template = f"{WHAT_IS} {on}@x (his|her)@y {part}@x"
        return Asked(s.say(template, x=node, y=Slot(node).node("owner")), "query", "name")
    link = Slot(node).node("targets")
    a = s.the(Slot(link), s.depth(), "person")
    template = (
        "what (IS {a} wearing@y|DOES {a} have@y|(HAS|s) {a} got@y) "
        f"{on}@x (his|her|their) {part}@x"
    )
    if a.words[0][0] == "the" and s.chance(0.4):
        template = f"{WHAT_IS} {on}@x {{a}} s@y {part}@x"
    return Asked(s.say(template, a=a.words, x=node, y=link, plural=a.plural), "query", "name")


def loosely(s: Speaker) -> Asked:
    """Are there a lot of people? Is either of them smiling? What is in the distance?"""
    form = s.weighted(many=3, around=2, any=2, distance=1.5, visible=2)
    if form == "distance":
        node = FIRST.node("thing")
        template = "what@x (is|s|can you see) (off|||) in the (distance|background|foreground)@y"
        return Asked(s.say(template, x=node, y=Slot(node).node("attribute")), "query", "name")
    if form == "any":
        node = FIRST.node("thing")
        told = s.predicate(Slot(node), s.shallow(0.6), "person")
        return Asked(s.say("(is|are) (either|any|one) of them@x {p}", x=node, p=told), "exist")
    a = s.bare(FIRST, 0, plural=True).words
    if form == "many":
        template = f"are there (a lot@x of|lots@x of|many@x|plenty@x of) {{a}} {_HERE}"
        return Asked(s.say(template, a=a, x=SECOND.node("number", "5")), "at_least")
    if form == "around":
        return Asked(s.say("are there (any|) {a} (around|about|nearby)", a=a), "exist")
    seen = "(can be seen|are (visible|shown|pictured|seen|present|showing)|appear|can you count)"
    return Asked(s.say(f"how many {{a}} {seen} {_HERE}", a=a), "count")


_FAMILIES: dict[Callable[[Speaker], Asked], float] = {
    sport: 7,
    occasion: 7,
    setting: 10,
    held: 4,
    worn: 4,
    loosely: 6,
    labels.property_of: 18,
    labels.target: 12,
    labels.subject: 4,
    labels.where: 3,
    yes_no.verify: 22,
    choices.choose_attribute: 2,
    existence.exist: 4,
    counts.count: 4,
}


def draw(s: Chatter) -> Asked:
    """One question. Those are passed over in which "its" took the place of the subject."""
    while True:
        asked = list(_FAMILIES)[s.index(list(_FAMILIES.values()))](s)
        if any(node.role == FIRST.role for node in asked.nodes()):
            return asked
