"""What a user rules out: checked, and then put into a fitted step."""

import datetime
from typing import NamedTuple, Self

import numpy as np

from alignnet_io.detections import Columns
from alignnet_io.detections.columns import times
from tf_alignnet.slots import require_count
from tf_alignnet.tracking.training.fitting import Fitted

# A number of frames, or a duration.
Age = int | str | datetime.timedelta


class Limits(NamedTuple):
    """The arguments of `Tracker` of the same names. None is no limit."""

    max_age: int | str | None
    max_objects: int | None
    max_distance: float | None
    min_length: int | None

    @classmethod
    def checked(
        cls,
        max_age: Age | None,
        max_objects: int | None,
        max_distance: float | None,
        min_length: int | None,
    ) -> Self:
        """From a user's values, or an error that names the bad one."""
        for name, count in (("max_objects", max_objects), ("min_length", min_length)):
            if count is not None:
                require_count(name, count, 1)
        if max_distance is not None and not 0 < max_distance < np.inf:
            raise ValueError(f"max_distance must be a finite number above 0; got {max_distance}.")
        return cls(
            times.checked_age(max_age),
            None if max_objects is None else int(max_objects),
            None if max_distance is None else float(max_distance),
            None if min_length is None else int(min_length),
        )

    def require_suited_to(self, columns: Columns) -> None:
        """Raises an error if a table with these roles cannot keep to them."""
        if self.max_distance is not None and not columns.position:
            raise ValueError("max_distance needs columns of coordinates. Name them with position.")

    def longest_absence(self, fitted: Fitted) -> int | None:
        """`max_age` in frames, or else what suits the fitted table."""
        if self.max_age is None and self.max_objects is None:
            return fitted.findings.max_age
        return fitted.columns.in_frames(self.max_age, float(fitted.step.scaling.tick))

    def applied(self, fitted: Fitted) -> Fitted:
        """The same fit, with a step that keeps to these limits."""
        self.require_suited_to(fitted.columns)
        limits = self._replace(max_age=self.longest_absence(fitted))._asdict()
        return fitted._replace(step=fitted.step.limited(**limits))
