"""A video: what is found in its frames, how each thing looks, and how the camera moves."""
