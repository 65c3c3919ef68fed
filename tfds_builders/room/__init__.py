"""The symbolic room of AlignNet's §4."""

from .room_dataset_builder import Room, RoomConfig

__all__ = ["Room", "RoomConfig"]
