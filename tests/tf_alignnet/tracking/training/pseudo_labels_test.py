import numpy as np

from tf_alignnet.tracking.training import pseudo_labels


def test_a_certain_link_overrules_a_birth_and_only_tracks_seen_together_are_told_apart():
    ranks = np.array([0, 0, 1, 1, 2, 3])
    ids, certain = np.array([0, 1, 0, 2, 0, 3]), np.array([0, 1, 0, 1, 2, 3])
    tracks = pseudo_labels.presumed(ids, np.array([1, 1, 1, 1, 0.1, 1]), certain, ranks)
    assert list(tracks.tracks) == [0, 1, 0, 1, 0, 2]
    found = pseudo_labels.pair_labels(tracks, ranks, np.array([0, 0, 0, 0]), np.array([2, 3, 4, 5]))
    assert list(found) == [1, -1, 0, 0]
