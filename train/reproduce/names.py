"""The experiments' names, apart from their definitions so that listing them needs no TensorFlow."""

NAMES = (
    *("table1", "table2", "crowded", "table3", "table4"),
    *("fig4", "fig6", "fig7", "fig8", "fig9", "fig10", "noise_on_one"),
    *("fig11", "fig12", "fig13", "fig14", "fig15", "episodic_qa"),
    *("sizes", "rotated", "uneven"),
)
