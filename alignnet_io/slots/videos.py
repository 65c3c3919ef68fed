"""A user's sequences of slots, checked, and cut into a part to learn from and a part held out."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

MAX_SLOTS, MAX_FEATURES, MAX_NUMBERS = 256, 4096, 250_000_000

# The most that learning looks at. More would cost time and memory, and teach little.
_SAMPLE_SLOTS, _SAMPLE_NUMBERS = 150_000, 25_000_000
# With fewer videos than this, the end of each is held out in the place of whole videos.
_VIDEOS_TO_SPARE = 5
_HELD_OUT_SHARE = 0.2

_PAD = "Pad them to one shape with NaN in the empty slots, as float32."


@dataclasses.dataclass(frozen=True)
class Videos:
    """Sequences of unordered slots.

    Attributes:
        slots: float32 [videos, time, slots, features], with zeros where there is no number.
        mask: bool [videos, time, slots]: false for an empty slot.
        complete: bool [features]: the features that every sighting has. No other is used.
        names: The table's column behind each feature; none for an array.
        table_rows: int [videos, time, slots]: each slot's row of the table, counted from zero, or
            -1; None for an array.
        notes: A sentence for each part of the source that is left out.
    """

    slots: np.ndarray
    mask: np.ndarray
    complete: np.ndarray
    names: tuple[str, ...] = ()
    table_rows: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, slots: ArrayLike, mask: ArrayLike | None = None) -> Self:
        """From [videos, time, slots, features] or [time, slots, features], or an error.

        A slot is empty if it is all NaN, or if `mask`, which lacks the last axis, is false. Where
        neither marks any slot, those that are all zeros are taken for padding.
        """
        array = _numbers(slots)
        require_size(array.shape)
        if mask is not None and np.shape(mask) != array.shape[:-1]:
            raise ValueError(
                f"mask must have shape {list(array.shape[:-1])}; got {list(np.shape(mask))}."
            )
        with np.errstate(over="ignore"):
            values = np.ma.filled(array.astype(np.float32), np.nan)
        if mask is not None:
            values[~np.asarray(mask, bool)] = np.nan
        if np.isinf(values).any():
            place = np.unravel_index(np.isinf(values).argmax(), values.shape)
            raise ValueError(
                f"The value at {list(map(int, place))} is {array[place]}. Slots must be finite as "
                "float32; mark an empty one with NaN."
            )
        values = values.reshape(-1, *values.shape[-3:])
        gaps = np.isnan(values)
        present = gaps.sum(axis=3) < gaps.shape[3]
        if mask is None and present.all():
            present = np.count_nonzero(values, axis=3) > 0
        if not present.any():
            raise ValueError(
                "Every slot is empty (NaN, zeros or masked), so there is nothing to learn from."
            )
        complete = gaps[present].sum(axis=0) == 0
        if complete.sum() < min(2, len(complete)):
            raise ValueError(
                "Nearly every feature is NaN in some slot that is not empty. Fill those gaps, or "
                "make such slots all NaN. `alignnet track` takes tables with gaps."
            )
        values[gaps] = 0
        return cls(values, present, complete)

    @functools.cached_property
    def sightings(self) -> np.ndarray:
        """[rows, features]: the slots that are not empty, video by video and frame by frame."""
        return self.slots[self.mask]

    @functools.cached_property
    def rows(self) -> np.ndarray:
        """int [videos, time, slots]: each slot's row of `sightings`, or -1."""
        return self.padded(np.arange(self.mask.sum()), -1)

    @functools.cached_property
    def frames(self) -> np.ndarray:
        """int [rows]: each sighting's frame, counted through all the videos."""
        return np.flatnonzero(self.mask) // self.mask.shape[2]

    def padded(self, values: np.ndarray, empty: float) -> np.ndarray:
        """Lays out `values` [rows, ...] as [videos, time, slots, ...]."""
        result = np.full(self.mask.shape + values.shape[1:], empty, values.dtype)
        result[self.mask] = values
        return result

    def part(self, videos: slice, frames: slice = slice(None)) -> Self:
        """Some frames of some videos."""
        return self._rearranged(lambda array: array[videos, frames])

    def clips(self, frames: int) -> Self:
        """The videos cut into equal clips of at most `frames`, less the few frames left over."""
        time = self.mask.shape[1]
        count = -(-time // frames)
        length = time // count
        return self._rearranged(lambda a: a[:, : count * length].reshape(-1, length, *a.shape[2:]))

    def _rearranged(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        rows = None if self.table_rows is None else change(self.table_rows)
        return dataclasses.replace(
            self, slots=change(self.slots), mask=change(self.mask), table_rows=rows
        )

    def first(self, slots: int) -> Self:
        """The first videos, or the start of the first, with at most so many slots in all."""
        _, time, width = self.mask.shape
        frames = max(slots // width, 2)
        return self.part(slice(max(frames // time, 1)), slice(frames))

    def sample(self) -> Self:
        """As much from the start as is worth learning from."""
        return self.first(min(_SAMPLE_SLOTS, _SAMPLE_NUMBERS // self.slots.shape[3]))

    def split(self) -> tuple[Self, Self]:
        """What to learn from, and the last fifth of the videos or of their frames to test on."""
        count, time, _ = self.mask.shape
        if count >= _VIDEOS_TO_SPARE:
            cut = count - round(count * _HELD_OUT_SHARE)
            parts = self.part(slice(cut)), self.part(slice(cut, None))
        else:
            cut = time - max(round(time * _HELD_OUT_SHARE), 1)
            parts = self.part(slice(None), slice(cut)), self.part(slice(None), slice(cut, None))
        return parts[0].sample(), parts[1].sample()


def require_size(shape: tuple[int, ...]) -> None:
    """Raises an error unless `shape` is that of sequences of slots within the limits."""
    if len(shape) not in (3, 4):
        raise ValueError(
            "Sequences must have shape [videos, time, slots, features] or [time, slots, features]; "
            f"got {list(shape)}."
        )
    *_, time, slots, features = shape
    if time < 2:
        raise ValueError(
            f"The sequences have {time} frame{'' if time == 1 else 's'} (their shape is "
            f"{list(shape)}), and learning needs two or more. For single sets, see make_pairs."
        )
    if slots > MAX_SLOTS:
        raise ValueError(
            f"A frame has {slots:,} slots, and the limit is {MAX_SLOTS}. Check the order of the "
            "axes, or use `alignnet track`, which takes crowds."
        )
    if features > MAX_FEATURES:
        raise ValueError(f"A slot has {features:,} features, and the limit is {MAX_FEATURES:,}.")
    if (numbers := np.prod(shape, dtype=object)) > MAX_NUMBERS:
        raise ValueError(
            f"The sequences hold {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}. Pass fewer "
            "videos or frames; a few hundred short videos are enough."
        )
    if not numbers:
        raise ValueError(f"The sequences are empty: their shape is {list(shape)}.")


def _numbers(slots: ArrayLike) -> np.ndarray:
    try:
        array = np.asanyarray(slots)
    except ValueError as error:
        raise ValueError(f"The sequences are not all of one shape. {_PAD}") from error
    if not np.can_cast(array.dtype, np.float32, "same_kind"):
        raise ValueError(f"Sequences must be an array of numbers, not of {array.dtype}. {_PAD}")
    return array
