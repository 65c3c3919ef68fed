"""Casual questions about photos."""

import itertools
import random
import re

import pytest

from tfds_builders.grammar import sampling
from tfds_builders.grammar.everyday import everyday


@pytest.fixture(scope="module")
def parses():
    return list(itertools.islice(sampling.draw(random.Random(0), casual_share=1), 3000))


def steps(parse):
    return [(item.operation, parse.label(item)) for item in parse.instructions]


def test_each_has_a_subject_and_a_possessive_narrows_its_noun(parses):
    for parse in parses:
        assert "first" in {item.role for item in parse.instructions}, parse.text
        assert not {*"(){}|@~"} & {*parse.text}, parse.text
        for item in parse.instructions:
            if item.operation == "owner":
                assert parse.instructions[item.parent].operation in ("name", "thing")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("What is in her hand", [("thing", "what"), ("targets", "in hand"), ("name", "her")]),
        ("What is on his head", [("name", "on head"), ("owner", "his")]),
        ("What are they playing", [("thing", "what"), ("thing", "they"), ("targets", "playing")]),
        ("What season is it", [("name", "season")]),
    ],
)
def test_parses_worked_by_hand(parses, pattern, expected):
    assert next(steps(p) for p in parses if re.fullmatch(pattern + r"\?", p.text)) == expected


def test_the_casual_words_are_the_readers_alone():
    casual, plain = everyday(casual=True).thesaurus, everyday().thesaurus
    assert casual.senses["name", "sport"][0] in casual.implied("attribute", "skiing")
    assert casual.senses["name", "on head"][0] in casual.implied("name", "cap")
    assert ("name", "winter") not in plain.senses
