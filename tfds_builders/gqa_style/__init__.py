"""The `gqa_style` dataset."""

from .gqa_style_dataset_builder import GqaStyle

__all__ = ["GqaStyle"]
