"""The base class of the generated datasets. It keeps data of different settings apart."""

import copy
import dataclasses
import hashlib
import numbers
from typing import Any

import tensorflow_datasets as tfds

from tfds_builders.offline import OfflineBuilder

SPLITS = ("train", "validation", "test")
MAX_TRAIN_SIZE = 100_000_000


@dataclasses.dataclass(kw_only=True, eq=False)
class GeneratedConfig(tfds.core.BuilderConfig):
    """The settings of a generator.

    Attributes:
        sizes: The numbers of examples for training, validation and test.
    """

    sizes: tuple[int, int, int]

    def settings(self) -> dict[str, Any]:
        """The fields that decide the examples: all but TFDS's own."""
        own = {field.name for field in dataclasses.fields(tfds.core.BuilderConfig)}
        return {name: value for name, value in vars(self).items() if name not in own}


class GeneratedBuilder(OfflineBuilder, skip_registration=True):  # type: ignore[call-arg]
    """TFDS finds stored data by its config's name alone, so here that name tells the settings.

    Attributes:
        variant: The name of the config as it was given.
    """

    def __init__(
        self,
        *,
        config: str | tfds.core.BuilderConfig | None = None,
        train_size: int | None = None,
        **kwargs: Any,
    ) -> None:
        """Opens the data of these settings, if it is stored.

        Args:
            config: A built-in config's name, or a config. One whose settings are not the built-in
                ones of its name gets their fingerprint in its name: "short_1f0c2a9e".
            train_size: The number of training examples, which joins the name: "spaced_500". The
                other splits keep their proportion. A smaller dataset has the first of a larger's.
            **kwargs: TFDS's arguments, such as `data_dir`.
        """
        asked = config if isinstance(config, GeneratedConfig) else self._built_in(config)
        self.variant = asked.name
        name, sizes = self._stored_name(asked), asked.sizes
        if train_size is not None and train_size != sizes[0]:
            name, sizes = f"{name}_{train_size}", _scaled(sizes, train_size)
        stored = copy.copy(asked)
        stored.name, stored.sizes = name, sizes
        super().__init__(config=stored, **kwargs)
        self._original_state.update(config=config, train_size=train_size)  # What TFDS pickles.

    @property
    def sizes(self) -> dict[str, int]:
        """The number of examples in each split."""
        return dict(zip(SPLITS, self.builder_config.sizes, strict=True))

    def _built_in(self, config: str | tfds.core.BuilderConfig | None) -> GeneratedConfig:
        name = getattr(config, "name", config) or self.BUILDER_CONFIGS[0].name
        if name not in self.builder_configs:
            raise ValueError(f"config={name!r} is not one of {', '.join(self.builder_configs)}.")
        return self.builder_configs[name]

    def _stored_name(self, config: GeneratedConfig) -> str:
        """The name of the data's folder, at the config's own sizes."""
        built_in = self.builder_configs.get(config.name)
        if built_in is not None and built_in.settings() == config.settings():
            return config.name
        digest = hashlib.sha256(repr(sorted(config.settings().items())).encode())
        return f"{config.name}_{digest.hexdigest()[:8]}"


def _scaled(sizes: tuple[int, int, int], train_size: int) -> tuple[int, int, int]:
    is_whole = isinstance(train_size, numbers.Integral) and not isinstance(train_size, bool)
    if not is_whole or not 1 <= train_size <= MAX_TRAIN_SIZE:
        raise ValueError(
            f"train_size={train_size!r} must be a whole number from 1 to {MAX_TRAIN_SIZE:,}."
        )
    train, validation, test = (max(1, size * int(train_size) // sizes[0]) for size in sizes)
    return train, validation, test
