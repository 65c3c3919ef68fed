"""Programs that measure the project beside its yardsticks."""
