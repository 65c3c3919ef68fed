"""The `gqa_style` dataset."""

from .builder import GqaStyle

__all__ = ["GqaStyle"]
