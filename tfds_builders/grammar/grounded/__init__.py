"""Asks the grammar's questions about a given scene, and finds their answers."""
