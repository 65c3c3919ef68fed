"""Small OWL-ViT, SigLIP and DETR checkpoints with random weights, and photos to show them."""

import contextlib
import json
import string

import numpy as np
import safetensors.numpy
import tensorflow as tf
import tokenizers
from PIL import Image

OWL_WIDTH, HIDDEN = 24, 8
# The shipped embeddings fix the width of OWL-ViT's last layer, and that of all of SigLIP.
OWL_EMBEDDING, SIGLIP_WIDTH = 512, 768
LETTERS = [*string.ascii_lowercase, *(letter + "</w>" for letter in string.ascii_lowercase)]
OWL_TOKENS = [*LETTERS, "<|startoftext|>", "<|endoftext|>"]
SIGLIP_TOKENS = ["<pad>", "</s>", "<unk>", *string.ascii_lowercase]


def photo(seed=0, size=(48, 36)):
    """Smooth patches of colour, as a PIL image."""
    patches = np.random.default_rng(seed).integers(256, size=(3, 4, 3), dtype=np.uint8)
    return Image.fromarray(patches).resize(size, Image.Resampling.BILINEAR)


@contextlib.contextmanager
def unoptimized_graphs():
    """Optimising a large graph takes far longer than running it on a few small photos."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    yield
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def write(folder):
    """Fills `folder` as --weights expects, and returns it."""
    owl, siglip = folder / "owlvit-base-patch32", folder / "siglip-base-patch16-224"
    _write(owl, _owl_shapes())
    (owl / "vocab.json").write_text(json.dumps({t: i for i, t in enumerate(OWL_TOKENS)}))
    (owl / "merges.txt").write_text("#version: 0.2\n")
    _write(siglip, _siglip_shapes())
    letters = tokenizers.models.BPE({t: i for i, t in enumerate(SIGLIP_TOKENS)}, [])
    tokenizers.Tokenizer(letters).save(str(siglip / "tokenizer.json"))
    write_detr(folder)
    return folder


def write_detr(folder):
    """Adds a DETR to what --weights expects, and returns its own folder."""
    _write(detr := folder / "detr-resnet-50", _detr_shapes())
    sizes = {"encoder_attention_heads": 2, "encoder_layers": 1, "decoder_layers": 2}
    (detr / "config.json").write_text(json.dumps(sizes))
    return detr


def _write(folder, shapes):
    rng, weights = np.random.default_rng(0), {}
    for key, shape in shapes.items():
        values = rng.standard_normal(shape, np.float32) / np.sqrt(np.prod(shape[1:]) + 8)
        is_scale = "norm" in key and key.endswith("weight")
        weights[key] = np.float32(np.exp(values) if key.endswith("_var") else values + is_scale)
    folder.mkdir(exist_ok=True)
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    heads = {"num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps({"text_config": heads, "vision_config": heads}))


def _layers(prefix, shapes):
    """Each layer's weight, and its bias."""
    weights = {f"{prefix}{name}.weight": shape for name, shape in shapes.items()}
    return weights | {f"{prefix}{name}.bias": shape[:1] for name, shape in shapes.items()}


def _tower(prefix, width, depth, positions, tokens=0, patch=0):
    block = {f"self_attn.{name}_proj": [width, width] for name in ("q", "k", "v", "out")}
    block |= {"layer_norm1": [width], "layer_norm2": [width]}
    block |= {"mlp.fc1": [HIDDEN, width], "mlp.fc2": [width, HIDDEN]}
    shapes = {f"{prefix}embeddings.position_embedding.weight": [positions, width]}
    for i in range(depth):
        shapes |= _layers(f"{prefix}encoder.layers.{i}.", block)
    if tokens:
        shapes[f"{prefix}embeddings.token_embedding.weight"] = [tokens, width]
    else:
        shapes[f"{prefix}embeddings.patch_embedding.weight"] = [width, 3, patch, patch]
    return shapes | _layers(prefix, {"final_layer_norm" if tokens else "post_layernorm": [width]})


def _owl_shapes():
    width = OWL_WIDTH
    heads = {"layer_norm": [width], "owlvit.vision_model.pre_layernorm": [width]}
    heads |= {f"box_head.dense{i}": [size, width] for i, size in enumerate([width, width, 4])}
    heads |= {f"class_head.logit_{name}": [1, width] for name in ("shift", "scale")}
    return {
        **_tower("owlvit.vision_model.", width, 2, 3 * 3 + 1, patch=8),
        **_tower("owlvit.text_model.", width, 2, 16, tokens=len(OWL_TOKENS)),
        **_layers("", heads | {"class_head.dense0": [OWL_EMBEDDING, width]}),
        "owlvit.vision_model.embeddings.class_embedding": [width],
        "owlvit.text_projection.weight": [OWL_EMBEDDING, width],
    }


def _siglip_shapes():
    width = SIGLIP_WIDTH
    head = {"attention.out_proj": [width, width], "layernorm": [width]}
    head |= {"mlp.fc1": [HIDDEN, width], "mlp.fc2": [width, HIDDEN]}
    return {
        **_tower("vision_model.", width, 1, 4 * 4, patch=2),
        **_tower("text_model.", width, 1, 16, tokens=len(SIGLIP_TOKENS)),
        **_layers("vision_model.head.", head),
        **_layers("text_model.", {"head": [width, width]}),
        "vision_model.embeddings.patch_embedding.bias": [width],
        "vision_model.head.probe": [1, 1, width],
        "vision_model.head.attention.in_proj_weight": [3 * width, width],
        "vision_model.head.attention.in_proj_bias": [3 * width],
    }


def _detr_shapes():
    width, convolutions = HIDDEN, {("conv1", "bn1"): [4, 3, 7, 7]}
    for at in ("layer1.0.", "layer2.0.", "layer2.1."):
        convolutions |= {
            (f"{at}conv{i}", f"{at}bn{i}"): [4, 4, k, k] for i, k in ((1, 1), (2, 3), (3, 1))
        }
    convolutions["layer2.0.downsample.0", "layer2.0.downsample.1"] = [4, 4, 1, 1]
    backbone = {f"{name}.weight": shape for (name, _), shape in convolutions.items()}
    moments = ("weight", "bias", "running_mean", "running_var")
    backbone |= {f"{batch}.{name}": [4] for _, batch in convolutions for name in moments}
    layers = {"input_projection": [width, 4, 1, 1], "decoder.layernorm": [width]}
    for at in ("encoder.layers.0.", "decoder.layers.0.", "decoder.layers.1."):
        layers |= {f"{at}fc1": [5, width], f"{at}fc2": [width, 5], f"{at}final_layer_norm": [width]}
        for name in ("self_attn", "encoder_attn")[: 1 + at.startswith("decoder")]:
            layers |= {f"{at}{name}.{part}_proj": [width, width] for part in ("q", "k", "v", "out")}
            layers[f"{at}{name}_layer_norm"] = [width]
    heads = {f"bbox_predictor.layers.{i}": [n, width] for i, n in enumerate([width, width, 4])}
    return {
        **{f"model.backbone.conv_encoder.model.{key}": shape for key, shape in backbone.items()},
        **_layers("model.", layers),
        **_layers("", heads | {"class_labels_classifier": [92, width]}),
        "model.query_position_embeddings.weight": [6, width],
    }
