"""Mathematics that knows nothing of tables: array backends, densities, boxes and matching."""
