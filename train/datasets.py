"""Prepares this project's TFDS datasets for a program."""

import contextlib
import fcntl
import functools
import io
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_datasets as tfds

from alignnet_io.files import outputs, paths
from tfds_builders.seeded import SeededBuilder

_TFRECORD_FOLDER = "tfrecord"


def prepare(name: str, data_dir: str | None, **arguments: Any) -> tfds.core.DatasetBuilder:
    """The builder of "dataset/config", with its data generated if this is the first use."""
    dataset, _, config = name.partition("/")
    if config:
        arguments["config"] = config
    if data_dir := data_dir or os.environ.get("TFDS_DATA_DIR"):
        data_dir = str(paths.local(data_dir))
    make = functools.partial(tfds.builder_cls(dataset), data_dir=data_dir, **arguments)
    builder = make()
    root = Path(builder.data_dir_root)
    if builder.info.file_format != tfds.core.FileFormat.TFRECORD:
        # `tfds.data_source` was here first. A folder has one format, and tf.data needs this one.
        return prepare(name, str(root / _TFRECORD_FOLDER), **arguments)
    if builder.is_prepared():
        return builder
    outputs.require_writable(root, "--data_dir")
    root.mkdir(parents=True, exist_ok=True)
    # Of several processes that want the same data, one generates it and the others wait.
    with open(root / f".{name.replace('/', '-')}.lock", "a") as lock:
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(lock, fcntl.LOCK_EX)
        if builder.is_prepared():
            return make()
        print(f"Generating {name} in {builder.data_dir}, once.", file=sys.stderr)
        if not sys.stderr.isatty():
            tfds.disable_progress_bar()
        # TFDS prints that it is "Downloading", which is never so.
        with contextlib.redirect_stdout(io.StringIO()), outputs.writing(builder.data_path.parent):
            builder.download_and_prepare()
    return builder


def arrays(builder: SeededBuilder, split: str) -> dict[str, np.ndarray]:
    """A whole split of a dataset of fixed shapes, in its stored order."""
    try:
        return builder.arrays(split)
    except tf.errors.OpError as error:
        raise ValueError(
            f"The dataset in {builder.data_dir} is damaged. Delete that folder, and it will be "
            "generated again."
        ) from error
