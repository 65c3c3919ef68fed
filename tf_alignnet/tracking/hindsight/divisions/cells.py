"""The cells of a movie in units of their own, and the events that explain how they change."""

from typing import NamedTuple, Self

import numpy as np

from tf_alignnet.tracking.features.labels import ids_of
from tf_alignnet.tracking.hindsight.rows import Rows
from tf_alignnet.tracking.maths.densities import TINY, StudentT
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame

# So many nearest others tell a cell's step and its spacing, and so many rows may follow it.
NEIGHBOURS = 5
# A movie has too few divisions to learn how more columns than this change in one.
_MOST_MEASUREMENTS = 8


class Events(NamedTuple):
    """What happens to the cells. A row that no event leads to is a birth, and one that starts
    none is a death.

    Attributes:
        moves: int [moves, 2]: a row, and the same cell's next row.
        divisions: int [divisions, 3]: a mother's last row, and the first rows of her daughters.
    """

    moves: np.ndarray
    divisions: np.ndarray

    def births(self, times: np.ndarray) -> np.ndarray:
        """bool [rows]: the rows after the first frame that come from nowhere."""
        born = times > 0
        born[self.moves[:, 1]] = born[self.divisions[:, 1:]] = False
        return born

    def deaths(self, times: np.ndarray) -> np.ndarray:
        """bool [rows]: the rows before the last frame that lead nowhere."""
        died = times < times.max()
        died[self.moves[:, 0]] = died[self.divisions[:, 0]] = False
        return died

    def lineage(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's track, and that track's parent or -1."""
        ids, parents = ids_of(times, self.moves), np.full(len(times), -1)
        parents[ids[self.divisions[:, 1:]]] = ids[self.divisions[:, :1]]
        return ids, parents[ids]


class Cells(NamedTuple):
    """What is known of each row before any event is.

    Attributes:
        times: int [rows].
        places: [rows, axes], in mean steps along each axis.
        measurements: [rows, columns]: sizes and other features, such as area and brightness.
        commonness: [rows]: the log density of those measurements among all rows.
        neighbours: int [rows, k]: the nearest others in the frame, padded with -1.
        nearness: [rows, k]: the inverse of their distances; 0 for padding.
        spacing: [rows]: the log of their mean distance.
    """

    times: np.ndarray
    places: np.ndarray
    measurements: np.ndarray
    commonness: np.ndarray
    neighbours: np.ndarray
    nearness: np.ndarray
    spacing: np.ndarray

    @classmethod
    def of(cls, rows: Rows, moves: np.ndarray) -> Self:
        """`moves` [moves, 2], of which there is at least one, give the units."""
        steps = np.abs(rows.position[moves[:, 1]] - rows.position[moves[:, 0]]).mean(axis=0)
        places = rows.position / np.where(steps > 0, steps, steps.max() or 1.0)
        measurements = _measurements(rows, moves)
        commonness = StudentT.fit(measurements).log_density(measurements)

        found = nearest_in_frame(rows.times, places, rows.times, places, NEIGHBOURS + 1)
        neighbours, distances = (part[:, 1:] for part in found)
        nearest = np.ma.masked_invalid(distances).mean(axis=1)
        usual = np.ma.median(nearest) if nearest.count() else np.ptp(places, axis=0).max()
        spacing = np.log(nearest.filled(usual) + TINY)
        nearness = 1 / (distances + TINY)
        return cls(rows.times, places, measurements, commonness, neighbours, nearness, spacing)


def _measurements(rows: Rows, moves: np.ndarray) -> np.ndarray:
    """The columns that change least in a move, of those that differ between cells.

    One that is positive, such as an area, changes by ratios.
    """
    features = rows.features
    logs, scaled = np.log(np.maximum(features, TINY)), features / (features.std(axis=0) + TINY)
    values = np.hstack([rows.size, np.where((features > 0).all(axis=0), logs, scaled)])
    values = values[:, values.std(axis=0) > TINY]
    change = (values[moves[:, 1]] - values[moves[:, 0]]).std(axis=0) / values.std(axis=0)
    return values[:, np.argsort(change, kind="stable")[:_MOST_MEASUREMENTS]]
