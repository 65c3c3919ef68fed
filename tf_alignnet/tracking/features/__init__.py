"""From a table's numbers to the features, recordings and links that every other part reads."""
