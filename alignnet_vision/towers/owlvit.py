"""OWL-ViT (Minderer et al., 2022): a box for each patch, to be scored against any text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers

from alignnet_io.files.paths import PathLike
from alignnet_vision.towers.transformer import Tower

_MEAN, _DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_QUICK_GELU = 1.702
_GRID_MARGIN = 1e-4  # Keeps the logit of the last row and column finite.
# CLIP's tokenizer.
_START, _END = "<|startoftext|>", "<|endoftext|>"
_PIECES = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"


class Proposals(NamedTuple):
    """Boxes that have no names yet.

    Attributes:
        boxes: [boxes, (left, top, right, bottom)] as fractions of the image.
        embeddings: [boxes, width] unit vectors.
        shift: [boxes, 1], like `scale`.
    """

    boxes: tf.Tensor
    embeddings: tf.Tensor
    shift: tf.Tensor
    scale: tf.Tensor

    def logits(self, texts: tf.Tensor) -> tf.Tensor:
        """[boxes, texts] that each box shows what `OwlText` embedded: (cosine + shift) * scale."""
        return (tf.matmul(self.embeddings, texts, transpose_b=True) + self.shift) * self.scale


class OwlImage(Tower):
    """Turns an image, [side, side, 3] from 0 to 255, into `Proposals`."""

    prefix, section, epsilon = "owlvit.vision_model.", "vision_config", 1e-5
    others = ("box_head.", "class_head.", "layer_norm.")

    def call(self, pixels: tf.Tensor) -> Proposals:
        whole = self.stored["embeddings.class_embedding"][None]
        tokens = tf.concat([whole, self.embed_patches(pixels[None], _MEAN, _DEVIATION)[0]], 0)
        tokens += self.stored["embeddings.position_embedding.weight"]
        tokens = self.encode(self.norm(tokens, "pre_layernorm")[None], _quick_gelu)
        tokens = self.norm(tokens, "post_layernorm")
        features = self.norm(tokens[1:] * tokens[:1], "layer_norm")

        hidden = tf.nn.gelu(self.dense(features, "box_head.dense0"))
        hidden = tf.nn.gelu(self.dense(hidden, "box_head.dense1"))
        logits = self.dense(hidden, "box_head.dense2") + _grid_logits(self.grid)
        centre, size = tf.split(tf.sigmoid(logits), 2, axis=1)
        return Proposals(
            boxes=tf.concat([centre - size / 2, centre + size / 2], axis=1),
            embeddings=tf.math.l2_normalize(self.dense(features, "class_head.dense0"), 1),
            shift=self.dense(features, "class_head.logit_shift"),
            scale=tf.nn.elu(self.dense(features, "class_head.logit_scale")) + 1,
        )


class OwlText(Tower):
    """Turns what `tokenize` gives into unit vectors, [texts, width]."""

    prefix, section, epsilon = "owlvit.text_model.", "text_config", 1e-5
    others = ("owlvit.text_projection.",)

    def __init__(self, *, folder: PathLike, **kwargs: Any) -> None:
        super().__init__(folder=folder, **kwargs)
        files = (str(Path(folder, name)) for name in ("vocab.json", "merges.txt"))
        pairs = models.BPE.from_file(*files, end_of_word_suffix="</w>", unk_token=_END)
        self._tokenizer = tokenizers.Tokenizer(pairs)
        self._tokenizer.normalizer = normalizers.Sequence(
            [normalizers.NFC(), normalizers.Lowercase()]
        )
        self._tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(tokenizers.Regex(_PIECES), "removed", invert=True),
                pre_tokenizers.ByteLevel(add_prefix_space=False),
            ]
        )

    def tokenize(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, length], padded with the last token. A text that is too long is cut."""
        start, end = map(self._tokenizer.token_to_id, (_START, _END))
        rows = [self._tokenizer.encode(text).ids[: self.positions - 2] for text in texts]
        length = max(map(len, rows)) + 1
        return np.array([[start, *row] + [end] * (length - len(row)) for row in rows], np.int32)

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        tokens = self.encode(self.embed_tokens(ids), _quick_gelu, causal=True)
        ends = tf.argmax(tf.cast(ids == ids[:, -1:], tf.int32), 1, tf.int32)
        last = tf.gather(tokens, tf.range(tf.shape(ids)[0]) * ids.shape[1] + ends)
        last = self.norm(last, "final_layer_norm")
        projection = self.stored["owlvit.text_projection.weight"]
        return tf.math.l2_normalize(tf.matmul(last, projection, transpose_b=True), 1)


def _quick_gelu(x: tf.Tensor) -> tf.Tensor:
    return x * tf.sigmoid(_QUICK_GELU * x)


def _grid_logits(grid: int) -> np.ndarray:
    """[grid * grid, (x, y, width, height)] the logits of each patch's own box."""
    x, y = np.meshgrid(*[np.arange(1, grid + 1) / grid] * 2)
    boxes = np.stack([x, y, *np.full([2, grid, grid], 1 / grid)], axis=2).reshape(-1, 4)
    return (np.log(boxes + _GRID_MARGIN) - np.log1p(_GRID_MARGIN - boxes)).astype(np.float32)
