"""Delimited text: its rows, its header, its numbers, and how it is written."""
