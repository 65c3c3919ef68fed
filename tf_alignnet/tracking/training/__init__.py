"""Fits a model to the table that is to be tracked: calibration, then self-supervised training."""
