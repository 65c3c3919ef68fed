"""From pixels to detections."""

import alignnet_io  # noqa: F401  (first: it selects Keras 2)
