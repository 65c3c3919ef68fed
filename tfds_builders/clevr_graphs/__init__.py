"""The `clevr_graphs` dataset."""

from .clevr_graphs_dataset_builder import ClevrGraphs

__all__ = ["ClevrGraphs"]
