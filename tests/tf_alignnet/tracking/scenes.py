"""Small tables with known identities."""

import collections
import functools

import numpy as np
import pandas as pd
import tensorflow as tf

from tf_alignnet import tracking


def table(places, visible=None, *, looks=None, seed=0):
    """Rows, shuffled within each frame, from `places` [frames, objects, 2]."""
    rng = np.random.default_rng(seed)
    frame, identity = np.nonzero(np.ones(places.shape[:2]) if visible is None else visible)
    order = np.lexsort([rng.random(len(frame)), frame])
    frame, identity = frame[order], identity[order]
    columns = dict(zip("xy", places[frame, identity].T, strict=True))
    if looks is not None:
        values = looks[identity] + rng.normal(0, 0.01, looks[identity].shape)
        columns |= dict(zip("abcd", values.T, strict=True))
    return pd.DataFrame({"frame": frame, **columns, "true_id": identity})


def walkers(frames, objects, *, spacing=100.0, seed=0):
    """Places [frames, objects, 2] of random walkers with unit steps, who start on a grid."""
    side = int(np.ceil(np.sqrt(objects)))
    starts = spacing * np.stack(np.divmod(np.arange(objects), side), axis=1)
    return starts + np.random.default_rng(seed).normal(size=(frames, objects, 2)).cumsum(axis=0)


def scores(tracks):
    return tracking.score_tracks(tracks["frame"], tracks["true_id"], tracks["track_id"])


def ids_of(tracks, identity):
    return list(tracks.loc[tracks["true_id"] == identity, "track_id"].unique())


def assert_served_alike(tracker, table):
    """TensorFlow's step gives the ids, confidences and state that a stream in NumPy does."""
    state = tracker.model.initial_state()._asdict()
    tracker.reset()
    for frame, rows in table.groupby("frame"):
        inputs = rows[tracker.columns.inputs].to_numpy(float)
        mask = tf.ones([1, len(rows)], tf.bool)
        result = tracker.model.serve(
            tf.constant([frame], tf.float64), tf.constant(inputs[None]), mask, **state
        )
        state = {name: result[name] for name in state}
        ids, confidence = tracker.update_array(inputs, frame)
        np.testing.assert_array_equal(result["track_id"][0], ids)
        np.testing.assert_allclose(result["track_confidence"][0], confidence, atol=2e-3)
    served, own = (
        np.asarray(s["objects"])[s["occupied"]] for s in (state, tracker.state._asdict())
    )
    np.testing.assert_allclose(served, own, rtol=1e-3, atol=1e-3)
    tracker.reset()


def count_calls(monkeypatch, *functions):
    """From now on, counts the calls of each function, which is given as a module and a name."""
    calls = collections.Counter()

    def counted(name, function, *args, **kwargs):
        calls[name] += 1
        return function(*args, **kwargs)

    for module, name in functions:
        monkeypatch.setattr(module, name, functools.partial(counted, name, getattr(module, name)))
    return calls
