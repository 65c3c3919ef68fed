"""How an aligner takes lists and batches of any size, and where it refuses them."""
