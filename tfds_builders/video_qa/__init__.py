"""Questions about tracks in which look-alikes hide and return."""

from .video_qa_dataset_builder import VideoQa

__all__ = ["VideoQa"]
