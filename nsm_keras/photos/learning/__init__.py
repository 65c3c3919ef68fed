"""Learns to see and to read together, from answers about photos."""
