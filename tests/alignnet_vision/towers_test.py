"""benchmarks/photos/agreement.py compares the towers, with their real weights, to PyTorch's."""

import numpy as np
import tensorflow as tf
from scipy.special import softmax

from tests import tiny_encoders


def test_the_blocks_are_those_of_a_pre_norm_transformer(detector):
    tower = detector.text_towers[0]
    weights = {key: value.numpy() for key, value in tower.stored.items()}

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = tokens = np.random.default_rng(0).standard_normal([5, tiny_encoders.OWL_WIDTH], np.float32)
    for at in ("encoder.layers.0.", "encoder.layers.1."):
        parts = (dense(norm(x, at + "layer_norm1"), f"{at}self_attn.{n}_proj") for n in "qkv")
        heads = zip(*(np.split(part, 2, axis=1) for part in parts), strict=True)
        read = [softmax(q @ k.T / np.sqrt(q.shape[1]), axis=1) @ v for q, k, v in heads]
        x = x + dense(np.hstack(read), at + "self_attn.out_proj")
        x = x + dense(np.tanh(dense(norm(x, at + "layer_norm2"), at + "mlp.fc1")), at + "mlp.fc2")
    np.testing.assert_allclose(tower.encode(tf.constant(tokens[None]), tf.tanh), x, atol=1e-4)


def test_a_texts_embedding_does_not_depend_on_the_padding_of_its_batch(detector):
    for tower in detector.text_towers:
        [alone] = tower(tower.tokenize(["cat"]))
        other, padded = tower(tower.tokenize(["a much longer text", "cat"]))
        np.testing.assert_allclose(padded, alone, atol=1e-5)
        assert not np.allclose(other, alone, atol=1e-3)


def test_a_region_is_embedded_from_its_own_patches(detector):
    tower = detector.image_towers[1]
    patches = np.random.default_rng(0).standard_normal([2, tiny_encoders.SIGLIP_WIDTH], np.float32)
    first, both = tower.embed_regions(tf.constant(patches), tf.constant([[3.0, 0], [1, 1]]))
    [alone] = tower.embed_image(tf.constant(patches[None, :1]))
    np.testing.assert_allclose(first, alone, atol=1e-5)
    assert not np.allclose(both, alone, atol=1e-3)
