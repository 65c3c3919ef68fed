"""Whole questions about a scene with time."""

from __future__ import annotations

from collections.abc import Callable

from alignnet_io.scenes import parses

from .. import wordings as still
from ..drafts import FIRST, OPTION, SECOND, TEST, Asked, Node, Phrase, Slot, tied
from ..families import amounts, labels
from ..nouns import Noun
from ..phrases import Speaker
from . import wordings as w
from .narrator import Narrator

_PAST = {"is": "was", "are": "were", "does": "did", "do": "did", "doesn": "didn"}
_MOMENTARY = ("entering", "leaving", "returning", "appearing", "starting", "stopping")
_TAKES_A_TIME = ("count", "exist", "verify", "all", "query", "choose", *amounts.READOUTS)


def draw(s: Narrator, still_family: Callable[[Speaker], Asked]) -> Asked:
    """A question of any kind. One of `still_family` may have a time added."""
    if s.chance(0.3):
        asked = _with_a_time(s, still_family(s))
    else:
        asked = list(_FAMILIES)[s.index(list(_FAMILIES.values()))](s)
    if asked.readout != "unknown" and s.chance(0.15):
        asked = _with(s, asked, s.say(w.IN_VIDEO), 0.15)
    return in_its_tense(s, asked)


def in_its_tense(s: Narrator, asked: Asked) -> Asked:
    """The same question, with "was" and "did" if it is in the past."""
    changed = _PAST if s.is_past else {}
    return asked._replace(words=[(w if n else changed.get(w, w), n) for w, n in asked.words])


def _with(s: Narrator, asked: Asked, phrase: Phrase, fronted: float) -> Asked:
    is_fronted = s.flourish(fronted)
    return asked._replace(
        words=phrase + s.say(",") + asked.words if is_fronted else asked.words + phrase
    )


def _with_a_time(s: Narrator, asked: Asked, probability: float = 0.7) -> Asked:
    """Adds a time, before or after the whole question, unless it has one."""
    roots = {node.role: node for node in reversed(asked.nodes()) if node.parent is None}
    is_placed = asked.readout == "where" or asked.argument == "side"
    if "first" not in roots or not (is_placed or asked.readout in _TAKES_A_TIME):
        return asked
    if any(node.operation == "time" for node in asked.nodes()) or not s.wants(probability):
        return asked
    if is_placed:
        asked = asked._replace(readout="place", argument=asked.argument or "latest")
    last = next(node for _, node in reversed(asked.words) if node)
    is_event = last.argument in parses.EVENTS and not last.role
    return _with(s, asked, s.time(last if is_event else roots.get("test", roots["first"])), 0.2)


def count(s: Narrator) -> Asked:
    """How many people leave? How many are there at the start? How many different ones appear?"""
    noun = s.head(FIRST, plural=True)
    named, slot = s.adjectives(noun.node) + noun.words, Slot(noun.node)
    form = s.weighted(verb=38, state=22, there=28, in_all=12)
    if form == "verb":
        told = s.happening(slot, plural=True)
        if s.flourish(0.1):
            told = s.say("have") + s.event(slot, "perfect").words
    elif form == "state":
        told = s.say("are") + s.predicate(slot, 0)
        told = told if any(node for _, node in told) else s.say("are") + s.state(slot).words
    else:
        seen = f"(are there|are there|are there|are {w.IN_VIEW}|are {w.IN_VIEW}|(can|do) you see|"
        told = s.say(f"{seen}(can be seen|remain|are left))" if form == "there" else f"{seen})")
        closer = f"(in total|in all|altogether|overall|{w.IN_VIDEO}|{w.IN_VIDEO} in total|"
        closer += f"(in|over|across|during) the (whole|entire) (video|clip)|throughout {w.VIDEO})"
        told += s.time(noun.node) if form == "there" else s.say(closer)
        if form == "in_all" and s.flourish(0.25):
            told = s.event(slot, s.finite(True), timed=0, kind="appearing").words + s.say(closer)
    different = s.flourish(0.5 if form == "in_all" else 0.08)
    lead = "(different|different|distinct|unique|individual)" if different else "(of the||||||||||)"
    asked = Asked(s.say(f"how many {lead} {{a}} {{p}}", a=named, p=told), "count")
    return _with_a_time(s, asked, 0.1) if form != "in_all" else asked


