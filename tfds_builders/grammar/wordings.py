"""The words for properties, places and orders. `drafts.py` describes the templates."""

from typing import NamedTuple

PICTURE = (
    "(the|the|this) (image|picture|photo|photograph|scene|image|picture|photo|(shot|pic|view))"
)
IN_PICTURE = (
    f"(in {PICTURE}|in {PICTURE}|in {PICTURE}|(anywhere|somewhere|visible|shown) in {PICTURE}|"
    "(here|there|anywhere|in view|in sight|visible|present|pictured|shown|at all|observable)|"
    "(here|there|pictured|shown|present|visible|(visible|shown|seen) (here|there)))"
)
OF_PICTURE = f"(of {PICTURE}|)"
ON_THE_BODY = "(on|on|(in|on) (his|her|their|its) (hand|hands|head|mouth|feet|back))"
KIND = "(kind|kind|type|type|sort)"
WHAT = "(what|what|what|which)"
WHAT_IS = "(what IS|what IS|what IS|what IS|what IS|what s)"
THAT = "(that|that|that|which)"
THINK = "(do you think|do you think|would you say|do you suppose|do you believe)"
WHETHER = (
    f"({THINK} (that||)|does it (look like|seem that|seem like|appear that|look as if)|"
    "is it (true|correct|the case) that|(can you tell|tell me|do you know) (if|whether))"
)
THINGS = ("thing", "thing", "thing", "object", "object", "object", "item", "one", "shape")


class Property(NamedTuple):
    """A property's weight among questions, its noun, and the adjectives that follow "how"."""

    weight: float
    noun: str
    adjective: str


_PROPERTIES = {
    "color": (30, "(color|color|color|color|color|colour|colour|hue|shade)", ""),
    "material": (12, f"({'material|' * 12}stuff|substance)", ""),
    "shape": (8, "(shape|shape|shape|shape|form)", ""),
    "size": (8, "size", "(big|large|big|large|small)"),
    "height": (2, "height", "(tall|tall|high|short)"),
    "length": (2, "length", "long"),
    "width": (1, "width", "(wide|wide|narrow|broad)"),
    "thickness": (1, "thickness", "(thick|thick|thin)"),
    "depth": (1, "depth", "(deep|deep|shallow)"),
    "weight": (1, "weight", "(heavy|heavy|fat)"),
    "age": (1.5, "age", "(old|old|young|new)"),
    "gender": (1, "(gender|gender|sex)", ""),
    "pattern": (1.5, "pattern", ""),
    "texture": (1, "(texture|texture|finish)", "(smooth|rough)"),
    "hardness": (0.7, "hardness", "(hard|hard|soft)"),
    "cleanliness": (1, "cleanliness", "(clean|clean|dirty)"),
    "brightness": (0.5, "(brightness|tone)", "(bright|dark)"),
    "opacity": (0.3, "opacity", "(clear|transparent)"),
    "mood": (0.7, "(mood|expression|facial expression|emotion)", "(happy|sad)"),
    "state": (0.7, "(state|condition)", "(full|wet)"),
    "taste": (0.3, "(taste|flavor|flavour)", ""),
    "activity": (2, "(activity|action)", ""),
    "pose": (1, "(pose|posture)", ""),
}
PROPERTIES = {name: Property(*row) for name, row in _PROPERTIES.items()}
COMPARED = {"color": 10, "material": 6, "shape": 5, "size": 5, "name": 2, "pattern": 0.4}
COMPARED |= {"height": 0.4, "gender": 0.5, "age": 0.3, "length": 0.2, "activity": 0.2}


def words_for(name: str) -> Property:
    """How a property is spoken of. One that `PROPERTIES` lacks goes by its name."""
    noun = "(kind|type|type|species|sort)" if name == "name" else name
    return PROPERTIES.get(name) or Property(0, noun, "")


# Relations as people word them, with their weights. The words tied to x carry the meaning.
PREPOSITIONS = {
    "(to the left@x of|to the left@x of|left@x of|on the left@x (side|hand side|) of)": 14,
    "(to the right@x of|to the right@x of|right@x of|on the right@x (side|hand side|) of)": 14,
    "in front@x of": 8,
    "behind@x": 8,
    "on@x": 12,
    "in@x": 6,
    "(on@x top@x of|on@x top@x of|atop@x|upon@x)": 4,
    "(near@x|near@x|near@x|close@x to|by@x)": 7,
    "(next@x to|next@x to|beside@x|beside@x|alongside@x|adjacent@x to)": 6,
    "(above@x|above@x|over@x)": 4,
    "(below@x|under@x|underneath@x|beneath@x)": 6,
    "(inside@x|inside@x of|within@x)": 2,
    "(with@x|with@x|with@x|at@x|at@x|of@x)": 4,
    "(around@x|against@x|along@x|across@x|outside@x|outside@x of|among@x|opposite@x|from@x)": 2,
    "on@x the (side|edge|back|front|surface|bottom)@x of": 1.5,
    "(in@x the (middle|center)@x of|in@x back@x of|ahead@x of|across@x from@x|far@x from@x)": 1,
    "(full@x of|filled@x with@x|part@x of|higher@x than@x|lower@x than@x)": 0.6,
}
DIRECTIONS = tuple(PREPOSITIONS)[:4]
OPPOSITES = (
    *[DIRECTIONS[:2], DIRECTIONS[2:]] * 3,
    ("(above|above|over)@x", "(below|below|under|beneath)@x"),
    ("(on@x|on@x top@x of)", "(under|under|underneath|beside)@x"),
    ("(in@x|inside@x|inside@x of)", "(outside@x|outside@x of|next@x to|on@x)"),
    ("on@x", "off@x (of||)"),
    ("(near@x|close@x to)", "far@x (away|) from@x"),
    ("(larger|bigger)@x than@x", "smaller@x than@x"),
    ("taller@x than@x", "shorter@x than@x"),
)
COMPARATIVES = (
    "(larger|bigger|smaller|larger|bigger|smaller|taller|shorter)@x (than|than|than|then)"
)
HEDGES = "(directly|just|right|immediately|located|situated|positioned|placed|somewhere|found|"
HEDGES += "partially|slightly|almost|completely|shown|seen|exactly)"

