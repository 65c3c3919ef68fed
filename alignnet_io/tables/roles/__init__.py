# TEMPORARY
from alignnet_io.detections.columns import categories  # noqa
