"""An `AlignNet` whose two lists are the tails and the heads of tracklets, and its training."""

import numpy as np
import tensorflow as tf

from alignnet_io.keras.descent import Descent, annealed_rates
from tf_alignnet.cores.compact import CompactGraphNetwork
from tf_alignnet.graph import AFTER, BEFORE, CANDIDATES, PRIOR
from tf_alignnet.keras2 import keras, tfgnn
from tf_alignnet.model import AlignNet
from tf_alignnet.tracking.hindsight.refinement.evidence import Prior
from tf_alignnet.tracking.hindsight.refinement.tracklets import Ends, Tracklets
from tf_alignnet.tracking.hindsight.rows import Rows
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame
from tf_alignnet.tracking.step.candidates import CANDIDATES as RIVALS

# So many cuts are tried.
_CUTS = 16_000
# The pairs of a batch, and the greatest learning rate.
_BATCH, _RATE = 2048, 0.01


def cut(tracks: Tracklets, longest: int, rng: np.random.Generator) -> np.ndarray:
    """int [cuts, 2]: two steps of one track, with gaps of all scales up to `longest`."""
    steps = rng.integers(len(tracks.order), size=_CUTS)
    later = tracks.later(steps, ((longest + 1) ** rng.random(len(steps))).astype(int))
    fits = (later >= 0) & (tracks.times[later] - tracks.times[steps] <= longest)
    return np.column_stack([steps, later])[fits]


class TrackletAligner:
    """Learns to tell the true head after a cut from its neighbours, by noise contrast.

    Args:
        rows: All rows.
        tracks: Those that are trusted.
        cuts: What `cut` made of them.
        lengths: The lengths that the tracklets on both sides of a cut are drawn from.
        steps: The tracker's. With 0, or where no object has a neighbour,
            the `Prior` alone decides.
        rng: Draws the examples and the weights.
    """

    def __init__(
        self,
        rows: Rows,
        tracks: Tracklets,
        cuts: np.ndarray,
        lengths: np.ndarray,
        *,
        steps: int,
        rng: np.random.Generator,
    ) -> None:
        def ends(at: np.ndarray, direction: int) -> Ends:
            others, track = at + direction * (rng.choice(lengths, len(at)) - 1), tracks.track[at]
            return tracks.ends(at, np.clip(others, tracks.firsts[track], tracks.lasts[track]))

        tails, heads = ends(cuts[:, 0], -1), ends(cuts[:, 1], 1)
        self._prior, self._model = Prior(rows, tails, heads), None
        places = tails.forecast(heads.times - tails.times)
        near, _ = nearest_in_frame(tracks.times, tracks.places, heads.times, places, RIVALS + 1)
        which, rank = np.nonzero((near >= 0) & (near != cuts[:, 1:]))
        if not (steps and len(which)):
            return
        rivals = ends(near[which, rank], 1)
        pairs = self._inputs(tails, heads), self._inputs(tails.take(which), rivals)
        is_true = np.arange(len(cuts) + len(which)) < len(cuts)
        # The odds against a head being the true one, before its evidence is seen.
        others = np.bincount(tracks.times)[np.append(heads.times, rivals.times)] - 1
        answers = np.column_stack([is_true, np.log(np.maximum(others, 0.5))]).astype(np.float32)
        data = [answers, *map(np.concatenate, zip(*pairs, strict=True))]
        self._model = _trained(data, steps, rng)

    def scores(self, tails: Ends, heads: Ends) -> np.ndarray:
        """[pairs]: the log likelihood ratio of each head, after its tail or after none."""
        inputs = self._inputs(tails, heads)
        if self._model is None:
            return inputs[0].astype(np.float64)
        return self._model.score_edges(_graph(*inputs)).numpy().astype(np.float64)

    def _inputs(self, tails: Ends, heads: Ends) -> list[np.ndarray]:
        nodes = [ends.lengths[:, None] ** -0.5 for ends in (tails, heads)]
        return [values.astype(np.float32) for values in (*self._prior(tails, heads), *nodes)]


def _graph(*inputs: np.ndarray | tf.Tensor) -> tfgnn.GraphTensor:
    """A bipartite graph in which each pair stands alone: rivals compete later, in the joining."""
    prior, *states = map(tf.convert_to_tensor, inputs)
    edges, before, after = ({tfgnn.HIDDEN_STATE: state} for state in states)
    sizes = tf.shape(prior)
    ends = tfgnn.Adjacency.from_indices(*((name, tf.range(sizes[0])) for name in (BEFORE, AFTER)))
    pairs = tfgnn.EdgeSet.from_fields(features=edges | {PRIOR: prior}, sizes=sizes, adjacency=ends)
    nodes = {
        name: tfgnn.NodeSet.from_fields(features=features, sizes=sizes)
        for name, features in ((BEFORE, before), (AFTER, after))
    }
    return tfgnn.GraphTensor.from_pieces(node_sets=nodes, edge_sets={CANDIDATES: pairs})


def _trained(data: list[np.ndarray], steps: int, rng: np.random.Generator) -> AlignNet:
    core = CompactGraphNetwork(rounds=1, edge_width=16, node_width=24, context=False)
    model = AlignNet(core=core, encoder=keras.layers.Identity(), placement="counted")
    model.score_edges(_graph(*(values[:1] for values in data[1:])))
    for weight in model.trainable_weights:  # Glorot's start, but from `rng`.
        limit = np.sqrt(6 / sum(weight.shape)) if weight.shape.rank == 2 else 0
        weight.assign(rng.uniform(-limit, limit, weight.shape))
    model.head.kernel.assign(tf.zeros_like(model.head.kernel))

    def loss(batch: list[tf.Tensor]) -> tf.Tensor:
        answers, *inputs = batch
        logits = model.score_edges(_graph(*inputs)) - answers[:, 1]
        return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(answers[:, 0], logits))

    spec = [tf.TensorSpec([None, *values.shape[1:]]) for values in data]
    chosen = rng.integers(len(data[0]), size=(steps, _BATCH))
    batches = ([values[rows] for values in data] for rows in chosen)
    Descent(loss, model.trainable_weights, spec)(batches, annealed_rates(_RATE, steps))
    return model
