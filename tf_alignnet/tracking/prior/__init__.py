"""Trains the prior that ships with the tracker, on simulated scenes and nothing else."""
