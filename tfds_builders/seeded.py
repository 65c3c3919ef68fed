"""The base class of the datasets of arrays in which each example is drawn from its own seed."""

import abc
import itertools
import os
import sys
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds
from tensorflow_datasets.proto import tf_example_pb2

from tfds_builders.generated import SPLITS, GeneratedBuilder

Example = dict[str, np.ndarray]
Features = dict[str, tfds.features.Tensor]

_READ_AT_ONCE = 1024


class SeededBuilder(GeneratedBuilder):
    """Stores the examples in the order drawn. A feature is a `tensor`, or holds whole numbers."""

    DESCRIPTION: ClassVar[str]

    @abc.abstractmethod
    def _features(self) -> Features:
        """The features of the present config."""

    @abc.abstractmethod
    def _supervised_keys(self) -> tuple[Any, str] | None:
        """The inputs and the target that `as_supervised=True` gives."""

    @abc.abstractmethod
    def _draw(self, split: int, index: int) -> Example:
        """An example, from a seed made of its split's place in `SPLITS` and its own place there."""

    def arrays(self, split: str) -> Example:
        """A whole stored split, in its order. It is many times as fast as `as_dataset`."""
        files = list(map(os.fspath, self.info.splits[split].filepaths))
        batches = [
            tf.io.parse_example(records, self.info.features.tf_example_spec)
            for records in tf.data.TFRecordDataset(files).batch(_READ_AT_ONCE)
        ]
        return {
            name: np.concatenate([_decoded(batch[name].numpy(), feature) for batch in batches])
            for name, feature in self._features().items()
        }

    def _info(self) -> tfds.core.DatasetInfo:
        return tfds.core.DatasetInfo(
            builder=self,
            description=self.DESCRIPTION,
            features=tfds.features.FeaturesDict(self._features()),
            supervised_keys=self._supervised_keys(),
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[tuple[int, Example]]]:
        return {split: self._generate_examples(split) for split in SPLITS}

    def _generate_examples(self, split: str) -> Iterator[tuple[int, Example]]:
        number = SPLITS.index(split)
        return ((i, self._draw(number, i)) for i in range(self.sizes[split]))

    def _generate_splits(
        self, dl_manager: Any, download_config: tfds.download.DownloadConfig
    ) -> list[tfds.core.SplitInfo]:
        splits, features, stored = [], self._features(), self.info.features.tf_example_spec
        raw = {name for name in features if stored[name].dtype == tf.string}
        for split, examples in self._split_generators(dl_manager).items():
            count = min(self.sizes[split], download_config.max_examples_per_split or sys.maxsize)
            shown = tfds.core.utils.tqdm(examples, split, count, leave=False, unit=" examples")
            records = (_serialized(example, features, raw) for _, example in shown)
            first = next(records)
            all_records, size = itertools.chain([first], records), count * len(first)
            splits.append(self._write_shards(split, all_records, count, size, download_config))
        return splits


def tensor(shape: tuple[int, ...], dtype: type, doc: str) -> tfds.features.Tensor:
    """A feature that is stored as raw bytes."""
    return tfds.features.Tensor(shape=shape, dtype=dtype, encoding="bytes", doc=doc)


def _serialized(example: Example, features: Features, raw: set[str]) -> bytes:
    """A `tf.train.Example`, in which the features named in `raw` are bytes."""
    record = tf_example_pb2.Example()
    for name, feature in features.items():
        values = example[name].astype(feature.np_dtype, copy=False).reshape(feature.shape)
        if name in raw:
            record.features.feature[name].bytes_list.value.append(values.tobytes())
        else:
            record.features.feature[name].int64_list.value.extend(
                values.astype(int).ravel().tolist()
            )
    return record.SerializeToString(deterministic=True)


def _decoded(stored: np.ndarray, feature: tfds.features.Tensor) -> np.ndarray:
    """[examples, *shape], from a batch of one feature as it is stored."""
    if stored.dtype == object:
        stored = np.frombuffer(b"".join(stored), feature.np_dtype)
    return stored.astype(feature.np_dtype).reshape(-1, *feature.shape)
