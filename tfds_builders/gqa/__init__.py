"""The `gqa` dataset."""

from .builder import Gqa

__all__ = ["Gqa"]
