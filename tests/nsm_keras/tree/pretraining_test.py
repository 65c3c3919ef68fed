"""The parts of the shipped model's recipe, with a toy encoder in place of the download."""

import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import nsm_keras as nsm
from alignnet_io.scenes.parses import MULTIPLIERS, NUMERALS, Instruction, Parse, numeral_value
from alignnet_io.scenes.thesaurus import Concept, Thesaurus
from nsm_keras.tree.language import numerals, spelling, supervision
from nsm_keras.tree.language.instruction_set import one_hot
from nsm_keras.tree.language.reader import Reading
from nsm_keras.tree.language.trees import CANDIDATES, decode
from nsm_keras.tree.machine.reasoning import instruction_set
from nsm_keras.tree.pretraining import distillation, growing, recipe

WIDTH = 12
PIECES = ["[CLS]", "[SEP]", "[UNK]", "is", "there", "a", "cat", "dog", "on", "red", "##s", "kit"]


def toy_encoder():
    """One layer of random weights."""
    rng = np.random.default_rng(0)
    shapes = {f"embeddings.{x}_embeddings.weight": 16 for x in ("word", "position", "token_type")}
    weights = {name: rng.normal(size=(rows, WIDTH)) for name, rows in shapes.items()}
    dense = [f"attention.self.{x}" for x in ("query", "key", "value")]
    for name in [*dense, "attention.output.dense", "intermediate.dense", "output.dense"]:
        weights[f"encoder.layer.0.{name}.weight"] = rng.normal(size=(WIDTH, WIDTH)) / WIDTH
        weights[f"encoder.layer.0.{name}.bias"] = np.zeros(WIDTH)
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        weights[f"{name}.LayerNorm.weight"] = np.ones(WIDTH)
        weights[f"{name}.LayerNorm.bias"] = np.zeros(WIDTH)
    return PIECES, weights


def test_the_recipe_learns_to_read_and_to_match(monkeypatch):
    monkeypatch.setattr(distillation, "read_encoder", lambda folder: toy_encoder())
    concepts = [Concept("name", ("cat", "kit")), Concept("name", ("dog",))]
    concepts += [Concept("attribute", ("red",), types=("color",)), Concept("relation", ("on",))]
    noun = (Instruction("name", (3,), role="first"),)
    parses = [Parse(("is", "there", "a", name), noun, "exist") for name in ("cat", "dog")]
    monkeypatch.setattr(recipe, "_MATCHER_SHARE", 4)
    model = recipe.pretrain(Thesaurus(concepts), itertools.cycle(parses), steps=20)
    scene = nsm.Scene([nsm.Object("kit")])
    assert [model.ask(scene, f"Is there a {x}?").text for x in ("cat", "dog")] == ["yes", "no"]


def test_a_grown_model_keeps_what_it_knew_by_name():
    thesaurus = Thesaurus([Concept("name", ("cat",))])
    names = {"operations": ["thing", "name"], "readouts": ["count"], "arguments": ["", "color"]}
    sizes = {"vector_width": 2, "units": 2, "depth": 1}
    lists = {"words": ["cat"], "reader_words": ["a"], "fillers": [], "instructions": names}
    start = nsm.TreeStateMachine(thesaurus=thesaurus, **lists, **sizes)
    model, known = growing.grown(start, thesaurus, ["the", "a"], []), instruction_set()
    before, after = (
        x.reader(x.lexicon.look_up(tf.constant([["a", "cat"]]))) for x in (start, model)
    )
    tags = [known.tags.index(tag) for tag in ("thing", "name", "part", "skip")]
    np.testing.assert_allclose(after.tags.numpy()[..., tags], before.tags, atol=1e-6)
    np.testing.assert_allclose(after.parents, before.parents, atol=1e-6)
    color = known.arguments.index("color")
    np.testing.assert_allclose(after.argument[:, color], before.argument[:, 1], atol=1e-6)
    assert model.get_config()["reader_words"] == ["a", "the"]


