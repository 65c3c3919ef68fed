"""Label masks, 2-D or 3-D: a table of their regions, and the Cell Tracking Challenge's files."""

import dataclasses
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from alignnet_io.detections import Tracks, lineage_table
from alignnet_io.detections.columns import declared
from alignnet_io.detections.lineages import lineage_labels
from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike, local
from alignnet_io.media import stacks

LABEL = "mask_label"

_SAMPLES = 5
_LEAST_SIDE = 8
_FLAT = 0.25  # In a mask, this share or more of labelled pixels equal those below and beside them.
_RESULT_FILE = re.compile(r"mask\d+\.tif|res_track\.txt")


class Masks:
    """A frame of whole numbers for each time, [y, x] or [z, y, x], in which 0 is the background.

    Each other number is one region, and need not last from frame to frame. If all regions have the
    same number, each connected piece is one.

    Args:
        path: A TIFF stack or an .npy file, whose first axis is time, or a folder of numbered files.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = local(path)
        self._stack = stacks.Stack(self.path)
        numbers = np.unique(np.linspace(0, len(self._stack) - 1, _SAMPLES).astype(int)).tolist()
        labels, same, count, self._are_pictures = set(), 0, 0, False
        for _, frame in self._stack.read(numbers):
            if frame.ndim not in (2, 3) or min(frame.shape[-2:]) < _LEAST_SIDE:
                self._are_pictures = True
                break
            inner = frame[..., 1:, 1:]
            is_flat = (inner == frame[..., :-1, 1:]) & (inner == frame[..., 1:, :-1])
            same += int(np.count_nonzero(is_flat & (inner != 0)))
            count += int(np.count_nonzero(frame))
            labels.update(pd.unique(frame[frame != 0])[:2].tolist())
            self._are_pictures |= not _has_labels(frame) or bool(frame.all())
        self._are_pictures |= same < _FLAT * count or not count
        self._is_binary = len(labels) == 1

    @property
    def are_masks(self) -> bool:
        """Whether some frames look like flat regions on zeros, and not like a camera's pictures."""
        return not self._are_pictures

    def __len__(self) -> int:
        return len(self._stack)

    def __iter__(self) -> Iterator[np.ndarray]:
        """Each frame's labels."""
        shape = None
        for number, frame in self._stack.read(range(len(self))):
            if frame.shape != (shape := shape or frame.shape) or not _has_labels(frame):
                raise ValueError(
                    f"Frame {number} of {self.path} must hold whole numbers from 0 up, in the "
                    f"shape {shape} of the first; it has {frame.dtype} of shape {frame.shape}."
                )
            yield ndimage.label(frame)[0] if self._is_binary else frame

    def table(self) -> pd.DataFrame:
        """A row for each region: `frame`, from 0; `LABEL`; its centroid; its `area` or `volume`."""
        parts = []
        for number, frame in enumerate(self):
            places = np.nonzero(frame)
            labels, which, sizes = np.unique(frame[places], return_inverse=True, return_counts=True)
            sums = (np.bincount(which, axis, len(labels)) for axis in reversed(places))
            centroid = {name: (s / sizes).round(3) for name, s in zip("xyz", sums, strict=False)}
            size = "area" if frame.ndim == 2 else "volume"
            region = {LABEL: labels.astype(np.int64), **centroid, size: sizes}
            parts.append(pd.DataFrame({"frame": number, **region}))
        table = pd.concat(parts, ignore_index=True)
        roles = {"frame": "frame", "position": list(centroid), "ignore": [LABEL]}
        return declared.declare(table, first_frame=0, y_down=True, **roles)

    def write_ctc(self, tracks: Tracks, folder: PathLike, *, overwrite: bool = False) -> None:
        """Writes mask000.tif and so on, labelled by track, and res_track.txt: see `lineage_table`.

        `tracks` are those of `table`. A region without an id is erased.
        """
        import tifffile  # Only TIFFs need it.

        if tracks.parents is None:
            tracks = dataclasses.replace(tracks, parents=np.full(len(tracks), -1))
        labels, rows = lineage_labels(tracks), tracks.detections.table
        if labels.max() > np.iinfo(np.uint16).max:
            raise ValueError("The challenge's masks hold at most 65,535 tracks. Choose a .csv.")
        if erased := np.count_nonzero(labels == 0):
            warnings.warn(f"{erased:,} regions have no id, and are erased.", stacklevel=1)
        by_frame, old = rows.groupby("frame").indices, rows[LABEL].to_numpy()
        digits = max(3, len(str(len(self) - 1)))
        with outputs.folder(folder, overwrite=overwrite, **CTC_FOLDER) as new:
            for number, frame in enumerate(self):
                own, relabelled = by_frame.get(number, []), np.zeros(frame.shape, np.uint16)
                regions = pd.Index(old[own]).get_indexer(frame[frame != 0].astype(np.int64))
                relabelled[frame != 0] = labels[own][regions]
                name = new / f"mask{number:0{digits}}.tif"
                tifffile.imwrite(name, relabelled, photometric="minisblack", compression="zlib")
            lineage_table(tracks).to_csv(new / "res_track.txt", sep=" ", header=False, index=False)


def _has_labels(frame: np.ndarray) -> bool:
    kind = frame.dtype.kind
    return kind in "bu" or (kind in "if" and frame.min() >= 0 and not (frame % 1).any())


def _is_result(folder: Path) -> bool:
    return all(_RESULT_FILE.fullmatch(file.name) for file in folder.iterdir())


# The arguments of `outputs.reserve_folder` for the challenge's folder.
CTC_FOLDER: dict = {"kind": "tracking result", "is_ours": _is_result}