def at_once(s: Narrator) -> Asked:
    """What is the largest number of people in view at once? Are there ever three at once?"""
    noun = s.head(FIRST, plural=True)
    named, is_most = s.adjectives(noun.node) + noun.words, not s.flourish(0.25)
    time = Slot(noun.node).node("time", "busiest" if is_most else "emptiest")
    told = s.state(Slot(noun.node), timed=0).words if s.flourish(0.2) else s.say(w.IN_VIEW)
    if is_most and s.flourish(0.15):
        readout = s.pick(("more", "at_least"))
        number = tied(s.pick(("two", "three", "2", "5", "10")), SECOND.node("number", "numeral"))
        bound = "more than" if readout == "more" else "(at least|)"
        template = f"are (there|there|) (ever|) {bound} {{n}} {{a}} ({{p}}|) {w.AT_ONCE}"
        return Asked(s.say(template, n=number, a=named, p=told, x=time), readout)
    if s.flourish(0.1):
        crowded = "(busiest|most crowded|peak)" if is_most else "(quietest|emptiest)"
        moment = f"at the {crowded}@x (time|moment|point)"
        asked = Asked(s.say("how many {a} are ({p}|there)", a=named, p=told), "count")
        return _with(s, asked, s.say(moment, x=time), 0.4)
    most = "(largest|maximum|highest|greatest|most|max|peak)" if is_most else "(smallest|minimum)"
    limit = "at most" if is_most else "at least"
    words = s.say(
        *[f"what is the {most} number of {{a}} ((that are||) {{p}}|{{p}}|) {w.AT_ONCE}"] * 3,
        f"what is the {'most' if is_most else 'fewest'} {{a}} ({{p}}|) {w.AT_ONCE}",
        f"what is the {most}@x number of {{a}} ({{p}}|in (a|any) frame|at any (time|point))",
        f"how many {{a}} are ({{p}}|there) ({limit} {w.AT_ONCE}|{w.AT_ONCE} (,|) {limit})",
        f"({limit} (,|) how many {{a}}|how many {{a}} {limit}) are ({{p}}|there) {w.AT_ONCE}",
        *[f"how many {{a}} are ({{p}}|there) ({w.AT_ONCE}|at most@x)"] * is_most,
        a=named,
        p=told,
        x=time,
    )
    return Asked(words, "count")


def exist(s: Narrator) -> Asked:
    """Are there any moving cubes at the end? Does anyone leave?"""
    form = s.weighted(there=60, any=25, anyone=15)
    if form == "there":
        noun = s.bare(FIRST, s.shallow(0.5), plural=s.chance(0.8))
        words = s.say(
            "are there (any|any|any|) {a}" if noun.plural else "is there a {a}", a=noun.words
        )
        return _with_a_time(s, Asked(words, "exist"), 1.2)
    if form == "any":
        noun = s.bare(FIRST, 0, plural=s.chance(0.6))
        lead = "do (any|any of the|some)" if noun.plural else "does (any|a)"
        subject, node = s.say(lead) + noun.words, noun.node
    else:
        word = s.pick(("anyone", "anybody", "someone", "anything"))
        node = FIRST.node("thing" if word == "anything" else "name")
        subject = s.say("does") + tied(word, node)
    return Asked(subject + _ever(s, Slot(node)), "exist")


def _ever(s: Narrator, slot: Slot) -> Phrase:
    """A verb phrase to follow "does": "leave", "ever stop", "leave and come back"."""
    if s.flourish(0.12):
        event = s.event(slot, "base", timed=0)
        return tied("ever", Slot(event.node).node("time", "ever")) + event.words
    if s.flourish(0.08):
        a, b = (s.event(slot, "base", timed=0, kind=k).words for k in ("leaving", "returning"))
        return s.say("{a} and (then||) {b}", a=a, b=b)
    return s.event(slot, "base", timed=0.6).words


