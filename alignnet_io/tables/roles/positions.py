# TEMPORARY
from alignnet_io.detections.columns.positions import TO_CENTRE  # noqa
