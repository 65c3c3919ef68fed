"""Lineages without labels: which tracks divide, and into which."""