def verify(s: Narrator) -> Asked:
    """Does the cube leave before the sphere? Is it moving at the end? Do the two collide?"""
    if s.flourish(0.08):
        noun, lead = s.bare(FIRST, 0, plural=True), "do (all|all the|all of the|both)"
        return Asked(s.say(lead) + noun.words + s.event(TEST, "base").words, "all")
    a = s.the(FIRST, s.shallow(0.15))
    form = s.weighted(does=50, be=32, has=4, both=14)
    if form == "both":
        node = TEST.node("sources", s.pick(parses.MEETINGS))
        b, verb = s.the(Slot(node), 0).words, s.tell("base", w.ALONE[node.argument], x=node)
        words = s.say(
            *["do {a} and {b} (ever|||) {v}"] * 3,
            f"is there a {w.AS_NOUNS[node.argument]}@x between {{a}} and {{b}}",
            a=a.words,
            b=b,
            v=verb,
            x=node,
        )
        return Asked(words, "verify")
    if form == "be":
        lead, told = "IS", s.state(TEST, timed=1.2).words
    else:
        lead, told = ("HAS", s.event(TEST, "perfect").words) if form == "has" else ("DOES", [])
    told = told or _ever(s, TEST)
    return Asked(s.say(lead, plural=a.plural) + a.words + told, "verify")


def same_one(s: Narrator) -> Asked:
    """Is the person who comes back the same one who left?"""

    def singled_out(noun: Noun) -> Phrase:
        if s.chance(0.35):
            return s.say(f"({w.IN_VIEW}||)") + s.time(noun.node, s.pick(("start", "end")))
        return s.say("(that|who)") + s.happening(Slot(noun.node), plural=False)

    a, b = (s.head(slot, plural=False, definite=True) for slot in (FIRST, TEST))
    other = b.words if s.chance(0.5) else tied("one", b.node)
    b.node.operation = b.node.operation if other is b.words else "thing"
    template = "is the {a} {p} (the same {b}|the same {b}|the same as the {b}|(also|) the {b}) {q}"
    words = s.say(
        template, a=s.labels(a.node) + a.words, p=singled_out(a), b=other, q=singled_out(b)
    )
    return Asked(words, "verify")


def _worn(s: Narrator) -> Noun:
    """Such as "the jacket of the person who leaves"."""
    noun = s.head(FIRST, s.pick(("clothing", "bag")), plural=False, definite=True)
    link = Slot(noun.node).node("sources")
    owner = s.the(Slot(link), 1, "person", plural=False).words
    return noun._replace(words=s.say("the {a} of@x {b}", a=noun.words, x=link, b=owner))


def describe(s: Narrator) -> Asked:
    """What color is the object that enters? What shape is the stationary one at the end?"""
    name = s.property() if s.blocks or s.flourish(0.4) else "color"
    a = s.the(FIRST, s.shallow(0.6), plural=False) if s.blocks or not s.flourish(0.2) else _worn(s)
    words = labels.about_property(s, name, a)
    return _with_a_time(s, Asked(words, "query", name), 1.0)


def who(s: Narrator) -> Asked:
    """Who leaves first? Which moves faster, the cat or the dog? What does the cube hit?"""
    wh = labels.asking(s)
    slot, form = Slot(wh.node), s.weighted(plain=30, ranked=40, the_first=8, either=12, met=10)
    if form == "plain":
        return Asked(wh.words + s.happening(slot, wh.plural), "query", "name")
    if form == "the_first":
        told = s.event(slot, "base", timed=0).words
        words = s.say("{w} is (the|the|) {r} to {p}", w=wh.words, r=s.ranked(wh), p=told)
        return Asked(words, "query", "name")
    if form == "met":
        node = slot.node("sources", s.pick(parses.MEETINGS))
        a, verb = s.the(Slot(node), 0), s.tell("base", *w.VERBS[node.argument], x=node, y="")
        rank = _adverb(s, wh.node, s.pick(("earliest", "latest"))) if s.chance(0.4) else []
        words = wh.words + s.say("DOES", plural=a.plural) + a.words + verb + rank
        return Asked(words, "query", "name")
    head = FIRST.node("either") if form == "either" else wh.node
    order = s.weighted(earliest=9, latest=6, fastest=4, slowest=2, longest=4, briefest=0.7)
    if order in ("fastest", "slowest"):
        told = s.tell(s.finite(wh.plural), w.GO, w.GO, "is")
    elif s.chance(0.1 if order in ("earliest", "latest") else 0.6):
        told = s.tell(s.finite(wh.plural), f"(is {w.IN_VIEW}|stay* ({w.IN_VIEW}|))")
    else:
        told = s.event(Slot(head), s.finite(wh.plural), timed=0).words
    told += _adverb(s, head, order)
    if form == "ranked":
        return Asked(wh.words + told, "query", "name")
    x, y = (s.the(Slot(head, "alternative"), 0).words for _ in range(2))
    template = "(which|which|who|what|which one|which object) {p} , {a} or@x {b}"
    return Asked(s.say(template, p=told, a=x, b=y, x=head), "query", "name")


