"""The questions of the configs `standard`, `content` and `structure`.

Shares are percentages, and follow GQA's by structural type.
"""

import functools

from tfds_builders.grammar.families import choices, existence, labels, yes_no
from tfds_builders.grammar.grounded.kinds import Kind

# The relations that a question follows, by the phrase that holds them.
_NONE = {(0,): 1}
_ANY = {(0,): 35, (1,): 40, (2,): 18, (3,): 7}
_FEW = {(0,): 55, (1,): 35, (2,): 10}
_SOME = {(1,): 60, (2,): 28, (3,): 12}
_ONE_MORE = {(0,): 60, (1,): 28, (2,): 12}  # Beside the one that it asks about.
_OF_A_PAIR = {(0, 0): 72, (1, 0): 14, (0, 1): 14}
_OF_A_RELATION = {(0, 1): 70, (1, 1): 12, (0, 2): 14, (0, 3): 4}

# A phrase that a relation or a place follows marks its clauses with "that", or the sentence would
# parse in two ways.
_MARKED = "the relative relation link gap"
_FREE = f"{_MARKED} reduced"
_WHO = "what who kind which"
_QUALITY = "qualities one material"

_yes_no = functools.partial(Kind, answers={"yes": 0.0, "no": 0.7})
_exist = functools.partial(
    _yes_no, naming=1.0, detail=0.25, flourishes={"plural": 0.25, "in_picture": 0.25}
)

KINDS = (
    Kind(labels.property_of, "query", "attr", 23, _ANY, _FREE),
    Kind(labels.side, "query", "attr", 2, _FEW, _MARKED, about="hposition"),
    Kind(labels.name_of, "query", "rel", 5, _SOME, _FREE, about="name"),
    Kind(labels.subject, "query", "cat", 4, _NONE, f"kind which {_QUALITY}", about="name"),
    Kind(labels.subject, "query", "rel", 11, _SOME, f"{_WHO} {_FREE}", about="name"),
    Kind(
        labels.target,
        "query",
        "rel",
        7,
        _ONE_MORE,
        f"{_WHO} {_MARKED} stranded think",
        about="name",
    ),
    _yes_no(yes_no.verify, "verify", "attr", 7, _ANY, f"be {_QUALITY} {_FREE}"),
    _yes_no(yes_no.verify, "verify", "attr", 2, _FEW, f"be position {_MARKED}"),
    _yes_no(yes_no.verify, "verify", "rel", 5, _OF_A_RELATION, f"be {_MARKED}"),
    _exist(existence.exist, "verify", "obj", 3, _NONE, "plain"),
    _exist(
        existence.exist,
        "verify",
        "obj",
        0.2,
        {(1,): 1},
        "plain relative described",
        flourishes={"negated": 1.0},
        detail=0.0,
    ),
    _exist(
        existence.exist,
        "verify",
        "rel",
        3.8,
        {(1,): 73, (2,): 22, (3,): 5},
        f"plain {_FREE}",
        flourishes={"plural": 0.25},
        detail=0.1,
    ),
    Kind(choices.choose_attribute, "choose", "attr", 6, _ANY, _FREE),
    Kind(choices.choose_position, "choose", "attr", 1.5, _FEW, _MARKED),
    Kind(choices.choose_name, "choose", "cat", 3, _FEW, f"is_a {_FREE}", about="name"),
    Kind(choices.choose_relation, "choose", "rel", 2.5, _OF_A_PAIR, _MARKED, about="relation"),
    _exist(existence.exist_two, "logical", "obj", 3.3, _NONE, "both"),
    _exist(
        existence.exist_two,
        "logical",
        "obj",
        0.3,
        {(0, 1): 1},
        "both relative described",
        flourishes={"negated": 1.0},
        detail=0.0,
    ),
    _exist(
        existence.exist_two,
        "logical",
        "obj",
        3.4,
        _NONE,
        "either",
        answers={"yes": 0.4, "no": 0.8},
    ),
    _yes_no(
        yes_no.verify,
        "logical",
        "attr",
        4,
        _FEW,
        f"be qualities two {_FREE}",
        answers={"yes": 0.0, "no": 0.5},
    ),
    _yes_no(yes_no.compare, "compare", "attr", 2.5, _OF_A_PAIR, _MARKED),
    Kind(labels.common, "compare", "attr", 0.5, _OF_A_PAIR, _MARKED, about="common"),
)
