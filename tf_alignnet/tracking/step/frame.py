"""What the stages of the step hand to one another within a frame."""

from typing import NamedTuple

from tf_alignnet.tracking.cues import clutter
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.maths.backends import Array


class Frame(NamedTuple):
    """A frame's detections, none of them masked, and what is known of them before any matching.

    Attributes:
        sides: [seen, 2 * axes], if they are boxes.
        elapsed: [1, 1]: the intervals since the previous frame.
        drift: [1, features]: the common motion over that time, if its velocity has held.
    """

    seen: Seen
    sides: Array | None
    overlaps: clutter.Overlaps
    verdict: clutter.Verdict
    elapsed: Array
    drift: Array


class Matches(NamedTuple):
    """What a frame's detections continue.

    Attributes:
        slots: int32 [seen]: the slot that takes each, or a negative number.
        confidence: [seen]: the probability of that link, or of there being none.
        shift: [1, features]: the camera's unforeseen motion.
        cut: Whether everything has changed at once.
    """

    slots: Array
    confidence: Array
    shift: Array
    cut: Array
