"""Sequences of unordered slots, from a user's array or table."""

from alignnet_io.slots.sources import Source, read_videos
from alignnet_io.slots.videos import Videos

__all__ = ["Source", "Videos", "read_videos"]
