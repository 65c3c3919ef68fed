"""Scene graphs, questions, programs and ontologies as plain data, and their readers."""

from alignnet_io.scenes.elements import (
    Attribute,
    Box,
    Label,
    Labels,
    Object,
    Relation,
    likeliest,
    position_attributes,
    probabilities,
)
from alignnet_io.scenes.history import History, Meeting
from alignnet_io.scenes.ontology import Ontology
from alignnet_io.scenes.questions import Choices, Program, Question, Step
from alignnet_io.scenes.readers import Pairs, read_choices, read_questions, read_scene, read_scenes
from alignnet_io.scenes.scene import Scene

__all__ = [
    "Attribute",
    "Box",
    "Choices",
    "History",
    "Label",
    "Labels",
    "Meeting",
    "Object",
    "Ontology",
    "Pairs",
    "Program",
    "Question",
    "Relation",
    "Scene",
    "Step",
    "likeliest",
    "position_attributes",
    "probabilities",
    "read_choices",
    "read_questions",
    "read_scene",
    "read_scenes",
]
