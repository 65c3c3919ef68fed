"""English questions about a room that is only ever seen a glimpse at a time."""

from .room_qa_dataset_builder import RoomQa

__all__ = ["RoomQa"]