def _adverb(s: Narrator, noun: Node, order: str) -> Phrase:
    return s.say(w.ORDERS[order][1], x=Slot(noun).node("rank", order))


def when(s: Narrator) -> Asked:
    """When does the cube enter? When was the cat last seen?"""
    if s.chance(0.15):  # In "when does the last person leave?", it is the last to leave.
        a = s.head(FIRST, plural=False, definite=True)
        rank, told = s.ranked(a), s.event(Slot(a.node), "base", timed=0).words
        order = "latest" if rank[-1][0] in ("last", "final") else "earliest"
        words = s.say("when does the {r} {a} {p}", r=rank, a=s.labels(a.node) + a.words, p=told)
        return Asked(words, "when", order)
    a, order = s.the(FIRST, s.shallow(0.1)), s.weighted(earliest=3, latest=1)
    adverb = "last" if order == "latest" else "(first||||)"
    readout = s.weighted(when=5, frame=1)
    lead = "(when|when|when|when|at what (time|point|moment))"
    lead = lead if readout == "when" else "(in|at|on) (which|what) frame"
    if s.chance(0.3):
        adverb = "last" if order == "latest" else "first"
        template = f"{lead} (IS {{a}} {adverb} {w.IN_VIEW}|do (we|you) {adverb} see {{a}})"
        return Asked(s.say(template, a=a.words, plural=a.plural), readout, order)
    told = s.event(TEST, "base", timed=0.1).words
    template = f"{lead} DOES {{a}} ({adverb} {{p}}|{adverb} {{p}}|{{p}} for the {{o}} time)"
    ordinal = "last" if order == "latest" else "first"
    return Asked(s.say(template, a=a.words, p=told, o=ordinal, plural=a.plural), readout, order)


def _of_a_subject(s: Narrator, lead: str, kinds: tuple[str, ...]) -> Phrase:
    """A question that goes on "is the cat in view", "is it hidden" or "does it move"."""
    a, form = s.the(FIRST, s.shallow(0.1)), s.weighted(seen=3, state=3, verb=5)
    if form == "seen":
        rest, told = f"(IS {{a}} {w.IN_VIEW}|DOES {{a}} (stay|remain) ({w.IN_VIEW}|))", []
    elif form == "state":
        rest, told = "IS {a} {p}", s.state(TEST, timed=0).words
    else:
        rest, told = "DOES {a} {p}", s.event(TEST, "base", timed=0.2, kind=s.pick(kinds)).words
    return s.say(f"{lead} {rest}", a=a.words, p=told, plural=a.plural)


def duration(s: Narrator) -> Asked:
    """How long is the cat in view?"""
    unit = "frames" if s.chance(0.12) else ""
    lead = "((for|||) how long|(for|||) how long|(for|) how many seconds|how much time)"
    kinds = ("moving", "still", "still", "hidden", "leftward", "rightward")
    return Asked(
        _of_a_subject(s, "(for|in|) how many frames" if unit else lead, kinds), "duration", unit
    )


def occasions(s: Narrator) -> Asked:
    """How often does the cat leave? How many collisions happen?"""
    if s.flourish(0.65):
        kinds = (*_MOMENTARY, "leaving", "returning", *parses.MEETINGS * 2)
        if s.flourish(0.12):
            node = TEST.node("sources", s.pick(parses.MEETINGS))
            a, verb = (
                s.the(FIRST, 0, plural=True).words,
                s.tell("base", w.ALONE[node.argument], x=node),
            )
            if s.chance(0.5):
                a = s.say("{a} and {b}", a=s.the(FIRST, 0).words, b=s.the(Slot(node), 0).words)
            return Asked(s.say("how (often|many times) do {a} {v}", a=a, v=verb), "occasions")
        return Asked(_of_a_subject(s, "how (often|many times|many times)", kinds), "occasions")
    node = FIRST.node("sources", s.pick(("colliding", "colliding", "meeting")))
    noun = s.wording((w.AS_NOUNS[node.argument],)).replace("crash", "crashe")
    if s.chance(0.2):
        return Asked(s.say(f"(is there a {noun}@x|are there any {noun}s@x)", x=node), "exist")
    template = f"how many {noun}s@x (happen*|happen*|occur*|take place|are there|are there)"
    words = s.tell("base", template, x=node)
    return Asked(words + s.time(node) if s.chance(0.25) else words, "occasions")


