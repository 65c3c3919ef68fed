"""Brings samples of any depth, such as 12 bits, 16 bits or floats, to 8 bits.

A file does not say which value is white: cameras store 12 bits in 16, and floats run to 1, to 255
or to any physical quantity. So the range is read from the samples.
"""

import numpy as np

WHITE_LEVELS = (1, 2**8, 2**10, 2**12, 2**14, 2**16)
SAMPLES_PER_OUTLIER = 1000  # One in so many, at either end, may be a dead or a hot pixel.
LEAST_CONTRAST = 1 / 8  # A picture that spans less of its white level is stretched.


def to_8_bits(samples: np.ndarray) -> np.ndarray:
    """The uint8 picture in [height, width, channels]. The last of 2 or 4 channels is alpha.

    A sample v becomes floor(256 (v - black) / (white - black)), within 0 to 255. NaN is black.
    """
    if samples.dtype == np.uint8:
        return samples
    colors, alpha = np.split(samples, [1 if samples.shape[2] < 3 else 3], axis=2)
    black, white = _black_and_white(colors)
    opaque = _white_level(float(alpha.max(initial=0))) or white
    if samples.dtype == np.uint16:
        opaque = max(opaque, _white_level(white) or white)  # Alpha is as deep as the colours.
    return np.dstack([_scaled(colors, black, white), _scaled(alpha, 0, opaque)])


def _black_and_white(colors: np.ndarray) -> tuple[float, float]:
    """0 and the least white level that holds the picture; or else its own darkest and lightest."""
    values = colors[np.isfinite(colors)]
    if not values.size:
        raise ValueError("no pixel is a finite number")
    outliers = values.size // SAMPLES_PER_OUTLIER
    ranks = [outliers, values.size - 1 - outliers]
    values.partition(ranks)
    darkest, lightest = map(float, values[ranks])
    white = _white_level(lightest)
    if darkest == lightest:
        return 0, white or lightest
    if white and darkest >= 0 and lightest - darkest >= LEAST_CONTRAST * white:
        return 0, white
    return darkest, lightest


def _white_level(lightest: float) -> int | None:
    return next((level for level in WHITE_LEVELS if lightest <= level), None)


def _scaled(samples: np.ndarray, black: float, white: float) -> np.ndarray:
    values = (samples - np.float32(black)) * np.float32(256 / (white - black))
    return np.nan_to_num(values, copy=False).clip(0, 255, out=values).astype(np.uint8)
