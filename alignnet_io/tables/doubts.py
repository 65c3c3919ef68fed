# TEMPORARY
from alignnet_io.detections import Detections, Tracks, doubts
from alignnet_io.detections.doubts import DoubtfulTracksWarning  # noqa


def about_recordings(table, columns):
    return doubts.about_recordings(Detections.of(table, columns))


def about_tracks(tracks, columns, max_age):
    return doubts.about_tracks(Tracks.of(tracks, columns), max_age)