def motion(s: Narrator) -> Asked:
    """In which direction does the cube move? How fast? Does it go left or right?"""
    a, form = s.the(FIRST, s.shallow(0.1)), s.weighted(direction=60, speed=22, choose=18)
    slots = {"a": a.words, "v": s.tell("base", w.GO), "g": s.tell("participle", w.GO)}
    if form == "choose":
        return _with_a_time(s, Asked(_choose_motion(s, slots, a.plural), "choose"), 0.4)
    if form == "speed":
        templates: tuple[str, ...] = (
            *["how (fast|fast|quickly) (DOES {a} {v}|IS {a} {g}|IS {a})"] * 2,
            "(what is the (average||) (speed|velocity) of {a}|at what speed DOES {a} {v})",
        )
    else:
        way, name = f"{still.WHAT} (direction|direction|way)", "(identify|tell|tell me|describe)"
        of = f"the direction (of {{a}} s {w.MOTION}|of ({w.MOTION} of|) {{a}}|"
        of += "(in which|) {a} IS {g})"
        templates = (
            *[f"(in|in||) {way} (DOES {{a}} {{v}}|IS {{a}} {{g}})"] * 3,
            f"{way} (IS {{a}} {{g}}|DOES {{a}} {{v}}) (in|in|towards|)",
            f"(what is|(can you|could you|please|) ({name}|{name}|determine)) {of}",
            "(where|how) (IS {a} {g}|DOES {a} {v})",
        )
    words = s.say(*templates, plural=a.plural, **slots)
    return Asked(words + s.time(a.node) if s.wants(0.2) else words, form)


def _choose_motion(s: Narrator, slots: dict[str, Phrase], plural: bool) -> Phrase:
    kinds = list(s.pick((parses.HEADINGS[:2], parses.HEADINGS[2:], ("moving", "still"))))
    s.rng.shuffle(kinds)
    words = [w.HEADINGS.get(kind) or w.STATES[kind][1] for kind in kinds]
    x, y = (s.say(t, x=OPTION.node("attribute", k)) for t, k in zip(words, kinds, strict=True))
    lead = "IS {a}" if "still" in kinds else "(DOES {a} {v}|IS {a} {g})"
    return s.say(f"{lead} {{x}} or {{y}}", x=x, y=y, plural=plural, **slots)


def place(s: Narrator) -> Asked:
    """Where was the cat last seen? Where does it enter?"""
    a, order = s.the(FIRST, s.shallow(0.1)), s.weighted(earliest=1, latest=3)
    adverb = "last" if order == "latest" else "first"
    if s.chance(0.25):
        told = s.event(TEST, "base", timed=0, kind=s.pick(_MOMENTARY)).words
        lead, order = s.pick((("where", "earliest"), (f"(on|from) {still.WHAT} side", "side")))
        words = s.say(f"{lead} DOES {{a}} {{p}}", a=a.words, p=told, plural=a.plural)
        return Asked(words, "place", order)
    if s.chance(0.15):
        verb = "(end up|finish)" if order == "latest" else "(start|start out|begin|come from)"
        return Asked(s.say(f"where DOES {{a}} {verb}", a=a.words, plural=a.plural), "place", order)
    lead = "where"
    if order == "latest" and s.chance(0.2):
        lead, order = f"on {still.WHAT} side", "side"
    s.is_past |= s.chance(0.6)
    words = s.say(
        *[f"{lead} IS {{a}} ({adverb} (seen|seen|visible|spotted)|seen {adverb})"] * 3,
        f"{lead} do (we|you|i) ({adverb} see {{a}}|see {{a}} {adverb})",
        a=a.words,
        plural=a.plural,
    )
    return Asked(words, "place", order)


def unanswerable(s: Narrator) -> Asked:
    """What happens next?"""
    a, b, c = s.the(FIRST, 0), s.the(FIRST, 0), s.bare(FIRST, 0, plural=True)
    words = s.say(*w.UNANSWERABLE, a=a.words, b=b.words, c=c.words, plural=a.plural)
    return Asked([(word, None) for word, _ in words], "unknown")


_FAMILIES: dict[Callable[[Narrator], Asked], float] = {
    count: 20,
    at_once: 6,
    exist: 10,
    verify: 10,
    same_one: 2.5,
    describe: 14,
    who: 10,
    when: 5,
    duration: 4,
    occasions: 6,
    motion: 8,
    place: 4,
    unanswerable: 4,
}
