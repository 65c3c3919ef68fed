"""The words for events and times. A verb that ends in "*" takes the form that its clause needs."""

import re

VIDEO = "(the|the|the|the|this) (video|video|video|video|clip|scene|recording|(footage|movie|film))"
IN_VIDEO = f"(in|in|in|in|during|within|over the course of) {VIDEO}"
VIEW = "the (scene|scene|scene|scene|frame|picture|view|video|(screen|shot|image|room|area))"
IN_VIEW = f"(visible|visible|in view|present|on screen|seen|in {VIEW}|(in sight|shown|on camera))"
GO = "(move*|move*|move*|walk*|walk*|go*|go*|"
GO += "(head*|cross*|travel*|run*|drive*|roll*|slide*|swim*|fly*))"
MOTION = "(movement|motion|movement|motion|travel)"


def _sideways(side: str) -> str:
    other = "right" if side == "left" else "left"
    return (
        f"(to the {side}@x|to the {side}@x|{side}@x|{side}@x|(toward|towards) the {side}@x (side|)|"
        f"({side}ward|{side}wards)@x|({side}ward|{side}wards)@x|"
        f"from (the {other} to the|{other} to|{other} to) {side}@x)"
    )


HEADINGS = {
    "leftward": _sideways("left"),
    "rightward": _sideways("right"),
    "upward": "(up@x|up@x|up@x|(upward|upwards)@x|(to|toward|towards) the top@x)",
    "downward": "(down@x|down@x|down@x|(downward|downwards)@x|(to|toward|towards) the bottom@x)",
}

# Each event's weight, and the verb phrases that say it.
_VERBS: dict[str, tuple] = {
    "entering": (
        14,
        *[f"enter*@x ({VIEW}|{VIEW}|)"] * 4,
        f"(come*|come*|{GO}|step*) (in@x|into@x (view|{VIEW}))",
        "arrive*@x",
    ),
    "leaving": (
        14,
        *[f"(leave*|exit*)@x ({VIEW}|)"] * 5,
        "(disappear*|disappear*|vanish*|depart*)@x (from (view|sight)|||)",
        f"(go*|go*|{GO}) (out@x of (view|sight|{VIEW})|(out|away)@x|off@x screen)",
    ),
    "returning": (
        9,
        *[f"(come*|come*|come*|{GO}) back@x (into (view|{VIEW})|again||||)"] * 2,
        f"return*@x (to {VIEW}|||)",
        "(reappear*@x|re enter*@x|(appear*|enter*|show* up) again@x)",
    ),
    "appearing": (
        6,
        *["appear*@x"] * 3,
        "(show* up@x|turn* up@x|pass*@x (by|through)|go* by@x|come* by@x)",
        f"((pass*|{GO}) (through@x|across@x) {VIEW}|{GO} (by|past)@x|cross*@x {VIEW})",
    ),
    "moving": (13, *["move*@x (around|at all|||||||)"] * 4, "(walk*|walk*|roll*|slide*|drive*)@x"),
    "still": (
        6,
        "(stand*|stand*|stay*|remain*|keep*|sit*|lie*) still@x",
        "((stay*|remain*) (stationary@x|motionless@x|in place@x|put@x)|rest*@x|wait*@x)",
    ),
    "starting": (3, "(start*|start*|begin*)@x (moving|moving|to move|walking|to walk|rolling)"),
    "stopping": (
        5,
        *["stop*@x (moving|walking||||)"] * 3,
        "(pause*@x|halt*@x|come* to (a stop@x|rest@x|a halt@x))",
    ),
    "hidden": (1, "hide*@x"),
    "quickly": (1.2, f"{GO} (fast|quickly|rapidly)@x"),
    "slowly": (1.2, f"{GO} slowly@x"),
    **{name: (6 if "t" in name else 2, f"{GO} {words}") for name, words in HEADINGS.items()},
    "meeting": (
        5,
        *["meet*@x (with||||) {y}"] * 3,
        "(touch*@x|pass*@x|encounter*@x|cross* paths@x with|come* (close@x to|near@x)) {y}",
    ),
    "colliding": (
        6,
        *["collide*@x with {y}"] * 3,
        "(hit*@x|hit*@x|strike*@x|(bump*|crash*|run*) into@x) {y}",
    ),
}
EVENT_WEIGHTS: dict[str, float] = {name: row[0] for name, row in _VERBS.items()}
VERBS: dict[str, tuple[str, ...]] = {name: row[1:] for name, row in _VERBS.items()}
ALONE = {
    "meeting": "((meet*|meet*|touch*)@x|(meet*|touch*|pass*)@x (each other|one another))",
    "colliding": "((collide*|collide*|crash*)@x|(collide*@x with|hit*@x|bump* into@x) each other)",
}
AS_NOUNS = {"meeting": "(meeting|encounter)", "colliding": "(collision|collision|collision|crash)"}

