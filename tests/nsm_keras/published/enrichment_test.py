import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm
from alignnet_io.scenes.thesaurus import Concept, Thesaurus
from nsm_keras.language.open_vocabulary import OpenVocabulary
from nsm_keras.language.open_words import OpenEncoder
from nsm_keras.machines.enrichment import enriched

VOCABULARY = OpenVocabulary.from_thesaurus(
    Thesaurus(
        [
            Concept("name", ("animal",)),
            Concept("name", ("cat", "kitty"), (0,)),
            Concept("name", ("dog",), (0,)),
            *(Concept("attribute", (word,), (), ("color",)) for word in ("blue", "red")),
            Concept("attribute", ("navy",), (3,)),
            *(Concept("attribute", (word,), (), ("side",)) for word in ("left", "right")),
            *(Concept("attribute", (word,), (), ("level",)) for word in ("top", "bottom")),
            Concept("relation", ("on",)),
        ]
    ),
    entries=[""],
    words=["<padding>", "<end>"],
)


def enrich(objects, relations=()):
    """Each kept object's facts, and the edges' probabilities."""
    request = nsm.make_request([nsm.Scene(objects, relations)], [""], boxes=True)
    inputs = OpenEncoder(VOCABULARY).scenes(request)
    result = enriched(inputs, VOCABULARY, tf.constant(VOCABULARY.concept_groups))
    result = {name: values[0].numpy() for name, values in result.items()}
    rows = zip(*(result[x] for x in ("facts", "fact_probabilities", "object_mask")), strict=True)
    facts = [
        {VOCABULARY.concepts[c]: p for c, p in zip(ids, chances, strict=True) if p}
        for ids, chances, is_kept in rows
        if is_kept
    ]
    return facts, result["relation_probabilities"][:, 0].tolist()


def test_an_object_gains_what_its_labels_imply_and_the_halves_that_its_box_is_in():
    box = (0.0, 0.7, 0.2, 0.9)
    objects = [nsm.Object("kitties", ["navy"], box=box), nsm.Object("dog", ["right"], box=box)]
    facts, _ = enrich([*objects, nsm.Object("animal")])
    assert facts == [
        dict.fromkeys(["cat", "animal", "navy", "blue", "left", "bottom"], 1),
        dict.fromkeys(["dog", "animal", "right", "bottom"], 1),
        {"animal": 1},
    ]


def test_a_detectors_names_are_tempered_and_its_faint_labels_dropped():
    item = nsm.Object({"cat": 0.16, "dog": 0.09, "animal": 0.01}, {"red": 0.8, "blue": 0.3})
    [facts], _ = enrich([item])
    assert facts == pytest.approx({"cat": 0.4, "dog": 0.3, "animal": 0.5, "red": 0.8})


def test_only_unsure_objects_are_left_out_and_their_edges_with_them():
    unsure = [nsm.Object({"cat": chance}) for chance in np.linspace(0.9, 0.1, 30).tolist()]
    edges = [nsm.Relation(0, {"on": 0.7}, 1), nsm.Relation(0, "on", 29)]
    facts, levels = enrich(unsure, edges)
    assert (len(facts), levels) == (24, [0.75, 0])
    facts, levels = enrich([nsm.Object("cat")] * 30, edges)
    assert (len(facts), levels) == (30, [0.75, 1])
