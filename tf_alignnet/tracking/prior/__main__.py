"""Trains the tracker's prior on simulated scenes, in about seven CPU-minutes.

python -m tf_alignnet.tracking.prior prior.npz
"""

import argparse
import sys

import numpy as np
import tqdm

from alignnet_io.files import outputs
from tf_alignnet.keras2 import keras
from tf_alignnet.tracking.prior import training
from tf_alignnet.tracking.prior.lessons import Example, Practice
from tf_alignnet.tracking.step import encoder
from tf_alignnet.tracking.step.shipped import Prior


def train(scenes: int, steps: int, seed: int) -> Prior:
    """The forecast and the aligner.

    The aligner learns in three rounds, each of which adds what it got wrong after the last.
    """
    keras.utils.set_random_seed(seed)
    trainer, rng = training.Trainer(encoder.WIDTHS), np.random.default_rng(seed)
    prior = Prior(trainer.weights("aligner") | {"forecast/heads": training.forecast_heads([])})
    numbers = tqdm.trange(seed * scenes, (seed + 1) * scenes, desc="Simulating", mininterval=30)
    practices, examples = [Practice(number, prior) for number in numbers], list[Example]()
    prior = Prior(prior.arrays | {"forecast/heads": training.forecast_heads(practices)})
    few = scenes // 7 + 1
    for run, chosen, share in (
        (Practice.forwards, practices[:few], 0.12),
        (Practice.forwards, practices[few:], 0.3),
        (Practice.backwards, practices, 1),
    ):
        for practice in tqdm.tqdm(chosen, desc="Tracking", mininterval=30):
            examples += run(practice, prior)
        loss = trainer.train(examples, int(share * steps) + 1, rng)
        print(f"Loss {loss:.3f} on {len(examples):,} frames.", file=sys.stderr)
        prior = Prior(prior.arrays | trainer.weights("aligner"))
    return prior


def main(argv: list[str] | None = None) -> None:
    """Runs the command."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("output", help="The .npz file. The package reads step/prior.npz.")
    for flag, default in (("--scenes", 620), ("--steps", 4500), ("--seed", 0)):
        parser.add_argument(flag, type=int, default=default, help=f"Default: {default}.")
    parser.add_argument("--overwrite", action="store_true")
    arguments = parser.parse_args(argv)
    with outputs.file(arguments.output, overwrite=arguments.overwrite) as partial:
        prior = train(arguments.scenes, arguments.steps, arguments.seed)
        with partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **prior.arrays)


if __name__ == "__main__":
    main()
