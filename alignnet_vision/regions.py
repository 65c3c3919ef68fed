"""The objects that were detected in one image, with embeddings to score against any label."""

import io
from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from alignnet_vision.labels import Labels
from alignnet_vision.towers.owlvit import Proposals

SIGLIP_SCALE = 100.0  # About what SigLIP multiplies a cosine by, to make a logit.


class Scores(NamedTuple):
    """Logits that a label fits.

    Attributes:
        owl: [objects, labels] OWL-ViT's highest over the object's proposals.
        region: [objects, labels] SigLIP's for the object's region.
        image: [1, labels] SigLIP's for the whole image.
    """

    owl: tf.Tensor
    region: tf.Tensor
    image: tf.Tensor


class Regions(NamedTuple):
    """The objects of an image: those that DETR found, and then OWL-ViT's, the surest first.

    Attributes:
        boxes: [objects, (left, top, right, bottom)] as fractions of the image.
        classes: [objects, classes] DETR's probabilities, or zeros if it did not find the object.
        proposals: [objects, a few, ...] those of OWL-ViT's that show each object.
        embeddings: [objects, width] SigLIP's unit vectors, pooled from the patches in each box.
        pixels: [objects, side, side, 3] a few of each box's, from 0 to 255.
        image_embedding: [1, width] SigLIP's unit vector of the whole image.
    """

    boxes: tf.Tensor
    classes: tf.Tensor
    proposals: Proposals
    embeddings: tf.Tensor
    pixels: tf.Tensor
    image_embedding: tf.Tensor

    def score(self, labels: Labels) -> Scores:
        """Scores each label against each object, and against the image."""
        flat = Proposals(*(tf.reshape(x, [-1, tf.shape(x)[2]]) for x in self.proposals))
        shape = [*tf.unstack(tf.shape(self.proposals.boxes)[:2], 2), tf.shape(labels.owl)[0]]
        owl = tf.reduce_max(tf.reshape(flat.logits(labels.owl), shape), axis=1)
        region, image = (
            SIGLIP_SCALE * tf.matmul(embeddings, labels.siglip, transpose_b=True)
            for embeddings in (self.embeddings, self.image_embedding)
        )
        return Scores(owl, region, image)

    def to_bytes(self) -> bytes:
        """An .npz file."""
        file = io.BytesIO()
        np.savez(file, *tf.nest.flatten(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Reads what `to_bytes` gave."""
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            return tf.nest.pack_sequence_as(LAYOUT, [tf.constant(x) for x in stored.values()])


LAYOUT = Regions(0, 0, Proposals(0, 0, 0, 0), 0, 0, 0)  # For `tf.nest`.
