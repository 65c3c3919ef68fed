"""The recursive grammar, its ontology, and the scenes staged for it."""

import collections
import itertools
import random
import re
import sys

import pytest

from alignnet_io.scenes import Attribute, Object, Relation, Scene, likeliest
from alignnet_io.scenes.parses import (
    EVENTS,
    MEETINGS,
    NUMERAL,
    ORDERS,
    PROPERTIES,
    RIVALRIES,
    TIME_ORDERS,
    TIMES,
    Instruction,
    Parse,
    numeral_value,
)
from tfds_builders import GqaStyle
from tfds_builders.gqa_style.staging import meaning, scenes
from tfds_builders.grammar import sampling
from tfds_builders.grammar.everyday import everyday
from tfds_builders.scene_qa import splits


@pytest.fixture(scope="module")
def parses():
    return list(itertools.islice(sampling.draw(random.Random(0)), 3000))


@pytest.fixture(scope="module")
def of_the_reader():
    shares = {"time_share": sampling.TIME_SHARE, "casual_share": sampling.CASUAL_SHARE}
    return list(itertools.islice(sampling.draw(random.Random(0), **shares), 4000))


def test_every_parse_is_a_tree_over_its_own_words(of_the_reader):
    known = ("", *PROPERTIES, *ORDERS, *TIME_ORDERS, *EVENTS, *MEETINGS, *TIMES, NUMERAL)
    known += (*RIVALRIES, *"123456")
    for parse in of_the_reader:
        places = [place for item in parse.instructions for place in item.words]
        assert len(places) == len(set(places))
        assert not {*"(){}|@~*"} & {*parse.text}, parse.text
        for item in parse.instructions:
            assert item.argument in known
            assert (item.parent < 0) == (item.role not in ("", "alternative")), parse
            for _ in parse.instructions:
                item = parse.instructions[item.parent] if item.parent >= 0 else item
            assert item.parent < 0


def test_the_grammar_uses_just_the_operations_and_readouts_that_are_documented(of_the_reader):
    parses = of_the_reader
    first_cells = re.findall(r"^\| ([a-z_, ]+) \|", sys.modules[Parse.__module__].__doc__, re.M)
    documented = {name for cell in first_cells for name in cell.split(", ")}
    used = {item.operation for parse in parses for item in parse.instructions}
    used |= {parse.readout for parse in parses}
    used |= {x.argument for parse in parses for x in parse.instructions if x.operation == "time"}
    assert used == documented - {"operation", "readout", "with two numbers"}


def test_training_lacks_what_is_held_out(parses):
    held_out = list(itertools.islice(sampling.draw(random.Random(0), held_out=True), 60))
    assert not any(map(sampling.held_out_construction, parses))
    assert len(set(map(sampling.held_out_construction, held_out))) > 3
    words = [{word for parse in split for word in parse.words} for split in (parses, held_out)]
    assert {"whereabouts", "noticed", "fair"} & words[1]
    assert not {"whereabouts", "noticed", "fair"} & words[0]


def test_the_ontology_has_categories_synonyms_and_converses():
    thesaurus = everyday().thesaurus

    def words(places):
        return {word for place in places for word in thesaurus.concepts[place].words}

    assert sum(concept.kind == "name" for concept in thesaurus.concepts) > 1000
    assert {"couch", "furniture"} <= words(thesaurus.implied("name", "sofa"))
    assert "dog" not in words(thesaurus.implied("name", "hot dog"))
    assert "under" in words(thesaurus.implied_in_reverse("relation", "sitting on"))
    assert thesaurus.types("attribute", "navy") == {"color"}


@pytest.mark.parametrize(
    ("label", "holds", "in_reverse", "fails"),
    [
        ("riding", "on", "under", "in"),
        ("driving", "in", "containing", "on"),
        ("hugging", "next to", "touching", "holding"),
        ("carrying", "holding", "held by", "wearing"),
        ("chasing", "behind", "in front of", "near"),
        ("seated on", "sitting on", "below", "standing on"),
        ("on", "on", "below", "riding"),
    ],
)
def test_a_relation_implies_what_it_plainly_does(label, holds, in_reverse, fails):
    thesaurus = everyday().thesaurus
    implied = thesaurus.implied("relation", label)
    assert implied.intersection(thesaurus.senses["relation", holds])
    assert implied.isdisjoint(thesaurus.senses["relation", fails])
    reverse = thesaurus.implied_in_reverse("relation", label)
    assert reverse.intersection(thesaurus.senses["relation", in_reverse])


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("0", 0),
        ("seventeen", 17),
        ("forty two", 42),
        ("dozen", 12),
        ("3 dozen", 36),
        ("hundred six", 106),
        ("two thousand three hundred twenty", 2320),
    ],
)
def test_numerals_have_their_values(words, value):
    assert numeral_value(words.split()) == value


