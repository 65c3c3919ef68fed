"""The vocabulary, and the files that feed it."""

import gzip

import hypothesis
import pytest
from hypothesis import strategies as st

import nsm_keras as nsm
from alignnet_io.scenes.ontology import normalize
from nsm_keras.data.text import normalize_all


def test_concepts_fall_into_property_groups():
    objects = [nsm.Object("Orange", ["orange", "wet"]), nsm.Object({"cat": 0.9, "fox": 0.1})]
    scene = nsm.Scene(objects, [nsm.Relation(0, "Next_to", 1)])
    ontology = nsm.Ontology.built_in() | nsm.Ontology(categories={"Fox": "Animal"})
    vocabulary = nsm.Vocabulary.from_examples([nsm.Example(scene, "Is it wet?", "Yes")], ontology)
    assert list(vocabulary.groups.items()) == [
        ("name", ["cat", "fox", "orange"]),
        ("category", ["animal"]),
        ("color", ["orange"]),
        ("other", ["wet"]),
        ("relation", ["next to"]),
    ]
    assert vocabulary.answers == ["Yes", "animal", "cat", "fox", "orange", "wet"]
    assert {"is", "it", "next", "fox", "color"} <= set(vocabulary.words)
    with pytest.raises(ValueError, match="no question with an answer"):
        nsm.Vocabulary.from_examples([nsm.Example(scene, "Is it wet?")])


@hypothesis.settings(max_examples=50, deadline=None, derandomize=True, database=None)
@hypothesis.given(st.lists(st.text(st.characters(min_codepoint=1, max_codepoint=0x52F))))
def test_an_ontology_spells_words_as_the_model_does(words):
    assert list(map(normalize, words)) == normalize_all(words)


@pytest.mark.parametrize(
    "content",
    [
        b"the 0 0\ncat 1 -2.5\ndog 3 4e-1\n",
        gzip.compress(b"3 2\nCat 9 9\ncat 1 -2.5 \ncat food 8 8\n\nDOG 3 .4\n"),
        "My vectors\r\ncat;1;-2,5\r\ndog;3;0,4\r\n".encode("utf-16"),
    ],
    ids=["glove", "word2vec", "spreadsheet"],
)
def test_word_vectors_read_however_they_were_saved(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    vectors = nsm.read_word_vectors(tmp_path / "vectors", ["cat", "dog", "fox"])
    assert {word: vector.tolist() for word, vector in vectors.items()} == {
        "cat": [1, -2.5],
        "dog": [3, pytest.approx(0.4)],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"the 0 0\ncat 1\n", "line 2: expected 'cat' and 2 finite numbers"),
        (b"the 0 0\ncat 1 nan\n", "line 2"),
        (b"the 0 0\n", "none of the 1 words"),
        (b"hello\n", "no rows"),
        (b"PK\3\4", "damaged or incomplete zip"),
        (gzip.compress(b"cat 1 2\n")[:-6], "damaged"),
    ],
)
def test_bad_word_vectors_are_refused(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        nsm.read_word_vectors(tmp_path / "vectors", ["cat"])
