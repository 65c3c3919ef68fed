"""What the two models make of one photo, before any word is scored against it."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from alignnet_vision.towers.owlvit import OwlImage, Proposals
from alignnet_vision.towers.siglip import SiglipImage
from nsm_keras.photos.alphabet import Alphabet, Embedded
from nsm_keras.photos.graph import geometry

MAX_OBJECTS = 48
_SAME_OBJECT = 0.55  # Proposals that overlap by this IoU are one object.
_CHOICE_PRIORS = 1.0, 1.0, 1.5, -1.0  # The logit of each of `PRIORS` when objects are chosen.
_SIGLIP_SCALE = 100.0  # About what SigLIP multiplies a cosine by, to make a logit.
_COLOR_GRID = 56  # The pixels that are read along each side.


class Scores(NamedTuple):
    """Logits that an object fits a label. Each is [objects, labels], but `whole` has one row.

    Attributes:
        detected: OWL-ViT's.
        region: SigLIP's, from the patches of the whole photo that lie in the box.
        whole: SigLIP's for the photo.
    """

    detected: tf.Tensor
    region: tf.Tensor
    whole: tf.Tensor


class Sight(NamedTuple):
    """The objects of a photo, the surest first.

    Attributes:
        boxes: [objects, (left, top, right, bottom)] as fractions of the photo.
        proposals: All of OWL-ViT's.
        owners: [proposals] the object that each proposal is part of, or -1.
        regions: [objects, width] SigLIP's embeddings, like the next: see `Scores`.
        pixels: [side, side, 3] a small copy of the photo, from 0 to 255.
    """

    boxes: tf.Tensor
    proposals: Proposals
    owners: tf.Tensor
    regions: tf.Tensor
    whole: tf.Tensor
    pixels: tf.Tensor

    def score(self, labels: Embedded) -> Scores:
        """Scores each label against each object."""
        logits = self.proposals.logits(labels.owl)
        detected = tf.math.unsorted_segment_max(logits, self.owners, tf.shape(self.boxes)[0])
        region, whole = (
            _SIGLIP_SCALE * tf.matmul(seen, labels.siglip, transpose_b=True)
            for seen in (self.regions, self.whole)
        )
        return Scores(detected, region, whole)


def look(
    resized: Callable[[int], tf.Tensor], owl: OwlImage, siglip: SiglipImage, alphabet: Alphabet
) -> Sight:
    """Runs both models. `resized` gives the photo as [side, side, 3], from 0 to 255."""
    pixels = resized(owl.side)
    proposals = owl(pixels)
    boxes, owners = choose_objects(proposals, alphabet)
    patches = siglip(resized(siglip.side)[None])
    return Sight(
        boxes=boxes,
        proposals=proposals,
        owners=owners,
        regions=siglip.embed_regions(patches[0], geometry.cell_weights(boxes, siglip.grid)),
        whole=siglip.embed_whole(patches),
        pixels=tf.image.resize(pixels, [_COLOR_GRID] * 2, "nearest"),
    )


def choose_objects(proposals: Proposals, alphabet: Alphabet) -> tuple[tf.Tensor, tf.Tensor]:
    """The `boxes` and `owners` of `Sight`, by non-maximum suppression on the best names."""
    logits = proposals.logits(alphabet.names.owl) + alphabet.name_priors @ _CHOICE_PRIORS
    boxes = tf.clip_by_value(proposals.boxes, 0.0, 1.0)
    scores = tf.reduce_max(logits, axis=1)
    kept = tf.image.non_max_suppression(boxes, scores, MAX_OBJECTS, _SAME_OBJECT)
    overlap = geometry.iou(boxes, tf.gather(boxes, kept))
    owners = tf.argmax(overlap, 1, tf.int32)
    owners = tf.where(tf.reduce_max(overlap, axis=1) >= _SAME_OBJECT, owners, -1)
    owners = tf.tensor_scatter_nd_update(owners, kept[:, None], tf.range(tf.size(kept)))
    return tf.gather(boxes, kept), owners
