"""From pixels to detections: pretrained towers, the detector on them, and a resumable pipeline."""

import alignnet_io  # noqa: F401  (first: it selects Keras 2)
