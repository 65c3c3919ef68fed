"""Makes a scene with time of tracks, and of their video."""
