"""The generated questions: true, unambiguous, balanced, and held out as promised."""

import collections
import hashlib
import itertools
import json
import pickle
import random
import re

import hypothesis
import numpy as np
import pytest
import tensorflow_datasets as tfds
from hypothesis import strategies as st

import tfds_builders
from alignnet_io.scenes import programs
from tfds_builders.gqa_style import generator, ontology, scenes
from tfds_builders.gqa_style.staging import scenes as staging
from tfds_builders.grammar.nouns import plural_of
from tfds_builders.scene_qa import schema

from . import samples
from .samples import WORLD
from .samples import gqa_style as sample

HOPS = ("sources", "targets", "choose_relation")
TEST_WORDINGS = (
    r"^(The |Do you think (?!that there)|How are|Which .*,|Does the image)"
    r"|called|makes up|that of|think is"
)
OTHER_FORMS = {"person": "who", "wearing": "worn by", "holding": "held by", "eating": "eaten by"}
OTHER_FORMS |= {"covering": "covered by", "watching": "watched by"}
ONTOLOGY = {
    "objects.txt": "otter,90,animal,S\notters,9,animal,P,b:wild\n\nrice,70,x,food,M\n"
    "baker,50,person,S\nclerk,50,person,S\nkettle,40,object,S\napron,9,clothing,S\nteal,5,bird,S\n",
    "attributes.txt": "teal;90;color;S:blue,green\nochre;50;color\nfelt,20;material;N\n"
    "cork;20;material\n\nlofty;30;height,length\ndented;10;23\nworn;10\n",
    "relations.txt": "on,900,direct,F\nwearing,300,averb,A\nbehind,100,direct,D:front\n",
}


def words(question):
    return re.findall(r"\w+", question.text.lower())


def test_this_version_always_generates_the_same_data():
    """If this fails, stored datasets differ from new ones: raise VERSION, then renew the digest."""
    digest = hashlib.sha256()
    tests = [sample(config, "test", 200) for config in ("content", "structure")]
    for scene, question in itertools.chain(
        *tests, staging.generate("train", 20), samples.room_qa()
    ):
        features = schema.scene_features(scene) | schema.question_features(scene, question)
        digest.update(json.dumps(features | {"object_boxes": None}).encode())
    versions = str(tfds_builders.GqaStyle.VERSION), str(tfds_builders.RoomQa.VERSION)
    assert (*versions, digest.hexdigest()[:12]) == ("3.0.0", "2.0.0", "4f93cc384a60")


@hypothesis.settings(max_examples=30, deadline=None, derandomize=True, database=None)
@hypothesis.given(seed=st.integers(0, 2**32))
def test_scenes_agree_with_their_boxes(seed):
    scene = scenes.draw_scene(WORLD, "s", random.Random(seed))
    assert 6 <= len(scene.objects) <= 12
    assert len(set(scene.relations)) == len(scene.relations)
    for item in scene.objects:
        left, top, right, bottom = item.box
        assert 0 <= left < right <= 1 and 0 <= top < bottom <= 1
        assert (("left", "hposition") in item.attributes) == ((left + right) / 2 < 0.5)
        assert len({kind for _, kind in item.attributes}) == len(item.attributes)
    for source, name, target in scene.relations:
        a, b = scene.objects[source], scene.objects[target]
        assert WORLD.allows(WORLD.name[a.name], name, WORLD.name[b.name])
        if name == "to the left of":
            assert a.box[2] < b.box[0] and (target, "to the right of", source) in scene.relations
        if name == "on":
            assert a.box[1] <= b.box[1]


def test_every_definite_phrase_fits_one_object():
    checked = 0
    for _, question in sample():
        for step in question.program:
            if step.operation not in (
                *programs.FILTER_OPERATIONS,
                "exist",
                "and",
                "or",
                "intersect",
            ):
                assert all(len(question.program[i].objects) == 1 for i in step.inputs), question
                checked += len(step.inputs)
    assert checked > 3000


