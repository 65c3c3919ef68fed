"""The episodic question answering dataset of AlignNet's §4.5."""

from .builder import EpisodeConfig
from .episodic_sort_of_clevr_dataset_builder import EpisodicSortOfClevr

__all__ = ["EpisodeConfig", "EpisodicSortOfClevr"]
