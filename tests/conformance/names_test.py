"""The public names, so that none is added or lost by accident."""

import pytest

import nsm_keras
import tf_alignnet

NAMES = {
    tf_alignnet: """
        PRESETS AlignNet AlignNetRN Alignment AlignmentLoss AlignmentMetrics CompactGraphNetwork
        Corruption Encoder MemoryFullWarning MemoryState ObjectMemory Pair PairwiseGraphNetwork
        ProjectionEncoder RecurrentGraphNetwork RelationNetwork SequenceMemory Tracker Transformer
        Videos WeakSequencesWarning Written baselines bipartite_graph evaluate export forecasting
        hard_align id_accuracy load make_pairs memory_step one_to_one_indices place_by_counting
        pool_sightings read_videos save soft_align target_indices track tracking
    """,
    tf_alignnet.tracking: """
        Columns Detections IdentityErrors TableFile TrackScores Tracker TrackerState TrackingModel
        Tracks boxes_table count_errors doubts_table example_colony example_table lineage_table
        napari_graph plot_tracks read_table score_tracks summary_table track
    """,
    nsm_keras: """
        OPERATIONS Answer Batches ConceptTagger Example Gold History Interests Meeting
        NeuralStateMachine Object Ontology PhraseDecoder Plan Program PublishedDecoder
        PublishedMachine Relation Scene SceneGraphs Scorer SetMachine Sightings StateMachine Step
        StepTarget Trainer TreeBatches
        TreeStateMachine Vocabulary detect evaluate export export_for_photos load make_request
        pretrained read_scene read_word_vectors save scene_from_sightings scene_from_tracks
    """,
}


@pytest.mark.parametrize("package", NAMES, ids=lambda package: package.__name__)
def test_the_public_names_are_these(package):
    assert [name for name in package.__all__ if hasattr(package, name)] == NAMES[package].split()
