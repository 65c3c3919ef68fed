"""A question's words, marked with the instructions that they stand for.

A parse is what the reader of `nsm_keras.TreeStateMachine` learns to predict. Its instructions form
a tree. Each yields a set of objects, and is narrowed by the sets of its children:

| operation | argument | yields |
|---|---|---|
| name, attribute | | the objects that its words describe |
| thing | | every object |
| sources | | each x with a relation (x, its words, a child's object): "on the table" |
| targets | | each x with a relation (a child's object, its words, x): "that the cat is on" |
| owner | | what is had by one whom its word describes: "her" in "her hat" |
| same, different | a property | the others that share that value with a child's object, or do not |
| between | | the objects between those of its children |
| either | | the objects of any child whose role is "alternative" |
| rank | an order | no set: its parent keeps only its first object in that order |
| time | one of `TIMES` | some moments, to which it confines its parent |
| number | a number | no set: what a count is compared with, or a rank's place, as in "second" |

A number's argument is `NUMERAL` where its words spell its value ("12", "twenty five"). Otherwise it
is the value: "2" for "a couple". Without a child, "same" and "different" compare each object with
all the others.

In a scene with time, each instruction also holds at some moments and not at others. An attribute
may have one of `EVENTS` as its argument, and a relation one of `MEETINGS` or `RIVALRIES`: the
scene's history then decides it. A still scene goes by their words, as for any other.
A time under a noun also confines that noun's clauses, and one under the first root confines the
other roots, unless they are definite.

| time | moments |
|---|---|
| start, halfway, end | the scene's first, middle and last |
| during | those at which its child holds: "while the cat moves", "when it leaves" |
| before, after | those before, and after, the first of these |
| seconds, frames | the one that its child, a number, names |
| ever, always | all, of which its parent must hold at some, or at each |
| busiest, emptiest | the one at which its parent has the most objects, or fewest |

The readout turns the roots into an answer. A is the "first" roots, and B the "second".

| readout | argument | answer |
|---|---|---|
| exist, exist_any | | yes if each root, or any, has an object; or has none, where it is negated |
| verify, all | | yes if an object of each root, or every one, passes the "test" roots |
| query, commonest, rarest | a property | A's value; the one that most of A have, or fewest |
| where | | what A is on, in or near |
| choose | | the words of the "option" root that describes A |
| choose_more, choose_fewer | | the words of the "option" root with the most objects, or fewest |
| count, count_values | a property, for values | the size of A; the number of its distinct values |
| more, fewer, as_many | | yes if A is larger than B, smaller, or of the same size |
| as_many, with two numbers | | yes if the size of A is from the one to the other |
| at_least, at_most | | yes if A is no smaller than B; no larger |
| surplus | | how many more objects A has than B |
| same, different | a property | yes if A and B share a value; if they do not |
| uniform, varied | a property | yes if all of A have one value; if they do not |
| common | | the property on which A and B agree |
| when | earliest, latest | the first or last moment at which A is in view, or passes the "test" |
| frame | earliest, latest | the same, as a frame even where the seconds are known |
| duration, occasions | frames, for a duration | for how long that is so; how many times it begins |
| direction, speed | | A's motion at those moments |
| place | earliest, latest, side | the quarter of the picture in which A is then; or its side |
| unknown | | none: the question is not one that a scene graph answers |
"""

from collections.abc import Sequence
from typing import NamedTuple

ROOT_ROLES = ("first", "second", "option", "test")
PROPERTIES = (
    *("name", "color", "material", "shape", "size", "height", "length", "width", "thickness"),
    *("depth", "weight", "age", "gender", "pattern", "texture", "hardness", "cleanliness"),
    *("brightness", "opacity", "mood", "state", "taste", "activity", "pose", "weather", "place"),
    *("side", "level", "any"),
)
ORDERS = (
    *("largest", "smallest", "tallest", "shortest", "leftmost", "rightmost", "highest", "lowest"),
    *("frontmost", "backmost", "middlemost", "nearest", "farthest"),
)
ORDINALS = ("second", "third", "fourth", "fifth")  # As orders, they count from the earliest.
TIME_ORDERS = ("earliest", "latest", "fastest", "slowest", "longest", "briefest", *ORDINALS)
HEADINGS = ("leftward", "rightward", "upward", "downward")
EVENTS = (
    *("visible", "hidden", "appearing", "entering", "leaving", "returning"),
    *("moving", "still", "starting", "stopping", "quickly", "slowly", *HEADINGS),
)
RIVALRIES = ("faster", "slower", "longer")  # The last is said of the time in view.
MEETINGS = ("meeting", "colliding")
OF_A_HISTORY = (*EVENTS, *MEETINGS, *RIVALRIES)
TIMES = (
    *(
        "start",
        "halfway",
        "end",
        "during",
        "before",
        "after",
        "seconds",
        "frames",
        "ever",
        "always",
    ),
    *("busiest", "emptiest"),
)
NUMERAL = "numeral"

_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMERALS = dict(zip((*_UNITS, *_TENS), (*range(20), *range(20, 100, 10)), strict=True))
MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 1000}


def numeral_value(words: Sequence[str]) -> int:
    """The number that digits or words spell: 2206 for "two thousand two hundred six".

    The largest multiplier takes all that stands before it, or 1. The rest is added.
    """
    multipliers = [word for word in words if word in MULTIPLIERS]
    if not multipliers:
        return sum(NUMERALS[word] if word in NUMERALS else int(word) for word in words)
    largest = max(multipliers, key=MULTIPLIERS.__getitem__)
    place = words.index(largest)
    times = numeral_value(words[:place]) if place else 1
    return times * MULTIPLIERS[largest] + numeral_value(words[place + 1 :])


class Instruction(NamedTuple):
    """One node of the tree.

    Attributes:
        operation: One of those in the table above.
        words: The places of its words in the question. The last is its head.
        parent: The place of the instruction that reads it, or -1 for a root.
        role: For a root, one of `ROOT_ROLES`. Otherwise "alternative", or "" where it narrows.
        argument: One of those that the tables above name, or "".
        negated: Whether its parent reads the objects outside its set.
        definite: Whether the question takes for granted that it has an object, as "the" does.
    """

    operation: str
    words: tuple[int, ...]
    parent: int = -1
    role: str = ""
    argument: str = ""
    negated: bool = False
    definite: bool = False


class Parse(NamedTuple):
    """A question, read. `words` are in lower case, and "," stands for any pause."""

    words: tuple[str, ...]
    instructions: tuple[Instruction, ...]
    readout: str
    argument: str = ""

    @property
    def text(self) -> str:
        """The question as a person would type it."""
        text = " ".join(self.words).replace(" ,", ",").replace(" s ", "'s ")
        text = text.replace("isn t ", "isn't ").replace("aren t ", "aren't ")
        return f"{text[:1].upper()}{text[1:]}?"

    def label(self, instruction: Instruction) -> str:
        """The words of an instruction, joined."""
        return " ".join(self.words[place] for place in instruction.words)
