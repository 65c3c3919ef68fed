"""The cue of an absence: how likely an object is to come back, against a new one being born."""

import numpy as np

from tf_alignnet.tracking.features.scaling import Measured
from tf_alignnet.tracking.maths.backends import Array, backend

# The longest absence that training shows, in intervals. It is also the longest that keeps an id,
# unless appearance or stillness allows any.
USUAL_MAX_AGE = 300
# The ages at which training measures the bias.
OCTAVES = 2.0 ** np.arange(9, dtype=np.float32)
_LOG_AGES = np.log(np.arange(USUAL_MAX_AGE + 1, dtype=np.float32) + 1)

# A detection that may be clutter is poor proof of a return: its link pays this * (1 - 1 / age).
_DOUBTFUL_RETURN = 8
# The aligner is surer than it is right, as it never meets the hardest cases in training. These
# powers of the odds, of a birth and of a link, were fitted on the benchmark's development half.
_POWERS = (0.5, 0.7)


class LinkPrior(Measured):
    """Training makes births and returns commoner than they are, and this undoes that.

    Attributes:
        bias: [USUAL_MAX_AGE + 1]: the nats that a link gains if its slot has the age 1, 2, ...
            In between, it is linear in the log of the age.
        powers: [2]: the odds of a birth and of a link, to these powers, are those of being right.
    """

    def __init__(self) -> None:
        super().__init__()
        self.bias = self.measured("bias", len(_LOG_AGES))
        self.powers = self.measured("powers", 2)

    def set_bias(self, at_octaves: np.ndarray) -> None:
        """From the bias at each of the `OCTAVES`, which stays constant past the last."""
        self.assign(bias=np.interp(_LOG_AGES, np.log(OCTAVES), at_octaves), powers=_POWERS)

    def gains(self, ages: Array, doubtful: Array, horizon: Array) -> Array:
        """[links]: the nats that links gain, by their slots' `ages`, and for a `doubtful` row."""
        xp = backend(ages)
        ages = xp.minimum(xp.maximum(ages, 1.0), horizon)
        bias = xp.interp(xp.log(ages), _LOG_AGES, self.bias)
        return xp.cond(
            xp.any(doubtful),
            lambda: xp.where(doubtful, bias - _DOUBTFUL_RETURN * (1 - 1 / ages), bias),
            lambda: bias,
        )

    def confidence(self, chances: Array, linked: Array) -> Array:
        """From the aligner's `chances`: of links where `linked`, and elsewhere of births."""
        xp = backend(chances)
        power = xp.where(linked, self.powers[1], self.powers[0])
        right = chances**power
        return right / (right + xp.maximum(1 - chances, 0.0) ** power)
