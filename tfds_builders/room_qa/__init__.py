"""English questions about a room that is only ever seen a glimpse at a time."""

from tfds_builders.room_qa.builder import RoomQa

__all__ = ["RoomQa"]
