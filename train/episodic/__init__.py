"""Training and testing AlignNet-RN on episodic sort-of-CLEVR."""
