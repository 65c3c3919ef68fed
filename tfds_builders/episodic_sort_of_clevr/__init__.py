"""The episodic question answering dataset of AlignNet's §4.5."""

from tfds_builders.episodic_sort_of_clevr.builder import EpisodicSortOfClevr

__all__ = ["EpisodicSortOfClevr"]
