"""The slides' content and structure splits: with concepts, without them, and the question alone.

    python -m benchmarks.english.generalisation [--steps=N] [--seeds=N] [--train_size=N]

Validation questions are like the training ones, so their accuracy shows how far a run converged.
"""

import argparse
from typing import Any

import numpy as np

import nsm_keras as nsm
from nsm_keras.keras2 import keras
from tfds_builders.gqa_style import built_in, generator
from tfds_builders.scene_qa.splits import Split

_VARIANTS: dict[str, dict[str, Any]] = {
    "published": {},
    "without concepts": {"tagger": False},
    "question only": {"machine": "question_only"},
}
_SCORED = {"validation": 1000, "test": 2000}


def trained(pairs: Split, arguments: dict[str, Any], steps: int, seed: int) -> nsm.StateMachine:
    """A new model, trained as by `alignnet train nsm`."""
    examples = nsm.Example.from_pairs(pairs)
    types = nsm.Ontology.from_scenes({scene.id: scene for scene, _ in pairs}.values())
    vocabulary = nsm.Vocabulary.from_examples(examples, nsm.Ontology.built_in() | types)
    keras.utils.set_random_seed(seed)
    model = nsm.NeuralStateMachine(vocabulary=vocabulary, **arguments)
    nsm.Trainer(model, examples, steps=steps, seed=seed).fit(verbose=0)
    return model


def main() -> None:
    """Prints a row for each split and model: the mean over the seeds, and the range."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("steps", 1500), ("seeds", 3), ("train_size", 30_000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    flags = parser.parse_args()
    print(f"| split | model | {' | '.join(_SCORED)} |\n|---|---|--:|--:|")
    for config in ("content", "structure"):
        train, *scored = (
            list(generator.generate(built_in.world(), config, split, size))
            for split, size in ({"train": flags.train_size} | _SCORED).items()
        )
        for name, arguments in _VARIANTS.items():
            models = (trained(train, arguments, flags.steps, seed) for seed in range(flags.seeds))
            rows = [[nsm.evaluate(model, x)["accuracy"] for x in scored] for model in models]
            columns = 100 * np.transpose(rows)
            cells = (f"{x.mean():.1f} ({x.min():.1f} to {x.max():.1f})" for x in columns)
            print(f"| {config} | {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
