"""The `gqa` dataset."""

from .gqa_dataset_builder import Gqa

__all__ = ["Gqa"]
