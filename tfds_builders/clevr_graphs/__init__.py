"""The `clevr_graphs` dataset."""

from .builder import ClevrGraphs

__all__ = ["ClevrGraphs"]
