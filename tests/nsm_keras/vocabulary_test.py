"""The vocabulary, and the files that feed it."""

import gzip

import pytest

import nsm_keras as nsm

TYPES = {"red": "color", "light blue": "color", "café": "flavor"}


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


@pytest.mark.parametrize(
    "content",
    [
        "red,color\nlight blue,color\ncafé,flavor".encode(),
        "Mine\r\nAttribute;Type\r\nRED; Color\r\n;\r\nlight_blue;color\r\ncafé;flavor".encode(
            "cp1252"
        ),
        '"red"\t"color"\n"light blue"\t"color"\n"café"\t"flavor"\n'.encode("utf-16"),
        "red;9;color;S:a,b\nlight blue,5;color\ncafé;1;flavor\nwet;3\nold;2;14\nup;1;N\n".encode(),
    ],
    ids=["plain", "spreadsheet", "utf-16", "gqa"],
)
def test_an_ontology_reads_however_it_was_saved(tmp_path, content):
    (tmp_path / "types.csv").write_bytes(content)
    assert nsm.Ontology.read(tmp_path / "types.csv").attribute_types == TYPES


def test_a_header_may_put_the_type_first(tmp_path):
    (tmp_path / "types.csv").write_text("Type,Attribute\ncolor,red\nheight,tall\n")
    ontology = nsm.Ontology.read(tmp_path / "types.csv")
    assert ontology.attribute_types == {"red": "color", "tall": "height"}


def test_an_ontology_folder_gives_categories(tmp_path):
    (tmp_path / "attributes.txt").write_text("skiing;5;sportActivity\n")
    (tmp_path / "objects.txt").write_text("cat,9,animal,S\nfoo,1,thing,S\nbar,1,,S\nbaz,2,X\n")
    ontology = nsm.Ontology.read(tmp_path)
    assert ontology.attribute_types == {"skiing": "sport activity"}
    assert ontology.categories == {"cat": "animal"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("red,color\nblue\n", "line 2: expected a word"),
        ("red,color\nRed,mood\n", "line 2: 'red' is a mood here, but a color"),
        ("", "no rows"),
    ],
)
def test_a_bad_ontology_is_refused_with_the_line(tmp_path, content, message):
    (tmp_path / "types.csv").write_text(content)
    with pytest.raises(ValueError, match=message):
        nsm.Ontology.read(tmp_path / "types.csv")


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
        (b"PK\3\4", "Unpack it"),
        (gzip.compress(b"cat 1 2\n")[:-6], "damaged"),
    ],
)
def test_bad_word_vectors_are_refused(tmp_path, content, message):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        nsm.read_word_vectors(tmp_path / "vectors", ["cat"])
