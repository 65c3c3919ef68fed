"""From a photo to a probabilistic scene graph."""
