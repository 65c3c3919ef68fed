"""Questions about time: on generated tracks, and on videos of people."""
