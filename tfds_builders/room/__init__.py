"""The symbolic room of AlignNet's §4."""

from tfds_builders.room.builder import Room

__all__ = ["Room"]
