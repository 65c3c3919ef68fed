"""Turns what the two models saw into probabilities, in TensorFlow ops alone."""
