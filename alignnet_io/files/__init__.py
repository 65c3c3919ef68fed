"""Text, safe outputs, and the store of models with its migrations."""
