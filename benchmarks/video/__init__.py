"""Benchmarks of tracking from pixels."""
