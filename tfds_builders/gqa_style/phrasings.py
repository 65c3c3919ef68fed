"""The ways to word each form of question. The `structure` config tests on the held-out ones.

In a template, {x} and {y} are noun phrases, {be} and {does} agree with {x}, {a} and {b} are
attributes or options, and {kind} is an attribute type or a category.
"""

from __future__ import annotations

from typing import NamedTuple


class Phrasings(NamedTuple):
    """The templates of one form of question."""

    common: tuple[str, ...]
    held_out: tuple[str, ...]


def _form(*common: str, held_out: str) -> Phrasings:
    return Phrasings(common, (held_out,))


PHRASINGS = {
    "query_attribute": _form(
        "What {kind} {be} {x}?",
        "What is the {kind} of {x}?",
        "Which {kind} {does} {x} have?",
        held_out="{x} {be} of what {kind}?",
    ),
    "query_material": _form(
        "What {be} {x} made of?",
        "Which material {be} {x} made of?",
        "What is the material of {x}?",
        held_out="What material makes up {x}?",
    ),
    "query_size": _form(
        "How big {be} {x}?",
        "What size {be} {x}?",
        "What is the size of {x}?",
        held_out="{x} {be} of what size?",
    ),
    "query_age": _form(
        "How old {be} {x}?", "What is the age of {x}?", held_out="What age {be} {x}?"
    ),
    "query_pose": _form(
        "What {be} {x} doing?", "What is the pose of {x}?", held_out="{x} {be} doing what?"
    ),
    "query_hposition": _form(
        "On which side of the picture {be} {x}?",
        "On which side {be} {x}?",
        held_out="Which side of the photo {be} {x} on?",
    ),
    "query_name": _form(
        "What is the name of {x}?", "What {be} {x}?", held_out="What {be} {x} called?"
    ),
    "query_by_attribute": _form(
        "What's the name of the {member} that is {a}?",
        "Which kind of {kind} is {a}?",
        "Which {member} is {a}?",
        held_out="What is the {adjective} {member} called?",
    ),
    "query_source": _form(
        "{what} is {relation} {x}?",
        "{what} in the picture is {relation} {x}?",
        held_out="{what} do you see {relation} {x}?",
    ),
    "query_agent": _form(
        "{what} {be} {x} {passive}?",
        "{x} {be} {passive} {whom}?",
        held_out="{what} is {relation} {x}?",
    ),
    "query_target": _form(
        "{what} {be} {x} {relation}?",
        "In the image, {what} {be} {x} {relation}?",
        held_out="{x} {be} {relation} {whom}?",
    ),
    "verify_attribute": _form(
        "{be} {x} {a}?",
        "{does} {x} appear to be {a}?",
        held_out="Would you say that {x} {be} {a}?",
    ),
    "verify_position": _form(
        "{be} {x} in the {a} half of the picture?",
        "{be} {x} in the {a} part of the image?",
        held_out="Do you see {x} in the {a} half of the photo?",
    ),
    "verify_relation": _form(
        "{be} {x} {relation} {y}?",
        "{does} {x} appear to be {relation} {y}?",
        held_out="Would you say that {x} {be} {relation} {y}?",
    ),
    "exist": _form(
        "{be} there {x}?",
        "In this picture, {be} there {x}?",
        "Does the image show {x}?",
        held_out="Do you see any {xs}?",
    ),
    "exist_plain": _form(
        "{be} there {x} in the image?",
        "{be} there {x}?",
        "Does the picture contain {x}?",
        held_out="Do you see any {xs} in the photo?",
    ),
    "choose_attribute": _form(
        "{be} {x} {a} or {b}?",
        "What is the {kind} of {x}, {a} or {b}?",
        "{does} {x} appear to be {a} or {b}?",
        held_out="Would you say that {x} {be} {a} or {b}?",
    ),
    "choose_position": _form(
        "{be} {x} in the {a} or the {b} half of the picture?",
        "{be} {x} in the {a} or in the {b} part?",
        held_out="In which half of the photo {be} {x}, the {a} or the {b}?",
    ),
    "choose_name": _form(
        "What {be} {x}, {a} or {b}?",
        "{be} {x} {a} or {b}?",
        held_out="Would you call {x} {a} or {b}?",
    ),
    "choose_relation": _form(
        "{be} {x} {a} or {b} {y}?",
        "{does} {x} appear to be {a} or {b} {y}?",
        held_out="Do you see {x} {a} or {b} {y}?",
    ),
    "either_exists": _form(
        "{be} there {x} or {y}?",
        "{be} there either {x} or {y} in the picture?",
        "Does the image show {x} or {y}?",
        held_out="Do you see any {xs} or any {ys} in the photo?",
    ),
    "both_exist": _form(
        "Are there both {x} and {y}?",
        "Are there {x} and {y} in the picture?",
        "Does the image show both {x} and {y}?",
        held_out="Do you see some {xs} and some {ys} in the photo?",
    ),
    "both_attributes": _form(
        "{be} {x} {a} and {b}?",
        "{be} {x} both {a} and {b}?",
        held_out="Would you say that {x} {be} {a} and {b}?",
    ),
    "equal": _form(
        "Do {x} and {y} have the same {kind}?",
        "{does} {x} have the same {kind} as {y}?",
        held_out="Is the {kind} of {x} the same as that of {y}?",
    ),
    "different": _form(
        "Do {x} and {y} differ in {kind}?",
        "{does} {x} have a different {kind} than {y}?",
        held_out="Is the {kind} of {x} different from that of {y}?",
    ),
    "common": _form(
        "What do {x} and {y} have in common?",
        "What is common to {x} and {y}?",
        held_out="{x} and {y} have what in common?",
    ),
}
