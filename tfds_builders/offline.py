"""The base class of every builder here: it credits its sources and never goes to the network."""

import array
import dataclasses
import itertools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import tensorflow_datasets as tfds

from alignnet_io.files import text
from tfds_builders import citations

_NAMED = 10  # The most names in one warning.


class OfflineBuilder(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[call-arg]
    """A `GeneratorBasedBuilder` whose data is always generated on this machine.

    Attributes:
        HOMEPAGE: Where the dataset is described. Left empty, TFDS would name a page of its own
            catalogue, which does not exist.
        CITATIONS: BibTeX entries for the data and for the work that it follows.
        LICENSE: The terms of the data.
    """

    HOMEPAGE: ClassVar[str] = "docs/datasets.md in the source of tf-alignnet"
    CITATIONS: ClassVar[tuple[str, ...]] = (citations.PROJECT,)
    LICENSE: ClassVar[str] = "Apache-2.0"

    @property
    def info(self) -> tfds.core.DatasetInfo:
        """The dataset's description, with the look-up in TFDS's public bucket switched off."""
        if "_offline_info" not in self.__dict__:
            info = self._offline_info = super().info
            info.initialize_from_bucket = lambda: None
            info.as_proto.location.urls[:] = [self.HOMEPAGE]
            info.as_proto.citation = "\n\n".join(self.CITATIONS)
            info.as_proto.redistribution_info.license = self.LICENSE
        return self._offline_info

    def download_and_prepare(
        self, *, download_config: tfds.download.DownloadConfig | None = None, **kwargs: Any
    ) -> None:
        """Generates the data, unless the data folder already holds it."""
        if self.version != self.canonical_version and not self.is_prepared():
            raise ValueError(
                f"{self.data_dir_root} does not hold {self.info.full_name}, and only version "
                f"{self.canonical_version} can be generated. Name the data folder that holds it, "
                "or use the new version."
            )
        config = download_config or tfds.download.DownloadConfig()
        super().download_and_prepare(
            download_config=dataclasses.replace(config, try_download_gcs=False), **kwargs
        )

    def _write_shards(
        self,
        split: str,
        records: Iterator[bytes],
        count: int,
        size: int,
        download_config: tfds.download.DownloadConfig,
    ) -> tfds.core.SplitInfo:
        """Stores `count` serialised examples, of about `size` bytes in all, in their order.

        TFDS's own writer checks and encodes each value anew, and takes several times as long.
        """
        shards = download_config.get_shard_config().get_number_shards(size, count)
        lengths = [(count + shard) // shards for shard in reversed(range(shards))]
        template, sizes = self._get_filename_template(split_name=split), array.array("q")

        def keyed(length: int) -> Iterator[tuple[int, bytes]]:
            for record in itertools.islice(records, length):
                sizes.append(len(record))
                yield len(sizes), record

        for shard, length in enumerate(lengths):
            path = template.sharded_filepath(shard_index=shard, num_shards=shards)
            self._example_writer().write(path, keyed(length))
        return tfds.core.SplitInfo(split, lengths, sum(sizes), filename_template=template)

    def _leave_out(self, what: str, names: Sequence[object]) -> None:
        """Names in a warning, and in `info.metadata["left_out"]`, what the data will not have."""
        if names:
            texts = list(map(str, names))
            self.info.metadata.setdefault("left_out", {})[what] = texts
            more = f" and {len(texts) - _NAMED:,} more" if texts[_NAMED:] else ""
            message = f"{self.name}: left out {what}: {', '.join(texts[:_NAMED])}{more}."
            warnings.warn(text.printable(message), stacklevel=1)

    def _create_builder_config(self, builder_config: Any, version: Any) -> Any:
        """Takes a config that the subclass derived from its arguments without TFDS's warning."""
        if isinstance(builder_config, tfds.core.BuilderConfig):
            return builder_config
        return super()._create_builder_config(builder_config, version)
