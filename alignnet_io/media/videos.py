"""Recognises a video, so that a reader of another kind of file can say what it was given."""

import re

SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi"),
    *(".wmv", ".flv", ".mpg", ".mpeg", ".mts", ".m2ts", ".ogv", ".ts", ".mxf"),
)
_CONTAINERS = re.compile(
    rb"....ftyp(?!avi[fs]|hei[cmsx]|mif1|crx )"  # MP4 and QuickTime, but not the photos in them.
    rb"|\x1a\x45\xdf\xa3"  # Matroska and WebM.
    rb"|RIFF....AVI "
    rb"|\x30\x26\xb2\x75"  # Windows Media.
    rb"|FLV\x01"
    rb"|\x00\x00\x01\xba",  # MPEG.
    re.DOTALL,
)


def is_video(head: bytes, name: str) -> bool:
    """Whether a file is a video, by `head`, its first 16 bytes or more, or else by its name."""
    return bool(_CONTAINERS.match(head)) or name.lower().endswith(SUFFIXES)
