"""The Neural State Machine (Hudson and Manning, 2019): stepwise reasoning on scene graphs."""

from alignnet_io.scenes import History, Meeting, Object, Ontology, Relation, Scene, read_scene
from nsm_keras import keras2  # noqa: F401  (first: it refuses Keras 3)
from nsm_keras.batches import Batches
from nsm_keras.data.examples import Example
from nsm_keras.data.graph import SceneGraphs
from nsm_keras.data.plans import OPERATIONS, Plan, StepTarget
from nsm_keras.data.requests import make_request
from nsm_keras.evaluation import evaluate
from nsm_keras.language.concepts import ConceptTagger
from nsm_keras.language.instructions import PhraseDecoder, PublishedDecoder
from nsm_keras.language.vocabulary import Vocabulary
from nsm_keras.language.word_vectors import read_word_vectors
from nsm_keras.machines.published import PublishedMachine
from nsm_keras.machines.sets import SetMachine
from nsm_keras.metrics import Gold, Scorer
from nsm_keras.model import NeuralStateMachine
from nsm_keras.photos.detector import detect
from nsm_keras.photos.serving import export_for_photos
from nsm_keras.saving import load, pretrained, save
from nsm_keras.serving import export
from nsm_keras.state_machine import StateMachine
from nsm_keras.time.interests import Interests
from nsm_keras.time.sightings import Sightings, scene_from_sightings
from nsm_keras.time.views import scene_from_tracks
from nsm_keras.trace import Answer, Step
from nsm_keras.training import Trainer
from nsm_keras.tree.batches import TreeBatches
from nsm_keras.tree.model import TreeStateMachine

Program = Plan  # What `Example.program` takes, when it is written out by hand.

__all__ = [
    "OPERATIONS",
    "Answer",
    "Batches",
    "ConceptTagger",
    "Example",
    "Gold",
    "History",
    "Interests",
    "Meeting",
    "NeuralStateMachine",
    "Object",
    "Ontology",
    "PhraseDecoder",
    "Plan",
    "Program",
    "PublishedDecoder",
    "PublishedMachine",
    "Relation",
    "Scene",
    "SceneGraphs",
    "Scorer",
    "SetMachine",
    "Sightings",
    "StateMachine",
    "Step",
    "StepTarget",
    "Trainer",
    "TreeBatches",
    "TreeStateMachine",
    "Vocabulary",
    "detect",
    "evaluate",
    "export",
    "export_for_photos",
    "load",
    "make_request",
    "pretrained",
    "read_scene",
    "read_word_vectors",
    "save",
    "scene_from_sightings",
    "scene_from_tracks",
]
