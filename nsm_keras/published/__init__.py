"""The shipped weights of the published machine, and the recipe that makes them."""