def test_answers_follow_from_the_words_alone():
    """Reads two simple forms without their programs, straight from the graph."""
    checked = collections.Counter()
    for scene, question in sample():
        names = [item.name for item in scene.objects]
        match = re.fullmatch(r"What color is the (\w+)\?", question.text)
        if match and match[1] in WORLD.name:
            (item,) = (item for item in scene.objects if item.name == match[1])
            assert (question.answer, "color") in item.attributes
            checked["color"] += 1
        pattern = r"(?:Is|Does) the (\w+) (?:seem to be )?([a-z ]+) the (\w+)\?"
        match = re.fullmatch(pattern, question.text)
        triples = {(names[s], name, names[t]) for s, name, t in scene.relations}
        is_plain = match and " or " not in match[2] and len(question.program) == 7
        if is_plain and {match[1], match[3]} <= set(names) and question.semantic_type == "rel":
            assert (match.groups() in triples) == (question.answer == "yes"), question
            checked[question.answer] += 1
    assert min(checked[key] for key in ("color", "yes", "no")) >= 3


def test_the_text_names_every_argument_of_its_program():
    for _, question in sample():
        for operation, argument, *_ in question.program:
            if operation in ("filter", "filter_not", "verify", "choose", *HOPS):
                for word in argument.split("|"):
                    forms = [word, plural_of(word), WORLD.synonyms.get(word), OTHER_FORMS.get(word)]
                    assert any(form and form in question.text.lower() for form in forms), question


def test_the_mix_of_questions():
    questions = [question for _, question in sample()]
    counts = collections.Counter(question.structural_type for question in questions)
    shares = {"query": 0.52, "verify": 0.21, "choose": 0.13, "logical": 0.11, "compare": 0.03}
    assert {kind: n / 3000 for kind, n in counts.items()} == pytest.approx(shares, abs=0.025)
    hops = {sum(step.operation in HOPS for step in question.program) for question in questions}
    assert hops == {0, 1, 2, 3}
    for kind in ("verify", "logical"):
        answers = [q.answer == "yes" for q in questions if q.structural_type == kind]
        assert np.mean(answers) == pytest.approx(0.5, abs=0.03)


def test_the_words_alone_do_not_give_the_answer():
    """A perceptron on words and pairs of words must fit its training set and fail on new scenes."""

    def features(question):
        tokens = words(question)
        return [*tokens, *itertools.pairwise(tokens)]

    train = [question for _, question in sample()[:2000]]
    answers = sorted({question.answer for question in train})
    weights = collections.defaultdict(lambda: np.zeros(len(answers)))

    def guess(question):
        return int(np.argmax(sum(weights[feature] for feature in features(question))))

    for question in train * 3:
        wrong, right = guess(question), answers.index(question.answer)
        for feature in features(question) if wrong != right else ():
            weights[feature][[wrong, right]] += -1, 1

    def accuracy(questions):
        return np.mean([answers[guess(question)] == question.answer for question in questions])

    assert accuracy(train[:200]) > 0.55
    test = [question for _, question in sample()[2020:]]
    assert 0.2 < accuracy(test) < 0.4
    assert accuracy(q for q in test if q.answer in ("yes", "no")) < 0.58


def test_splits_share_no_scene():
    train, test = ({s.objects for s, _ in x} for x in (sample(), sample("standard", "test", 100)))
    assert len(test) > 5 and not train & test


def test_content_holds_out_foods_and_animals():
    names = {name.word for name in WORLD.names if name.category in ("food", "animal")}
    held_out = names | set(map(plural_of, names))
    train = [question for _, question in sample("content", "train", 400)]
    test = [question for _, question in sample("content", "test", 200)]
    for question in train + [question for _, question in sample("content", "validation", 50)]:
        assert (held_out | {"food", "animal"}).isdisjoint(words(question)), question
    assert all(held_out.intersection(words(question)) for question in test)
    assert not any({"food", "animal"}.intersection(words(question)) for question in test)
    assert len(names & {question.answer for question in train}) >= 6


