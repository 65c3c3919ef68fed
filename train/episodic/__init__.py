"""Training and testing AlignNet-RN on episodic sort-of-CLEVR."""

DATASETS = ("episodic_sort_of_clevr/clean", "episodic_sort_of_clevr/noisy")
