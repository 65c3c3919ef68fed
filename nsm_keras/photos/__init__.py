"""Makes a probabilistic scene graph of what `alignnet_vision` detects in a photo."""
