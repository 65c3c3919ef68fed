"""Distils a table of word vectors from the sentence encoder all-MiniLM-L6-v2 (Apache-2.0)."""

import collections
import re
import sys
from collections.abc import Iterable, Mapping, Sequence

import huggingface_hub
import numpy as np
import tensorflow as tf
from safetensors.numpy import load_file

from alignnet_io.files import paths, text
from alignnet_io.files.paths import PathLike

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
REVISION = "main"
_FILES = ("vocab.txt", "model.safetensors")
_HEADS, _EPSILON = 12, 1e-12  # From the encoder's config.
_BATCH = 2048

Weights = Mapping[str, np.ndarray]


def read_encoder(folder: PathLike | None = None) -> tuple[list[str], Weights]:
    """The encoder's word pieces and weights, from a folder of its files or else downloaded."""
    if folder is None:
        print(f"Fetching {REPOSITORY} (91 MB) from Hugging Face, unless cached.", file=sys.stderr)
        folder = huggingface_hub.snapshot_download(
            REPOSITORY, revision=REVISION, allow_patterns=list(_FILES)
        )
    pieces, weights = (paths.local(folder) / name for name in _FILES)
    return text.decode(pieces.read_bytes()).splitlines(), load_file(weights)


def distil(
    pieces: Sequence[str], weights: Weights, more_words: Iterable[str], width: int
) -> tuple[list[str], np.ndarray]:
    """Encodes each of the encoder's whole words, and `more_words`, as a sentence of one word.

    Returns:
        The words, and their first `width` principal components as int8 [words, width].
    """
    ids = {piece: place for place, piece in enumerate(pieces)}
    words = sorted({*filter(re.compile("[a-z]+").fullmatch, pieces), *more_words})
    by_length: dict[int, dict[int, list[int]]] = collections.defaultdict(dict)
    for place, word in enumerate(words):
        row = [ids["[CLS]"], *_word_pieces(word, ids), ids["[SEP]"]]
        by_length[len(row)][place] = row
    vectors = np.zeros([len(words), len(weights["embeddings.LayerNorm.bias"])], np.float32)
    for rows in by_length.values():
        places, tokens = np.array(list(rows)), np.array(list(rows.values()))
        for start in range(0, len(places), _BATCH):
            vectors[places[start : start + _BATCH]] = encode(
                tokens[start : start + _BATCH], weights
            )
    vectors -= vectors.mean(axis=0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, : -width - 1 : -1]
    return words, np.round(127 * vectors / np.abs(vectors).max(1, keepdims=True)).astype(np.int8)


def encode(tokens: np.ndarray, weights: Weights) -> np.ndarray:
    """BERT with mean pooling: from [batch, tokens] without padding to unit vectors."""

    def dense(x: np.ndarray, name: str) -> np.ndarray:
        flat = x.reshape(-1, x.shape[-1]) @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
        return flat.reshape(*tokens.shape, -1)

    def norm(x: np.ndarray, name: str) -> np.ndarray:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + _EPSILON)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    x = weights["embeddings.word_embeddings.weight"][tokens]
    x = x + weights["embeddings.position_embeddings.weight"][: tokens.shape[1]]
    x = norm(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for level in range(sum(name.endswith("self.query.bias") for name in weights)):
        layer = f"encoder.layer.{level}"
        query, key, value = (
            dense(x, f"{layer}.attention.self.{name}").reshape(*tokens.shape, _HEADS, -1)
            for name in ("query", "key", "value")
        )
        scores = np.einsum("bqhd,bkhd->bhqk", query, key) / key.shape[-1] ** 0.5
        mixed = np.einsum("bhqk,bkhd->bqhd", tf.nn.softmax(scores), value).reshape(x.shape)
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = tf.nn.gelu(dense(x, f"{layer}.intermediate.dense")).numpy()
        x = norm(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    pooled = x.mean(axis=1)
    return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)


def _word_pieces(word: str, ids: Mapping[str, int]) -> list[int]:
    """BERT's WordPiece: the longest piece that fits, again and again."""
    found: list[int] = []
    while word:
        lead = "##" if found else ""
        end = next((end for end in range(len(word), 0, -1) if lead + word[:end] in ids), 0)
        if not end:
            return [ids["[UNK]"]]
        found.append(ids[lead + word[:end]])
        word = word[end:]
    return found