def test_decoding_gives_back_the_parse_and_then_varies_its_closest_choice():
    parse = Parse(
        ("the", "coffee", "table", "not", "on", "it"),
        (
            Instruction("name", (1, 2), role="first", definite=True),
            Instruction("sources", (4,), parent=0, negated=True),
            Instruction("thing", (5,), parent=1),
        ),
        "query",
        "color",
    )
    targets, known = supervision.to_arrays([parse]), instruction_set()
    names = {"tags": known.tags, "readout": list(known.readouts)}
    names |= dict.fromkeys(("arguments", "argument"), known.arguments)
    logits = {name: 20 * one_hot(tf.constant(targets[name]), names[name]) for name in names}
    flags = np.where(targets["flags"] > 0, 20, -20).astype(np.float32)
    flags[0, 4, 0] = 1  # The "not" is in doubt.
    reading = Reading(
        **logits, flags=tf.constant(flags), parents=20 * tf.one_hot(targets["parents"], 10)
    )
    trees = decode(reading, targets["words"], known)

    loss = supervision.parsing_loss(reading, tf.nest.map_structure(tf.constant, targets), known)
    assert float(loss[0]) == pytest.approx(np.log(1 + 1 / np.e), abs=1e-3)
    assert len(trees.readout) == CANDIDATES
    assert trees.phrase[:3].numpy().tolist() == [b"coffee table", b"on", b"it"]
    assert trees.operation[:3].numpy().tolist() == [b"name", b"sources", b"thing"]
    assert trees.parent[:6].numpy().tolist() == [-1, 0, 1, -1, 3, 4]
    assert trees.depth[:3].numpy().tolist() == [0, 1, 2]
    assert trees.negated[:6].numpy().tolist() == [False, True, False, False, False, False]
    assert np.exp(trees.log_probability[:2]) == pytest.approx([0.731, 0.269], abs=1e-3)


def test_a_model_keeps_its_own_instructions_and_refuses_a_later_versions():
    names = {"operations": ["rank", "name"], "readouts": ["count"], "arguments": ["", "tallest"]}
    known = instruction_set(names)
    assert known.names() == names
    assert known.arguments_of_tags().tolist() == [[False, True], *[[False, False]] * 3]
    with pytest.raises(ValueError, match="no instruction 'teleport'"):
        instruction_set(names | {"operations": ["teleport"]})


def test_numerals_are_worth_what_they_spell():
    values = {
        "0": 0,
        "4096": 4096,
        "twenty one": 21,
        "dozen": 12,
        "two dozen": 24,
        "hundred six": 106,
    }
    values |= {"three thousand two hundred five": 3205, "": -1, "many": -1, "two cats": -1}
    assert numerals.phrase_values(tf.constant(list(values))).numpy().tolist() == [*values.values()]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(list(NUMERALS)[1:]), min_size=3, max_size=3))
def test_numerals_agree_with_the_grammar(units):
    phrases = [[units[0], multiplier, units[1]] for multiplier in MULTIPLIERS]
    phrases.append([units[0], "thousand", units[1], "hundred", units[2]])
    values = numerals.phrase_values(tf.constant(list(map(" ".join, phrases))))
    assert values.numpy().tolist() == list(map(numeral_value, phrases))


def test_no_number_or_symbol_is_lost_in_splitting():
    (words,) = spelling.split_question(["Aren't there >1,200,000 T-shirts,, 🐱? "]).to_list()
    assert b" ".join(words).decode() == "aren t there > 1200000 t shirts , 🐱"


def test_slips_are_mended_but_words_are_left_alone():
    words = ["table", "cable", "chair", "the"]
    vectors = spelling.WordVectors(words=words, width=2, common=["table", "chair"])
    typed = ["tabel", "tble", "tablle", "tablw", "cable", "chairs", "armchair", "xyz"]
    spelled = vectors.spell(tf.constant(typed))
    assert [word.decode() for word in spelled.words.numpy()] == ["table"] * 4 + typed[4:]
    assert spelled.ids.numpy().tolist() == [0, 0, 0, 0, 1, 2, 2, -1]
