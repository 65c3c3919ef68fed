"""TFDS builders. Importing this package registers them, so that `tfds.load` finds them by name."""

import alignnet_io  # noqa: F401  (first: it selects Keras 2)
from tfds_builders.clevr_graphs import ClevrGraphs  # noqa: F401
from tfds_builders.episodic_sort_of_clevr import EpisodicSortOfClevr  # noqa: F401
from tfds_builders.gqa import Gqa  # noqa: F401
from tfds_builders.gqa_style import GqaStyle  # noqa: F401
from tfds_builders.room import Room  # noqa: F401
from tfds_builders.room_qa import RoomQa  # noqa: F401
from tfds_builders.slot_videos import SlotVideos  # noqa: F401
from tfds_builders.video_qa import VideoQa  # noqa: F401
from tfds_builders.vqa import Vqa  # noqa: F401
