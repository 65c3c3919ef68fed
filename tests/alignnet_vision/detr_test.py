"""benchmarks/video/agreement.py compares DETR, with its real weights, to PyTorch's."""

import numpy as np
import pytest
import safetensors.numpy
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, softmax

from alignnet_vision.towers import detr, resnet
from tests import tiny_encoders

PIXELS = np.asarray(tiny_encoders.photo(size=(37, 26)))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tiny_encoders.write_detr(tmp_path_factory.mktemp("weights"))
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    short = {k.removeprefix("model.").split("encoder.model.")[-1]: v for k, v in weights.items()}
    return detr.Detr(folder=folder), short


def test_the_backbone_is_a_resnet_with_pytorchs_padding(model):
    tower, weights = model

    def windows(x, side, stride):
        padded = np.pad(x, [(side // 2,) * 2] * 2 + [(0, 0)])
        return sliding_window_view(padded, (side, side), (0, 1))[::stride, ::stride]

    def layer(x, name, batch, stride=1):
        kernel = weights[f"{name}.weight"]
        x = np.tensordot(windows(x, kernel.shape[2], stride), kernel, [(2, 3, 4), (1, 2, 3)])
        x = (x - weights[f"{batch}.running_mean"]) / np.sqrt(weights[f"{batch}.running_var"] + 1e-5)
        return x * weights[f"{batch}.weight"] + weights[f"{batch}.bias"]

    x = layer((PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], "conv1", "bn1", 2)
    x = windows(x.clip(0), 3, 2).max(axis=(3, 4))
    for at, stride in (("layer1.0.", 1), ("layer2.0.", 2), ("layer2.1.", 1)):
        hidden = layer(x, f"{at}conv1", f"{at}bn1").clip(0)
        hidden = layer(hidden, f"{at}conv2", f"{at}bn2", stride).clip(0)
        x = layer(x, f"{at}downsample.0", f"{at}downsample.1", 2) if stride == 2 else x
        x = (x + layer(hidden, f"{at}conv3", f"{at}bn3")).clip(0)
    assert x.std(axis=(0, 1)).max() > 1e-3
    np.testing.assert_allclose(resnet.features(tower.stored, PIXELS), x, atol=1e-5)


def test_the_transformer_is_post_norm_with_positions_on_queries_and_keys(model):
    tower, weights = model

    def dense(x, name):
        return x @ weights[f"{name}.weight"].squeeze().T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def attend(name, x, *inputs):
        parts = (
            np.split(dense(v, f"{name}.{n}_proj"), 2, 1) for n, v in zip("qkv", inputs, strict=True)
        )
        read = [softmax(q @ k.T / 2, axis=1) @ v for q, k, v in zip(*parts, strict=True)]
        return norm(x + dense(np.hstack(read), f"{name}.out_proj"), f"{name}_layer_norm")

    def feed(at, x):
        return norm(x + dense(dense(x, f"{at}fc1").clip(0), f"{at}fc2"), f"{at}final_layer_norm")

    grid = resnet.features(tower.stored, PIXELS).numpy()
    angles = 2 * np.pi * (np.indices(grid.shape[:2]).reshape(2, -1).T + 1) / grid.shape[:2]
    angles = angles[..., None] / [1, 100]
    places = np.stack([np.sin(angles), np.cos(angles)], axis=3).reshape(-1, 8)
    cells = dense(grid.reshape(-1, 4), "input_projection")
    cells = attend("encoder.layers.0.self_attn", cells, cells + places, cells + places, cells)
    cells, queries = feed("encoder.layers.0.", cells), weights["query_position_embeddings.weight"]
    x = 0 * queries
    for at in ("decoder.layers.0.", "decoder.layers.1."):
        x = attend(f"{at}self_attn", x, x + queries, x + queries, x)
        x = feed(at, attend(f"{at}encoder_attn", x, x + queries, cells + places, cells))
    x = box = norm(x, "decoder.layernorm")
    for i in range(3):
        box = dense(box.clip(0) if i else box, f"bbox_predictor.layers.{i}")
    found, (centres, sizes) = tower(PIXELS), np.split(expit(box), 2, axis=1)
    np.testing.assert_allclose(found.logits, dense(x, "class_labels_classifier"), atol=1e-5)
    np.testing.assert_allclose(found.boxes[:, 2:], centres + sizes / 2, atol=1e-5)


def test_only_the_classes_that_it_was_trained_on_are_its_own():
    words = ["people", "buses", "skis", "wine glasses", "hat", "zebrafish"]
    assert list(map(detr.class_called, words)) == [
        "person",
        "bus",
        "skis",
        "wine glass",
        None,
        None,
    ]
    assert (len(detr.CLASSES), detr.CLASSES["dog"], detr.CLASSES["toothbrush"]) == (80, 18, 90)