POSITIONS = (
    f"(on|on|on|on|to|at) the (left|right)@x (side|side|hand side|) {OF_PICTURE}",
    f"(on|on|in) the (left|right)@x (side|part|half|) {OF_PICTURE}",
    f"(in|in|at|on|near) the (top|bottom)@x (part|part|half|) {OF_PICTURE}",
    f"(in the (upper|lower)@x (part|half)|in the (middle|center|centre)@x) {OF_PICTURE}",
    "(in the (middle|center)@x|in the (background|foreground|back|front)@x|at the (back|front)@x)",
    f"((in|in|up) front@x|in back@x|(in|toward|towards|near) the (back|front|rear)@x {OF_PICTURE})",
)

# An order's adjectives, what follows a noun, and its comparatives.
ORDERS = {
    "largest": ("(largest|biggest)@x", "", "(larger|bigger)@x"),
    "smallest": ("(smallest|smallest|tiniest)@x", "", "smaller@x"),
    "tallest": ("tallest@x", "", "taller@x"),
    "shortest": ("shortest@x", "", "shorter@x"),
    "leftmost": (
        "(leftmost@x|left@x most|far left@x)",
        "left@x",
        "(further|more) (to the|) left@x",
    ),
    "rightmost": (
        "(rightmost@x|right@x most|far right@x)",
        "right@x",
        "(further|more) (to the|) right@x",
    ),
    "highest": ("(highest|topmost|uppermost)@x", "", "higher@x (up|)"),
    "lowest": ("(lowest|lowest|bottommost)@x", "", "lower@x (down|)"),
    "frontmost": ("(closest|nearest|frontmost|foremost)@x", "front@x", "(closer|nearer)@x"),
    "backmost": ("(farthest|furthest|rearmost)@x", "back@x", "(farther|further)@x (away|back)"),
    "middlemost": ("(centermost@x|most central@x)", "", "more central@x"),
}
ORDER_WEIGHTS = dict.fromkeys(ORDERS, 1) | {"largest": 4, "smallest": 4, "frontmost": 2}
FARTHEST_FROM = "(farthest|furthest)@x (away|) from"
OTHERS = (
    "(the others|the rest|all the others|(the|all|all the|all of the) other (objects|things|items))"
)
# Words that people slip in, and that change nothing.
ASIDES = "(really|actually|just|also|even|clearly|probably|maybe|possibly|apparently|basically|um)"

OPENERS = (
    "(please|so|ok|okay|now|hey|and|hi|well) (,|)",
    "(can|could) you (please|) (tell me|say) (,|)",
    "(tell me|do you know|i wonder|i would like to know|quick question) (,|)",
    f"(in|looking at|based on|according to) {PICTURE} (,|)",
)
CLOSERS = "((,|) please|exactly|right now|currently|today|now|then|again|overall|in total|"
CLOSERS += "altogether|all together|in all)"

# What no parse says. a and b are definite, c and d plural, e singular, and x and y whole questions.
TOO_INTRICATE = (
    "are (most|half|a third|the majority) of the {c} {p}",
    "IS {a} the only ((one|thing|object) (that IS|) {p}|{e}|{e} {p})",
    "are there {n} (more|more|fewer) {c} than {d}",
    "are there (twice|half|{n} times) as many {c} as {d}",
    "(is there a (odd|even) number of {c}|is the number of {c} (odd|even|odd or even))",
    "is there a {e} (with|that has) (more than|at least|exactly|) {n} {c} (on it|in it|)",
    "({x} (,|) and {y}|IS {a} {p} (,|) (or|and) is {b} {q})",
    "are there {n} {c} and {n} {d}",
)

# What a scene graph cannot answer.
UNANSWERABLE = (
    "why IS {a} {p}",
    "why (does|did|would) {a} (have|need|want|like) {b}",
    "(when will|how (did|will|does)) {a} (arrive|leave|start|get here|work|break|end|happen)",
    "when (was|is) {a} (built|made|born|bought|taken|due)",
    "how much (does|did|would) {a} (cost|earn|sell for)",
    "how (do|can|should) (i|you|we) (make|cook|fix|clean|use|get to|buy) {a}",
    "what (time|day|year|month|date|season|country|language) is (it|this)",
    "what (brand|price|purpose|model|breed|temperature) IS {a}",
    "what is the (price|brand|meaning|purpose|history|capital|value|address|origin) of {a}",
    "what (does|do) {a} (say|mean|think|want|cost|symbolize|smell like)",
    "what (will|would|might|should) {a} do (next|tomorrow|later|)",
    "what (will happen|happened) (to {a}|next|before|here|yesterday)",
    "who (invented|designed|wrote|won|discovered|took|built) {a}",
    "(write|sing|translate|draw|explain|summarize|give me) (a poem about|a story about|) {a}",
    "(tell me a (joke|story)|hello|thank you|good morning|how are you|what is your name|help)",
    "what is (two|three|7|12) (plus|times|minus) (two|five|3|40)",
    "(should|can|may) i (buy|eat|take|trust|borrow) {a}",
)
