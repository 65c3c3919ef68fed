"""SigLIP (Zhai et al., 2023): embeds an image, any part of it, and texts, in one space."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tokenizers

from alignnet_io.files.paths import PathLike
from alignnet_vision.towers.transformer import Tower

_MEAN = _DEVIATION = (0.5, 0.5, 0.5)
_END = "</s>"


class SiglipImage(Tower):
    """Turns [images, side, side, 3] from 0 to 255 into [images, patches, width], for the head."""

    prefix, section, epsilon = "vision_model.", "vision_config", 1e-6

    def call(self, pixels: tf.Tensor) -> tf.Tensor:
        tokens = self.embed_patches(pixels, _MEAN, _DEVIATION)
        _, patches, width = tokens.shape
        positions = self.stored["embeddings.position_embedding.weight"]
        tokens += positions + self.stored["embeddings.patch_embedding.bias"]
        tokens = self.norm(self.encode(tokens, _gelu), "post_layernorm")
        return tf.reshape(tokens, [-1, patches, width])

    def embed_image(self, patches: tf.Tensor) -> tf.Tensor:
        """[images, width] the published embedding: what the head's probe reads from all patches."""
        _, length, width = patches.shape
        by_head, flat = [self.heads, width // self.heads], tf.reshape(patches, [-1, width])
        probe = tf.reshape(self._project(self.stored["head.probe"][0], 0), by_head)
        keys, values = (tf.reshape(self._project(flat, i), [-1, length, *by_head]) for i in (1, 2))
        weights = tf.nn.softmax(tf.reduce_sum(probe * keys, axis=3) * by_head[1] ** -0.5, axis=1)
        read = tf.reduce_sum(weights[..., None] * values, axis=1)
        return self._finish(tf.reshape(read, [-1, width]))

    def embed_regions(self, patches: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """[regions, width], of one image, with `weights` [regions, patches] as the attention."""
        weights = tf.math.divide_no_nan(weights, tf.reduce_sum(weights, axis=1, keepdims=True))
        return self._finish(self._project(weights @ patches, 2))

    def _project(self, x: tf.Tensor, part: int) -> tf.Tensor:
        """The head's queries (0), keys (1) or values (2)."""
        rows = slice(part * x.shape[1], (part + 1) * x.shape[1])
        kernel, bias = (self.stored[f"head.attention.in_proj_{n}"] for n in ("weight", "bias"))
        return tf.matmul(x, kernel[rows], transpose_b=True) + bias[rows]

    def _finish(self, read: tf.Tensor) -> tf.Tensor:
        x = self.dense(read, "head.attention.out_proj")
        hidden = self.dense(self.norm(x, "head.layernorm"), "head.mlp.fc1")
        x += self.dense(_gelu(hidden), "head.mlp.fc2")
        return tf.math.l2_normalize(x, 1)


class SiglipText(Tower):
    """Turns what `tokenize` gives into unit vectors, [texts, width]."""

    prefix, section, epsilon = "text_model.", "text_config", 1e-6

    def __init__(self, *, folder: PathLike, **kwargs: Any) -> None:
        super().__init__(folder=folder, **kwargs)
        self._tokenizer = tokenizers.Tokenizer.from_file(str(Path(folder, "tokenizer.json")))

    def tokenize(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, positions]. The model was trained on padded texts, and attends to the padding."""
        ids = np.full([len(texts), self.positions], self._tokenizer.token_to_id(_END), np.int32)
        for row, text in zip(ids, texts, strict=True):
            found = self._tokenizer.encode(text, add_special_tokens=False).ids[: len(row) - 1]
            row[: len(found)] = found
        return ids

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        last = self.encode(self.embed_tokens(ids), _gelu)[self.positions - 1 :: self.positions]
        return tf.math.l2_normalize(self.dense(self.norm(last, "final_layer_norm"), "head"), 1)


def _gelu(x: tf.Tensor) -> tf.Tensor:
    """The approximation by tanh. `tf.nn.gelu` cubes with `pow`, which is several times slower."""
    return x * tf.sigmoid(x * (1.5957691216 + 0.0713548163 * tf.square(x)))
