"""The one schema of every dataset of questions about scene graphs.

An example is one question with its scene, as a flat dictionary of scalars and lists. Lists that
share an axis name have the same length, which may be 0. Objects and steps are referred to by
their place in their list. Text is UTF-8; all but ids and `question` is in lower case, and a name
may have several words ("coffee maker", "to the left of").

| feature | shape | type | meaning |
|---|---|---|---|
| scene_id | [] | string | shared by the questions on one scene |
| object_ids | [objects] | string | the source's ids, for showing to people |
| object_names | [objects] | string | "cat"; in CLEVR, the shape |
| object_boxes | [objects, 4] | float32 | left, top, right, bottom, as fractions of the image |
| object_has_box | [objects] | bool | where false, the box is all zero |
| attribute_objects | [attributes] | int32 | the object that has the attribute |
| attribute_names | [attributes] | string | "red" |
| attribute_types | [attributes] | string | "color"; "" where the source gives no type |
| relation_sources | [relations] | int32 | the *cat* in "the cat is on the table" |
| relation_names | [relations] | string | "on" |
| relation_targets | [relations] | int32 | the *table* in "the cat is on the table" |
| question_id | [] | string | unique in its split |
| question | [] | string | raw text, with its letter case and punctuation |
| answer | [] | string | means nothing unless `has_answer` |
| has_answer | [] | bool | false where the source withholds the answer |
| structural_type | [] | string | see below; "" where the source gives none |
| semantic_type | [] | string | GQA's obj, attr, cat, rel or global; "" likewise |
| step_operations | [steps] | string | the operation; with no steps there is no program |
| step_arguments | [steps] | string | "" for an operation without one |
| step_inputs | [steps, 2] | int32 | earlier steps, padded with -1 |
| step_is_known | [steps] | bool | whether the members below are this step's set |
| member_steps | [members] | int32 | step `member_steps[i]` yields a set that holds ... |
| member_objects | [members] | int32 | ... object `member_objects[i]` |

Graphs. A relation reads as a sentence, source-name-target; no inverse is added. An object may
have no attribute, or several of one type. Except in CLEVR, an object with a box also has the
attributes "left" or "right" (type "hposition") and "top" or "bottom" (type "vposition").
Categories ("animal", "furniture") occur in questions and programs but never in graphs, as in GQA.

Structural types are query, verify, choose, logical and compare; in CLEVR they are query, exist,
count, compare_attributes and compare_counts.

Programs are training targets, never inputs. `alignnet_io.scenes.programs` defines the operations.
The last step gives the answer. A known step without members yields the empty set; a step that
yields an answer instead of a set is never known.

`to_example` lays out a `Scene` and a `Question` of `alignnet_io.scenes`, and `splits.read_split`
gives them back.
"""

from typing import Any

import numpy as np

from alignnet_io.scenes import Question, Scene, likeliest, probabilities

Forms = dict[str, tuple[tuple[int | None, ...], type]]

# name: (shape, type). Stored datasets depend on these: add features, but change none.
FEATURES: Forms = {
    "scene_id": ((), np.str_),
    "object_ids": ((None,), np.str_),
    "object_names": ((None,), np.str_),
    "object_boxes": ((None, 4), np.float32),
    "object_has_box": ((None,), np.bool_),
    "attribute_objects": ((None,), np.int32),
    "attribute_names": ((None,), np.str_),
    "attribute_types": ((None,), np.str_),
    "relation_sources": ((None,), np.int32),
    "relation_names": ((None,), np.str_),
    "relation_targets": ((None,), np.int32),
    "question_id": ((), np.str_),
    "question": ((), np.str_),
    "answer": ((), np.str_),
    "has_answer": ((), np.bool_),
    "structural_type": ((), np.str_),
    "semantic_type": ((), np.str_),
    "step_operations": ((None,), np.str_),
    "step_arguments": ((None,), np.str_),
    "step_inputs": ((None, 2), np.int32),
    "step_is_known": ((None,), np.bool_),
    "member_steps": ((None,), np.int32),
    "member_objects": ((None,), np.int32),
}
# What a dataset of probabilistic graphs adds: one entry for each word that a label may be.
CHOICE_FEATURES: Forms = {
    "choice_kinds": ((None,), np.str_),  # "name", "attribute" or "relation"
    "choice_places": ((None,), np.int32),  # Of the object, or of the relation.
    "choice_names": ((None,), np.str_),
    "choice_probabilities": ((None,), np.float32),
}