# The states that an adjective says: its weight, and its words before a noun and after "is".
_STILL = "stationary@x|stationary@x|stationary@x|still@x|(static|motionless|resting|parked)@x"
STATES = {
    "moving": (10, "moving@x", "(moving@x|moving@x|moving@x|moving@x|in motion@x|on the move@x)"),
    "still": (10, f"({_STILL})", f"({_STILL}|at rest@x|standing still@x)"),
    "hidden": (
        1.5,
        "hidden@x",
        f"(hidden@x|out@x of (view|sight|{VIEW})|(gone|absent|missing|invisible)@x|off@x screen)",
    ),
    "quickly": (0.5, "fast@x (moving|)", "fast@x"),
    "slowly": (0.5, "slow@x (moving|)", "slow@x"),
}
VISIBLE = "(visible@x|visible@x|in view@x|present@x|seen@x|on screen@x|in the (scene|frame)@x|"
VISIBLE += "still there@x)"

# The words that say an event wherever they stand, also in a question about a still scene.
OF_ATTRIBUTES = {
    **dict.fromkeys(("moving", "walking", "strolling", "driving", "swimming", "flying"), "moving"),
    **dict.fromkeys(("still", "standing", "parked", "resting", "stationary", "waiting"), "still"),
    **{"hidden": "hidden", "fast": "quickly", "quick": "quickly", "slow": "slowly"},
}
OF_RELATIONS = {
    **dict.fromkeys(("touch", "touches", "touching", "touched"), "meeting"),
    **dict.fromkeys(("pass", "passes", "passing"), "meeting"),
    **dict.fromkeys(("hit", "hits", "hitting"), "colliding"),
}

_OF_VIDEO = f"(of {VIDEO}|)"
TIMES = {
    "start": (
        *[f"at the (very|||||) (start|beginning)@x {_OF_VIDEO}"] * 3,
        *[f"(when|when|when|as) {VIDEO} (begin*|start*)@x"] * 3,
        f"(in the (first|opening)@x frame {_OF_VIDEO}|in the beginning@x|initially@x|at first@x)",
    ),
    "halfway": (f"(halfway@x (through {VIDEO}|through|)|in the middle@x of the (video|clip))",),
    "end": (
        *[f"at the (very|||||) end@x {_OF_VIDEO}"] * 3,
        *[f"(when|when|when|as) {VIDEO} (end*|end*|end*|finish*)@x"] * 3,
        f"(in the (last|final)@x frame {_OF_VIDEO}|in the end@x)",
    ),
    "during": ("((when|when|when|when|while|while|as)@x|at the (moment|time)@x (that|when|)) {y}",),
    "before": ("(just|right||||||||||) (before|before|before|before|until)@x {y}",),
    "after": ("(just|right||||||||||) (after|after|after|after|once|since)@x {y}",),
    "seconds": (
        "at {y} seconds@x",
        "(at second@x {y}|at {y} s@x|{y} seconds@x (in|into the video))",
    ),
    "frames": ("(in|at|in|at|on) frame@x (number||||) {y}",),
    "ever": (f"at (any|some)@x (time|point|moment) ({IN_VIDEO}||)",),
    "always": (
        "(for|during||) the (whole|entire)@x (time|time|video|clip)",
        f"(throughout@x ({VIDEO}|)|all@x the time|at all@x times)",
    ),
}
WHOLE_TIME = "(for||) the (whole|entire)@x time"  # "Throughout the video" may only mean "in it".
RIVALRIES = {
    "faster": "(faster|faster|quicker|more quickly)@x than",
    "slower": "(slower|more slowly)@x than",
    "longer": "(for|) longer@x than",
}
AT_ONCE = (
    "(at once@x|at once@x|at the same@x (time|time|moment)|at (any|||) one@x (time|time|moment)|"
    "simultaneously@x|in (a single|one|any one|any single)@x frame)"
)

