"""How fast the models run, as ratios to a yardstick measured in the same run."""
