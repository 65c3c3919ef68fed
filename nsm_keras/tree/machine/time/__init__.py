"""The part of the machine that knows of time."""
