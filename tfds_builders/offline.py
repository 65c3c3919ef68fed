"""A base class for builders that never ask Google Cloud Storage for a prepared copy."""

import dataclasses
import os
from typing import Any

# Loading a dataset can resolve `tf.keras`, which fixes the Keras version for the process. The
# models need Keras 2, whichever package is imported first.
os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")

import tensorflow_datasets as tfds


class OfflineBuilder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """A `GeneratorBasedBuilder` whose data is always generated on this machine."""

    @property
    def info(self) -> tfds.core.DatasetInfo:
        """The dataset's description, with the look-up in TFDS's public bucket switched off."""
        if "_offline_info" not in self.__dict__:
            self._offline_info = super().info
            self._offline_info.initialize_from_bucket = lambda: None
        return self._offline_info

    def download_and_prepare(
        self, *, download_config: tfds.download.DownloadConfig | None = None, **kwargs: Any
    ) -> None:
        """Generates the data, unless the data folder already holds it."""
        config = download_config or tfds.download.DownloadConfig()
        super().download_and_prepare(
            download_config=dataclasses.replace(config, try_download_gcs=False), **kwargs
        )
