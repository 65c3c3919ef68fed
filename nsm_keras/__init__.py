"""The Neural State Machine (Hudson and Manning, 2019): stepwise reasoning on scene graphs."""

from . import keras2  # noqa: F401  (first: it selects Keras 2)
from .batches import Batches
from .concepts import ConceptTagger
from .encoding import make_request
from .examples import OPERATIONS, Example, Program, StepTarget
from .graph import SceneGraphs
from .instructions import PhraseDecoder, PublishedDecoder
from .metrics import Gold, Scorer
from .model import NeuralStateMachine
from .ontology import Ontology
from .published import PublishedMachine
from .saving import load, save
from .scene import Object, Relation, Scene
from .serving import export
from .sets import SetMachine
from .sightings import scene_from_sightings
from .trace import Answer, Step
from .vocabulary import Vocabulary
from .word_vectors import read_word_vectors

__all__ = [
    "OPERATIONS",
    "Answer",
    "Batches",
    "ConceptTagger",
    "Example",
    "Gold",
    "NeuralStateMachine",
    "Object",
    "Ontology",
    "PhraseDecoder",
    "Program",
    "PublishedDecoder",
    "PublishedMachine",
    "Relation",
    "Scene",
    "SceneGraphs",
    "Scorer",
    "SetMachine",
    "Step",
    "StepTarget",
    "Vocabulary",
    "export",
    "load",
    "make_request",
    "read_word_vectors",
    "save",
    "scene_from_sightings",
]