def scene_features(scene: Scene) -> dict[str, Any]:
    """Returns the scene's half of an example, as Python scalars and lists."""
    objects = scene.objects
    attributes = [(i, a) for i, item in enumerate(objects) for a in item.typed_attributes]
    return {
        "scene_id": scene.id,
        "object_ids": scene.ids,
        "object_names": [likeliest(item.name) for item in objects],
        "object_boxes": [item.box or (0.0, 0.0, 0.0, 0.0) for item in objects],
        "object_has_box": [item.box is not None for item in objects],
        "attribute_objects": [i for i, _ in attributes],
        "attribute_names": [attribute.name for _, attribute in attributes],
        "attribute_types": [attribute.type for _, attribute in attributes],
        "relation_sources": [relation.source for relation in scene.relations],
        "relation_names": [likeliest(relation.name) for relation in scene.relations],
        "relation_targets": [relation.target for relation in scene.relations],
    }


def choice_features(scene: Scene) -> dict[str, Any]:
    """Returns the probabilities of the scene's labels, as `CHOICE_FEATURES`."""
    labels: dict[str, list[Any]] = {
        "name": [item.name for item in scene.objects],
        "attribute": [item.attributes for item in scene.objects],
        "relation": [edge.name for edge in scene.relations],
    }
    rows = [
        (kind, place, *choice)
        for kind, of_kind in labels.items()
        for place, label in enumerate(of_kind)
        for choice in probabilities(label).items()
    ]
    return {name: [row[i] for row in rows] for i, name in enumerate(CHOICE_FEATURES)}


def question_features(scene: Scene, question: Question) -> dict[str, Any]:
    """Returns the question's half of an example, as Python scalars and lists.

    A step whose set names an object that the scene lacks counts as unknown.
    """
    places = {object_id: i for i, object_id in enumerate(scene.ids)}
    program = question.program
    sets = {
        i: sorted(places[object_id] for object_id in step.objects)
        for i, step in enumerate(program)
        if step.objects is not None and step.objects <= places.keys()
    }
    return {
        "question_id": question.id,
        "question": question.text,
        "answer": question.answer or "",
        "has_answer": question.answer is not None,
        "structural_type": question.structural_type,
        "semantic_type": question.semantic_type,
        "step_operations": [step.operation for step in program],
        "step_arguments": [step.argument for step in program],
        "step_inputs": [(*step.inputs, -1, -1)[:2] for step in program],
        "step_is_known": [i in sets for i in range(len(program))],
        "member_steps": [i for i, members in sets.items() for _ in members],
        "member_objects": [member for members in sets.values() for member in members],
    }


def to_example(scene: Scene, question: Question | None = None) -> dict[str, Any]:
    """Returns what `tfds.as_numpy` gives for a stored example: arrays, with text as bytes.

    Without a question, only the scene's features are there.
    """
    values = scene_features(scene)
    if question is not None:
        values |= question_features(scene, question)
    return {name: _to_array(value, *FEATURES[name]) for name, value in values.items()}


def _to_array(value: Any, shape: tuple[int | None, ...], dtype: type) -> Any:
    if dtype is np.str_:
        return np.array([text.encode() for text in value], object) if shape else value.encode()
    return np.array(value, dtype).reshape(-1, *shape[1:]) if shape else dtype(value)
