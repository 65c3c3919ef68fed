"""The questions of the configs `standard`, `content` and `structure`.

Shares are percentages, and follow GQA's by structural type.
"""

import functools

from tfds_builders.grammar.families import choices, existence, labels, yes_no
from tfds_builders.grammar.grounded.kinds import Depths, Kind

# How many relations a question follows, in each of its phrases.
_NONE: Depths = {(0,): 1}
_ANY: Depths = {(0,): 35, (1,): 40, (2,): 18, (3,): 7}
_FEW: Depths = {(0,): 55, (1,): 35, (2,): 10}
_SOME: Depths = {(1,): 60, (2,): 28, (3,): 12}
_MOSTLY_ONE: Depths = {(1,): 73, (2,): 22, (3,): 5}
_MORE: Depths = {(0,): 60, (1,): 28, (2,): 12}  # Beside the one that it asks about.
_PAIR: Depths = {(0, 0): 72, (1, 0): 14, (0, 1): 14}
_RELATED: Depths = {(0, 1): 70, (1, 1): 12, (0, 2): 14, (0, 3): 4}

# A phrase that a relation or a place follows marks its clauses with "that", or the sentence would
# parse in two ways.
_MARKED = "the relative relation link gap"
_FREE = f"{_MARKED} reduced"
_WHO = "what who kind which"
_QUALITY = "qualities one material"
_NOT = "relative described"

_name = functools.partial(Kind, about="name")
_yes_no = functools.partial(Kind, answers={"yes": 0.0, "no": 0.7})
_both = functools.partial(Kind, answers={"yes": 0.0, "no": 0.5})
_exist = functools.partial(
    _yes_no, naming=1.0, detail=0.25, flourishes={"plural": 0.25, "in_picture": 0.25}
)
_either = functools.partial(_exist, answers={"yes": 0.4, "no": 0.8})
_placed = functools.partial(_exist, detail=0.1, flourishes={"plural": 0.25})
_negated = functools.partial(_exist, detail=0.0, flourishes={"negated": 1.0})

KINDS = (
    Kind(labels.property_of, "query", "attr", 23, _ANY, _FREE),
    Kind(labels.side, "query", "attr", 2, _FEW, _MARKED, about="hposition"),
    _name(labels.name_of, "query", "rel", 5, _SOME, _FREE),
    _name(labels.subject, "query", "cat", 4, _NONE, f"kind which {_QUALITY}"),
    _name(labels.subject, "query", "rel", 11, _SOME, f"{_WHO} {_FREE}"),
    _name(labels.target, "query", "rel", 7, _MORE, f"{_WHO} {_MARKED} stranded think"),
    _yes_no(yes_no.verify, "verify", "attr", 7, _ANY, f"be {_QUALITY} {_FREE}"),
    _yes_no(yes_no.verify, "verify", "attr", 2, _FEW, f"be position {_MARKED}"),
    _yes_no(yes_no.verify, "verify", "rel", 5, _RELATED, f"be {_MARKED}"),
    _exist(existence.exist, "verify", "obj", 3, _NONE, "plain"),
    _negated(existence.exist, "verify", "obj", 0.2, {(1,): 1}, f"plain {_NOT}"),
    _placed(existence.exist, "verify", "rel", 3.8, _MOSTLY_ONE, f"plain {_FREE}"),
    Kind(choices.choose_attribute, "choose", "attr", 6, _ANY, _FREE),
    Kind(choices.choose_position, "choose", "attr", 1.5, _FEW, _MARKED),
    _name(choices.choose_name, "choose", "cat", 3, _FEW, f"is_a {_FREE}"),
    Kind(choices.choose_relation, "choose", "rel", 2.5, _PAIR, _MARKED, about="relation"),
    _exist(existence.exist_two, "logical", "obj", 3.3, _NONE, "both"),
    _negated(existence.exist_two, "logical", "obj", 0.3, {(0, 1): 1}, f"both {_NOT}"),
    _either(existence.exist_two, "logical", "obj", 3.4, _NONE, "either"),
    _both(yes_no.verify, "logical", "attr", 4, _FEW, f"be qualities two {_FREE}"),
    _yes_no(yes_no.compare, "compare", "attr", 2.5, _PAIR, _MARKED),
    Kind(labels.common, "compare", "attr", 0.5, _PAIR, _MARKED, about="common"),
)
