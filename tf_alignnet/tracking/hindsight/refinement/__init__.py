"""Cuts the online tracks at doubtful links, and joins the tracklets again from both ends."""