def test_structure_holds_out_phrasings():
    def share_of_test_wordings(pairs):
        return np.mean([bool(re.search(TEST_WORDINGS, question.text)) for _, question in pairs])

    assert share_of_test_wordings(sample("structure", "train", 400)) == 0
    assert share_of_test_wordings(sample("structure", "validation", 50)) == 0
    assert share_of_test_wordings(sample("structure", "test", 200)) == 1
    assert 0.2 < share_of_test_wordings(sample()) < 0.3


def write_ontology(folder, change=str, encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    for name, text in ONTOLOGY.items():
        (folder / name).write_bytes(change(text).encode(encoding))
    return folder


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (str, "utf-8-sig"),
        (str.upper, "utf-16"),
        (lambda text: "My words\nname,count\n" + text.replace("\n", "\r\n"), "cp1252"),
        (lambda text: re.sub("[,;]", "\t", text), "utf-8"),
    ],
)
def test_the_ontology_reads_however_it_is_saved(tmp_path, change, encoding):
    world, _ = ontology.read_world(write_ontology(tmp_path, change, encoding))
    assert [(name.word, name.category, name.number) for name in world.names] == [
        ("otter", "animal", "singular"),
        ("otters", "animal", "plural"),
        ("rice", "food", "mass"),
        ("baker", "person", "singular"),
        ("clerk", "person", "singular"),
        ("kettle", "", "singular"),
        ("apron", "clothing", "singular"),
    ]
    assert {trait.type: trait.values.items for trait in world.traits} == {
        "color": ["teal", "ochre"],
        "material": ["felt", "cork"],
        "height": ["lofty"],
        "": ["dented", "worn"],
    }
    assert world.allows(world.name["baker"], "wearing", world.name["apron"])
    assert not world.allows(world.name["kettle"], "wearing", world.name["apron"])


def test_bad_ontologies(tmp_path, monkeypatch):
    monkeypatch.setattr(generator, "_MAX_BARREN_SCENES", 5)
    with pytest.raises(FileNotFoundError, match=r"lacks objects\.txt"):
        ontology.read_world(tmp_path)
    write_ontology(tmp_path, lambda text: text.replace("rice,70", "rice,many"))
    with pytest.raises(ValueError, match=r"objects\.txt, line 4: .*'rice,many"):
        ontology.read_world(tmp_path)
    write_ontology(tmp_path, lambda text: re.sub("animal|food", "tool", text))
    with pytest.raises(ValueError, match="gives no test questions for config content"):
        list(generator.generate(ontology.read_world(tmp_path)[0], "content", "test", 1))


def test_the_builder_stores_each_source_apart(tmp_path, recwarn):
    def load(**kwargs):
        builder = tfds.builder("gqa_style/content", data_dir=tmp_path, train_size=40, **kwargs)
        builder.download_and_prepare()
        assert pickle.loads(pickle.dumps(builder)).data_dir == builder.data_dir
        sizes = {name: split.num_examples for name, split in builder.info.splits.items()}
        assert sizes == {"train": 40, "validation": 2, "test": 4}
        return {e["question_id"].decode(): e for e in tfds.as_numpy(builder.as_dataset("test"))}

    expected = {q.id: schema.to_example(s, q) for s, q in sample("content", "test", 200)[:4]}
    stored = load()
    np.testing.assert_equal(stored, expected)
    assert list(stored) != list(expected)  # Shuffled.
    other = load(source_dir=write_ontology(tmp_path / "words"))
    assert all(re.search(b"otter|rice", example["question"]) for example in other.values())
    warned = " ".join(str(each.message) for each in recwarn)
    assert "left out names that are also attributes: teal." in warned
    with pytest.raises(ValueError, match="not one of standard, content, structure"):
        tfds_builders.GqaStyle(config="contents", data_dir=tmp_path)
