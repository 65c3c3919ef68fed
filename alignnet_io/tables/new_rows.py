# TEMPORARY
from alignnet_io.detections import filling


def appended(detections, sources, targets, shares, peers):
    whole, kept = filling.with_rows_between(detections, sources, targets, shares)
    return whole.table, kept