def test_counts_are_compared_with_numbers_of_any_size(parses):
    numerals = [
        (parse, parse.label(item))
        for parse in parses
        for item in parse.instructions
        if item.argument == NUMERAL
    ]
    values = {numeral_value(label.split()) for _, label in numerals}
    assert len(values) > 20 and max(values) > 99
    for lead, readout in (("at least", "at_least"), ("exactly", "as_many"), ("over", "more")):
        assert {p.readout for p, label in numerals if f"{lead} {label} " in p.text} == {readout}


def test_a_pronoun_may_stand_for_the_landmark_of_a_choice(parses):
    chosen = [p for p in parses if re.search(r" or (behind|in front of) (it|them)\?", p.text)]
    assert chosen
    for parse in chosen:
        roots = sorted(item.role for item in parse.instructions if item.parent < 0)
        assert (parse.readout, roots) == ("choose", ["first", "option", "option", "second"])


def test_a_parse_means_its_program():
    parse = Parse(
        ("what", "color", "is", "the", "furniture", "under", "the", "cats"),
        (
            Instruction("name", (4,), role="first", definite=True),
            Instruction("sources", (5,), parent=0),
            Instruction("name", (7,), parent=1, definite=True),
        ),
        "query",
        "color",
    )
    objects = [Object("kitten"), Object("sofa", [Attribute("red")]), Object("bed", ["blue"])]
    program, unique = meaning.to_program(parse)
    answer, steps = meaning.EverydayExecutor(Scene(objects, [Relation(0, "on", 1)])).run(program)
    assert answer == "red"
    assert [steps[place].objects for place in unique] == [{"0"}, {"1"}]


@pytest.mark.parametrize(
    ("question", "readout", "instructions", "expected"),
    [
        (
            "is the cup red",
            "verify",
            [("name", (2,), -1, "first", "", False, True), ("attribute", (3,), -1, "test")],
            "scene, filter cup, verify red",
        ),
        (
            "is there a cup or a hat",
            "exist",
            [
                ("name", (3,), 1, "alternative"),
                ("either", (4,), -1, "first"),
                ("name", (6,), 1, "alternative"),
            ],
            "scene, filter cup, exist, scene, filter hat, exist, or",
        ),
        (
            "is there a cup that is not red",
            "exist",
            [("name", (3,), -1, "first"), ("attribute", (7,), 0, "", "", True)],
            "scene, filter cup, filter_not red, exist",
        ),
    ],
)
def test_programs_worked_by_hand(question, readout, instructions, expected):
    parse = Parse(tuple(question.split()), tuple(Instruction(*x) for x in instructions), readout)
    program, _ = meaning.to_program(parse)
    assert ", ".join(f"{step.operation} {step.argument}".strip() for step in program) == expected


def test_only_a_contraction_gets_an_apostrophe():
    words = ["isn", "t", "the", "green", "t", "shirt", "the", "man", "s", "hat"]
    assert Parse(tuple(words), (), "unknown").text == "Isn't the green t shirt the man's hat?"


def test_yes_and_no_are_about_as_frequent():
    answers = collections.Counter(question.answer for _, question in scenes.generate("train", 120))
    assert abs(answers["yes"] - answers["no"]) <= 5 and answers["no"] > 10


def test_the_detected_config_stores_probabilities(tmp_path):
    builder = GqaStyle(config="detected", train_size=20, data_dir=tmp_path)
    builder.download_and_prepare()
    certain = {question.id: (scene, question) for scene, question in scenes.generate("train", 20)}
    agreed = []
    for scene, question in splits.read_split(builder, "train"):
        assert question == certain[question.id][1]
        for item, true in zip(scene.objects, certain[question.id][0].objects, strict=True):
            assert sum(item.name.values()) == pytest.approx(1, abs=0.01)
            agreed.append(likeliest(item.name) == true.name)
    assert 0.8 < sum(agreed) / len(agreed) < 1
