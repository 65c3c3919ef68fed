"""Whole questions. Each public function draws one from a `Speaker`, with its readout."""
