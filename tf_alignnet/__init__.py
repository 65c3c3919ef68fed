"""AlignNet: matches two sets of objects without labels, and gives each a lasting id."""

from alignnet_io.slots import Videos, read_videos
from tf_alignnet import baselines, forecasting, tracking
from tf_alignnet.alignment import (
    hard_align,
    one_to_one_indices,
    place_by_counting,
    soft_align,
)
from tf_alignnet.cores.compact import CompactGraphNetwork
from tf_alignnet.cores.pairwise import PairwiseGraphNetwork
from tf_alignnet.cores.recurrent import RecurrentGraphNetwork
from tf_alignnet.cores.transformer import Transformer
from tf_alignnet.encoder import Encoder
from tf_alignnet.episodic.model import AlignNetRN, pool_sightings
from tf_alignnet.episodic.relation_network import RelationNetwork
from tf_alignnet.graph import bipartite_graph
from tf_alignnet.learning.corruption import Corruption, target_indices
from tf_alignnet.learning.pairs import make_pairs
from tf_alignnet.learning.projection import ProjectionEncoder
from tf_alignnet.learning.self_supervision import WeakSequencesWarning
from tf_alignnet.memory.scoring import id_accuracy
from tf_alignnet.memory.step import MemoryState, SequenceMemory, Written, memory_step
from tf_alignnet.memory.streaming import MemoryFullWarning, ObjectMemory
from tf_alignnet.metrics import AlignmentLoss, AlignmentMetrics, evaluate
from tf_alignnet.model import Alignment, AlignNet
from tf_alignnet.presets import PRESETS
from tf_alignnet.saving import load, save
from tf_alignnet.serving import export
from tf_alignnet.slots import Pair
from tf_alignnet.tracking import Tracker, track

__all__ = [
    "PRESETS",
    "AlignNet",
    "AlignNetRN",
    "Alignment",
    "AlignmentLoss",
    "AlignmentMetrics",
    "CompactGraphNetwork",
    "Corruption",
    "Encoder",
    "MemoryFullWarning",
    "MemoryState",
    "ObjectMemory",
    "Pair",
    "PairwiseGraphNetwork",
    "ProjectionEncoder",
    "RecurrentGraphNetwork",
    "RelationNetwork",
    "SequenceMemory",
    "Tracker",
    "Transformer",
    "Videos",
    "WeakSequencesWarning",
    "Written",
    "baselines",
    "bipartite_graph",
    "evaluate",
    "export",
    "forecasting",
    "hard_align",
    "id_accuracy",
    "load",
    "make_pairs",
    "memory_step",
    "one_to_one_indices",
    "place_by_counting",
    "pool_sightings",
    "read_videos",
    "save",
    "soft_align",
    "target_indices",
    "track",
    "tracking",
]
