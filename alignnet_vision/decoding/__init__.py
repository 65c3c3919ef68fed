"""Decodes a photo's file in TensorFlow's ops alone, for a SavedModel to hold."""
