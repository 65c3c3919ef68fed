"""Tables of attribute types and categories, as people save them."""

import gzip

import pytest

from alignnet_io.scenes import Attribute, Object, Ontology, Scene

pytestmark = pytest.mark.filterwarnings("ignore:.* is ignored")

TYPES = {"red": "color", "light blue": "color", "café": "flavor"}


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
    assert Ontology.read(tmp_path / "types.csv").attribute_types == TYPES


def test_a_header_may_put_the_type_first(tmp_path):
    (tmp_path / "types.csv").write_text("Type,Attribute\ncolor,red\nheight,tall\n")
    ontology = Ontology.read(tmp_path / "types.csv")
    assert ontology.attribute_types == {"red": "color", "tall": "height"}


@pytest.mark.parametrize(
    "content",
    [
        ",attribute,type\n0,blue,color\n1,pink,color\n2,sweet,taste\n",
        "1,blue,color\n2,pink,color\n3,sweet,taste\n",
        "Words, by Ann\nid;note;Type;Word\na;old;color;blue\nb;;color;pink\nc;new;taste;sweet\n",
        "blue,color,seen often\npink,color,\nsweet,taste,rare\n",
        "color,blue,pink\ntaste,sweet\n",
        "0\tcolor\tblue\tpink\n1\ttaste\tsweet\t\n",
        'type,words\ncolor,"blue, pink"\ntaste,sweet\n',
        "attribute,value\ncolor,blue\ncolor,pink\ntaste,sweet\n",
        "color,blue\ncolor,pink\ntaste,sweet\n",
        "taste,color\nsweet,blue\n,pink\n",
        ",color,taste\n0,blue,sweet\n1,pink,\n",
        '{"color": ["blue", "pink"], "sweet": "taste"}',
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_layout_gives_the_same_types(tmp_path, content, pack):
    (tmp_path / "types").write_bytes(pack(content.encode()))
    types = Ontology.read(tmp_path / "types").attribute_types
    assert types == {"blue": "color", "pink": "color", "sweet": "taste"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content", ["color,tan,red,black and white", "type,words\ncolor,black and white,tan,red"]
)
def test_a_list_may_hold_words_that_are_not_built_in(tmp_path, content):
    (tmp_path / "types.csv").write_text(content)
    types = Ontology.read(tmp_path / "types.csv").attribute_types
    assert types == dict.fromkeys(["tan", "red", "black and white"], "color")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("color,Notes,size\ntan,faded,big\n", "line 2: the column 'Notes' is ignored"),
        ("type,word,by\ncolor,tan,me\nsize,big,you\n", "line 2 and 1 more: the column 'by' is"),
        ("tan,color\nbig,size,unsure\n", "line 2: what follows the word and its type is ignored"),
        ("word,type\ntan,color\nwet,\nbig,size\n", "line 3: a row that lacks a word or a type"),
        ("wet\ntan,color\nbig,size\n", "line 1: what stands above the table is ignored"),
    ],
)
def test_what_is_left_out_is_named(tmp_path, content, message):
    (tmp_path / "types.csv").write_text(content)
    with pytest.warns(UserWarning, match=message):
        types = Ontology.read(tmp_path / "types.csv").attribute_types
    assert types == {"tan": "color", "big": "size"}


def test_an_ontology_folder_gives_categories(tmp_path):
    (tmp_path / "attributes.txt").write_text("skiing;5;sportActivity\n")
    (tmp_path / "objects.txt").write_text("cat,9,animal,S\nfoo,1,thing,S\nbar,1,,S\nbaz,2,X\n")
    ontology = Ontology.read(tmp_path)
    assert ontology.attribute_types == {"skiing": "sport activity"}
    assert ontology.categories == {"cat": "animal"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("red,color\nblue\n", "line 2: expected a word"),
        ("red,color\nRed,mood\n", "line 2: 'red' is a mood here, but a color"),
        ("", "no rows"),
        ("taste,sweet,sour\nmood,glad,sad\n", "line 1 does not show which of 'taste, sweet, sour'"),
        ("0,sweet\n1,sour\n", "line 1 does not show which"),
        ("color: blue, pink\n", "line 1: expected a word"),
        ("word,type\n", "no rows"),
        ("shape,round,typical\ncolor,teal,unsure\n", "line 1 .* 'typical' is a shape or a remark"),
        ("color,teal,ok\ncolor,tan\n", "line 1 .* 'ok' is a color or a remark"),
        ("type,word\nsize,big\ncolor,tan,faded\n", "line 3 .* 'faded' is a color or a remark"),
        ("color,tan,red,todo\nsize,big,tiny,done\n", "line 1 .* 'todo' is a color or a remark"),
        ("color,tan,red,blue\nsize,big,,,done\n", "line 2 .* 'done' is a size or a remark"),
        ("color,tan,red,added last week\nsize,big\n", "'added last week' is a color or a remark"),
        ("color,size\ntan,big\nask the lab,\n", "line 3 .* 'ask the lab' is a color or a remark"),
    ],
)
def test_a_bad_ontology_is_refused_with_the_line(tmp_path, content, message):
    (tmp_path / "types.csv").write_text(content)
    with pytest.raises(ValueError, match=message):
        Ontology.read(tmp_path / "types.csv")


def test_scenes_give_their_own_types():
    first = Object("cat", [Attribute("Red", "color"), Attribute("wet"), "old"])
    scenes = [Scene([first]), Scene([Object("flag", [Attribute("Red", "party")])])]
    assert Ontology.from_scenes(scenes).attribute_types == {"red": "color"}
