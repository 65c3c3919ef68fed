"""What OWL-ViT and SigLIP share: a pre-norm transformer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import tensorflow as tf

from alignnet_vision.towers.pretrained import Pretrained, Weights, dense, norm

_DEFAULT_HEADS = 12  # A config leaves this out where it is the default of `transformers`.
_MASKED = -1e9
_ROWS_WORTH_COMPILING = 150  # Tokens. A few words are done before XLA would be ready.

Activation = Callable[[tf.Tensor], tf.Tensor]


class Tower(Pretrained):
    """The image half or the text half of a checkpoint.

    A subclass sets the class variables, and reads a weight as `self.stored[key]`.
    """

    prefix: ClassVar[str]  # Of the transformer's keys, which lose it in `stored`.
    others: ClassVar[tuple[str, ...]] = ()  # How the keys of its other weights start.
    section: ClassVar[str]  # Of config.json.

    def select(self, weights: Mapping[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
        for key in weights:
            if key.startswith((self.prefix, *self.others)) and not key.endswith("position_ids"):
                yield key.removeprefix(self.prefix), weights[key]

    def configure(self, config: Mapping[str, Any]) -> None:
        self.heads = config[self.section].get("num_attention_heads", _DEFAULT_HEADS)
        self.depth = sum(key.endswith("layer_norm1.bias") for key in self.stored)
        if not self.depth:
            raise ValueError(f"it has no {self.prefix}encoder")

    def encode(self, tokens: tf.Tensor, activation: Activation, causal: bool = False) -> tf.Tensor:
        """Runs every block on [batch, length, width]. The result is [batch * length, width]."""
        length, width = tokens.shape[1:]
        x = tf.reshape(tokens, [-1, width])
        # XLA halves the time, and compiles one block for all. A server may lack it, so a graph
        # that is being traced does without.
        is_compiled = tf.executing_eagerly() and len(x) >= _ROWS_WORTH_COMPILING
        block = _compiled_block if is_compiled else _block
        for start in (f"encoder.layers.{i}." for i in range(self.depth)):
            weights = {
                key.removeprefix(start): tf.convert_to_tensor(weight)
                for key, weight in self.stored.items()
                if key.startswith(start)
            }
            x = block(weights, x, length, self.heads, self.epsilon, activation, causal)
        return x

    def embed_tokens(self, ids: tf.Tensor) -> tf.Tensor:
        """[texts, length] to [texts, length, width], with positions."""
        positions = self.stored["embeddings.position_embedding.weight"][: ids.shape[1]]
        return tf.gather(self.stored["embeddings.token_embedding.weight"], ids) + positions

    @property
    def positions(self) -> int:
        """The most tokens that it takes."""
        return self.stored["embeddings.position_embedding.weight"].shape[0]

    @property
    def grid(self) -> int:
        """The patches along each side of an image."""
        return int(self.positions**0.5)

    @property
    def side(self) -> int:
        """The width and the height of the images that it takes, in pixels."""
        return self.grid * self.stored["embeddings.patch_embedding.weight"].shape[3]

    def embed_patches(
        self, pixels: tf.Tensor, mean: Sequence[float], deviation: Sequence[float]
    ) -> tf.Tensor:
        """[images, side, side, 3] from 0 to 255, to [images, patches, width]."""
        kernel = self.stored["embeddings.patch_embedding.weight"]
        width, _, patch, _ = kernel.shape
        grid = pixels.shape[1] // patch
        images = (tf.cast(pixels, tf.float32) / 255 - mean) / deviation
        patches = tf.reshape(images, [-1, grid, patch, grid, patch, 3])
        patches = tf.reshape(tf.transpose(patches, [0, 1, 3, 5, 2, 4]), [-1, 3 * patch**2])
        tokens = tf.matmul(patches, tf.reshape(kernel, [width, -1]), transpose_b=True)
        return tf.reshape(tokens, [-1, grid**2, width])


def _block(
    weights: Weights,
    x: tf.Tensor,
    length: int,
    heads: int,
    epsilon: float,
    activation: Activation,
    causal: bool,
) -> tf.Tensor:
    """Self-attention and then two dense layers, each added to `x` [batch * length, width]."""
    width = x.shape[1]
    normed, by_head = norm(weights, "layer_norm1", x, epsilon), [-1, length, heads, width // heads]
    queries, keys, values = (
        tf.transpose(tf.reshape(dense(weights, name, normed), by_head), [0, 2, 1, 3])
        for name in ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
    )
    logits = tf.matmul(queries * by_head[3] ** -0.5, keys, transpose_b=True)
    if causal:
        logits += _MASKED * (1 - tf.linalg.band_part(tf.ones([length, length]), -1, 0))
    read = tf.transpose(tf.matmul(tf.nn.softmax(logits), values), [0, 2, 1, 3])
    x += dense(weights, "self_attn.out_proj", tf.reshape(read, [-1, width]))
    hidden = dense(weights, "mlp.fc1", norm(weights, "layer_norm2", x, epsilon))
    return x + dense(weights, "mlp.fc2", activation(hidden))


_compiled_block = tf.function(_block, jit_compile=True, autograph=False)
