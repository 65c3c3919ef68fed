"""The base class of the builders that read a user's own copy of a public dataset."""

import abc
import os
from collections.abc import Iterable
from typing import Any

import tensorflow_datasets as tfds

from alignnet_io.files.json_files import JsonFile
from alignnet_io.scenes import sources
from tfds_builders import offline


class FilesBuilder(offline.OfflineBuilder, skip_registration=True):  # type: ignore[call-arg]
    """Builds a dataset from the files in `source_dir`.

    The config's name is a fingerprint of those files, so that datasets made from different files
    never share a folder.
    """

    def __init__(self, *, source_dir: str | os.PathLike[str] | None = None, **kwargs: Any) -> None:
        if source_dir is None:
            super().__init__(**kwargs)
            return
        digest = sources.fingerprint(self._find_files(source_dir))
        config = tfds.core.BuilderConfig(name=f"files_{digest}", description="The user's files.")
        asked = kwargs.pop("config", None)
        if asked is not None and getattr(asked, "name", asked) != config.name:
            raise ValueError(f"The files in {source_dir} make config {config.name}, not {asked}.")
        super().__init__(config=config, **kwargs)
        self._original_state["source_dir"] = source_dir  # What TFDS pickles.

    def download_and_prepare(
        self, *, download_config: tfds.download.DownloadConfig | None = None, **kwargs: Any
    ) -> None:
        """Generates the data. With no `source_dir`, the files are those of TFDS's `manual_dir`."""
        if self.builder_config is None:
            if download_config is None or download_config.manual_dir is None:
                raise ValueError(
                    f"{self.name} is made from your copy of the {self._source()} "
                    f"({self.HOMEPAGE}). Name their folder with source_dir, or with "
                    "--manual_dir for `tfds build`."
                )
            # The files decide the config and so the folder, which TFDS fixes on construction.
            located = type(self)(
                source_dir=download_config.manual_dir,
                data_dir=self.data_dir_root,
                file_format=self.info.file_format,
            )
            self.__dict__.update(vars(located))
        super().download_and_prepare(download_config=download_config, **kwargs)

    @abc.abstractmethod
    def _find_files(self, source_dir: str | os.PathLike[str]) -> Iterable[str | JsonFile]:
        """Notes the files, and returns them and the labels that the fingerprint depends on."""

    @abc.abstractmethod
    def _source(self) -> str:
        """What the files are, for a message."""
