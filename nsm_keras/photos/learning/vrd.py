"""Trains the network of `relations.py` on scene graphs whose boxes and relations people labelled.

The shipped one learns from Visual Relationship Detection (Lu et al., 2016), in GQA's format.
"""

import functools
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.files import json_files
from alignnet_io.keras.coefficients import Coefficients
from alignnet_io.keras.descent import Descent, annealed_rates
from alignnet_io.scenes import Scene, likeliest
from alignnet_io.scenes.readers import parse_scene
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos import relations
from nsm_keras.photos.alphabet import RELATIONS
from nsm_keras.photos.calibration import Calibration

_BATCH, _RATE = 512, 2.5e-3
_HIDDEN_NAMES = 0.4  # This share of the names is shown by their kinds alone, as a new one may be.
_MEDIANS = 0.05, 0.3  # Beyond these, a gain would make a relation hold of all pairs, or of few.
_NETWORK = ("name_projection", "of_source", "of_target", "of_layout", "pair_hidden", "pair_output")
# The predicates of VRD that are neither among `RELATIONS` nor a synonym or a kind of one.
_SPELLINGS = {
    "in the front of": "in front of",
    "on the top of": "on",
    "look": "looking at",
    "face": "looking at",
    "attach to": "attached to",
    "park on": "parked on",
    "park next": "next to",
    "sleep on": "lying on",
    "lean on": "against",
    **dict.fromkeys(("hit", "kick", "fly"), "playing with"),
}


class Pairs(NamedTuple):
    """Every two objects of some scenes.

    Attributes:
        names: [pairs, (source, target)] places among the alphabet's names.
        layouts: [pairs, features]
        stated: [pairs, `RELATIONS` and none] a distribution over what people said of the pair.
    """

    names: np.ndarray
    layouts: np.ndarray
    stated: np.ndarray

    @classmethod
    def of(cls, scenes: Iterable[Scene]) -> "Pairs":
        """Objects without a box or a built-in name are left out, and so are other relations."""
        spec = tf.TensorSpec([None, 4])
        layouts = tf.function(relations.layouts, [spec], autograph=False)
        places = {word: place for place, word in enumerate(alphabets.built_in().names.words)}
        parts = []
        for scene in scenes:
            names = np.array([_place(likeliest(item.name), places) for item in scene.objects])
            is_kept = (names >= 0) & np.array([item.box is not None for item in scene.objects])
            is_pair = is_kept[:, None] & is_kept & ~np.eye(len(names), dtype=bool)
            if is_pair.any():
                boxes = np.array([item.box or (0, 0, 0, 0) for item in scene.objects], np.float32)
                laid_out = layouts(boxes).numpy()
                parts.append(
                    (names[np.argwhere(is_pair)], laid_out[is_pair], _stated(scene)[is_pair])
                )
        if not parts:
            raise ValueError("No scene has two objects with boxes and built-in names.")
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def read(path: Path) -> Iterator[Scene]:
    """Graphs in GQA's format that lack their photos' sizes. The boxes' extent stands in."""
    for graph in json_files.read(path).values():
        boxes = graph["objects"].values()
        ends = [max((box[a] + box[b] for box in boxes), default=1) for a, b in ("xw", "yh")]
        yield parse_scene({"width": ends[0], "height": ends[1]} | graph)


def train(start: Calibration, pairs: Pairs, steps: int, seed: int = 0) -> Calibration:
    """`start`, with a network that gives the chance that a person states each relation."""
    layer, rng = Coefficients(start=start), np.random.default_rng(seed)

    def loss(batch: list[tf.Tensor]) -> tf.Tensor:
        found = logits(layer.values(), Pairs(*batch[:3]), shown=batch[3])
        return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(batch[2], found))

    def batches() -> Iterator[list[np.ndarray]]:
        while True:
            rows = rng.integers(len(pairs.names), size=_BATCH)
            yield [
                *(x[rows] for x in pairs),
                (rng.random([_BATCH, 2]) > _HIDDEN_NAMES).astype(np.float32),
            ]

    spec = [tf.TensorSpec(x.shape, x.dtype) for x in next(batches())]
    weights = [w for name, w in zip(start._fields, layer.weights, strict=True) if name in _NETWORK]
    losses = Descent(loss, weights, spec)(batches(), annealed_rates(_RATE, steps))
    print(f"relations: loss {losses[-100:].mean():.3f}", file=sys.stderr)
    return with_gains(layer.arrays(), pairs)


def with_gains(c: Calibration, pairs: Pairs) -> Calibration:
    """Sets each gain so that the median pair which has a relation gets about a half for it."""
    stated = Pairs(*(x[pairs.stated[:, -1] == 0] for x in pairs))
    chances = tf.nn.softmax(logits(c, stated)).numpy()
    medians = [
        np.median(p[x > 0]) if x.any() else 0
        for p, x in zip(chances.T, stated.stated.T, strict=True)
    ]
    return c._replace(
        relation_gains=np.log(np.log(2) / np.clip(medians[:-1], *_MEDIANS), dtype=np.float32)
    )


def logits(c: Calibration, pairs: Pairs, shown: tf.Tensor | None = None) -> tf.Tensor:
    """[pairs, `RELATIONS` and none]. Where `shown` [pairs, 2] is 0, only a name's kinds count."""
    used, places = tf.unique(tf.reshape(pairs.names, [-1]))
    alphabet = alphabets.built_in()
    kinds, texts = (tf.gather(x, used) for x in (alphabet.kinds, alphabet.centred_names))
    named = tf.gather(relations.name_features(kinds, texts, c), places)
    named = tf.reshape(named, [-1, 2, named.shape[1]])
    if shown is not None:
        is_kind = np.arange(named.shape[2]) < len(alphabets.KINDS)
        named *= tf.where(is_kind, 1.0, shown[:, :, None])
    return relations.logits(named[:, 0], named[:, 1], pairs.layouts, c)


def _place(name: str, places: dict[str, int]) -> int:
    """That of a name's usual word, which may be the singular; or -1."""
    thesaurus = alphabets.thesaurus()
    senses = (
        c for x in (name, name.removesuffix("s")) for c in thesaurus.senses.get(("name", x), ())
    )
    words = (thesaurus.concepts[concept].words[0] for concept in senses)
    return next((places[word] for word in words if word in places), -1)


def _stated(scene: Scene) -> np.ndarray:
    """[sources, targets, `RELATIONS` and none]"""
    stated = np.zeros([len(scene.objects)] * 2 + [len(RELATIONS) + 1], np.float32)
    for source, name, target in scene.relations:
        if word := _narrowest(likeliest(name)):
            stated[source, target, RELATIONS.index(word)] = 1
    stated[:, :, -1] = 1 - stated.max(axis=2)
    return stated / stated.sum(axis=2, keepdims=True)


@functools.cache
def _narrowest(predicate: str) -> str:
    """The last of `RELATIONS` that a predicate implies, as the broad ones come first; or none."""
    thesaurus = alphabets.thesaurus()
    implied = thesaurus.implied("relation", _SPELLINGS.get(predicate, predicate))
    fitting = [word for word in RELATIONS if thesaurus.senses["relation", word][0] in implied]
    return fitting[-1] if fitting else ""
