"""The objects that were detected in one image, with embeddings to score against any label."""

from typing import NamedTuple

import tensorflow as tf

from alignnet_vision.labels import Labels
from alignnet_vision.towers.owlvit import Proposals

_SIGLIP_SCALE = 100.0  # About what SigLIP multiplies a cosine by, to make a logit.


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
    """The objects of an image, the surest first.

    Attributes:
        boxes: [objects, (left, top, right, bottom)] as fractions of the image.
        proposals: All of OWL-ViT's, before non-maximum suppression.
        assignment: [proposals] the object that each proposal shows, or -1.
        embeddings: [objects, width] SigLIP's unit vectors, pooled from the patches in each box.
        image_embedding: [1, width] SigLIP's unit vector of the whole image.
        thumbnail: [side, side, 3] a small copy of the image, from 0 to 255.
    """

    boxes: tf.Tensor
    proposals: Proposals
    assignment: tf.Tensor
    embeddings: tf.Tensor
    image_embedding: tf.Tensor
    thumbnail: tf.Tensor

    def score(self, labels: Labels) -> Scores:
        """Scores each label against each object, and against the image."""
        logits = self.proposals.logits(labels.owl)
        owl = tf.math.unsorted_segment_max(logits, self.assignment, tf.shape(self.boxes)[0])
        region, image = (
            _SIGLIP_SCALE * tf.matmul(embeddings, labels.siglip, transpose_b=True)
            for embeddings in (self.embeddings, self.image_embedding)
        )
        return Scores(owl, region, image)