# An order's adjective, and its adverb.
ORDERS = {
    "earliest": ("first@x", "(first|first|first|earliest|earlier)@x"),
    "latest": ("(last|last|last|final)@x", "(last|last|last|latest|later)@x"),
    "fastest": ("(fastest|fastest|quickest)@x", "((the|) fastest@x|faster@x|most quickly@x)"),
    "slowest": ("slowest@x", "((the|) slowest@x|slower@x|most slowly@x)"),
    "longest": ("", "((the|the|) longest@x|for the longest@x (time|)|longer@x)"),
    "briefest": ("", "(for|) the (shortest|least)@x time"),
}

MOVERS = (
    *("person", "person", "person", "person", "object", "object", "object", "thing", "car", "car"),
    *("pedestrian", "man", "woman", "player", "dog", "cat", "ball", "animal", "vehicle", "bird"),
    *("fish", "fly", "cell", "particle", "mouse", "beetle", "ant", "truck", "bus", "cyclist"),
)

# What a history does not tell, or no parse says. a and b are definite, and c is plural.
UNANSWERABLE = (
    "(why|how) DOES {a} (leave|stop|move|return|come back|collide with {b})",
    "what (causes|caused|is responsible for) (the collision|{a} to (move|stop|leave))",
    "what (would happen|happens) (if {a} (is|were) removed|without {a})",
    "(will|would) {a} (collide with {b}|hit {b}|come back|leave|stop) (next|later|without {b}|)",
    "what (happens|happened|is happening) (in the video|at the (start|end)|next|to {a})",
    "how long (is|does) the (video|clip|recording) (last|)",
    "(how many {c} (walk|move|are walking|come|go)|DOES {a} (walk|move|come|go)) "
    "(toward|towards|away from) (the camera|the camera|us|{b})",
    "are there (more|fewer) {c} at the (start|beginning|end) (or|than) at the (start|end)",
    "is the number of {c} at the (start|end) (greater than|the same as) at the (start|end)",
    "how long (until|before|does it take until|is it before) {a} (enters|leaves|stops|returns)",
    "how long (after|before) {b} (enters|leaves|stops) DOES {a} (enter|leave|stop|return)",
    "how far DOES {a} (move|travel|walk|go)",
    "how many {c} (enter|leave|move|are there) (in the (last|final) (2|5|ten) seconds|on average)",
    "how many {c} (enter|leave|move|are there) between (1|2|two) and (4|8|ten) seconds",
    "how many {c} (enter|leave|return|stop) (twice|more than once|three times|per minute)",
    "DOES {a} (speed up|slow down|turn around|change direction|accelerate|spin)",
)

_IRREGULAR = {
    "come": ("came", "come"),
    "go": ("went", "gone"),
    "leave": ("left", "left"),
    "run": ("ran", "run"),
    "drive": ("drove", "driven"),
    "slide": ("slid", "slid"),
    "swim": ("swam", "swum"),
    "fly": ("flew", "flown"),
    "stand": ("stood", "stood"),
    "keep": ("kept", "kept"),
    "sit": ("sat", "sat"),
    "lie": ("lay", "lain"),
    "begin": ("began", "begun"),
    "hide": ("hid", "hidden"),
    "meet": ("met", "met"),
    "hit": ("hit", "hit"),
    "strike": ("struck", "struck"),
}
_DOUBLED = ("run", "swim", "sit", "begin", "hit", "stop", "step")


def inflected(verb: str, form: str) -> str:
    """A verb as its "base", "third_person", "participle", "past" or "perfect"."""
    stem = verb + verb[-1] if verb in _DOUBLED else verb.removesuffix("e")
    if form == "third_person":
        return re.sub("(?<=[^aeiou])y$", "ie", re.sub("(o|s|sh|ch)$", r"\1e", verb)) + "s"
    if form == "participle":
        return "lying" if verb == "lie" else f"{stem}ing"
    return verb if form == "base" else _IRREGULAR.get(verb, [f"{stem}ed"] * 2)[form == "perfect"]
