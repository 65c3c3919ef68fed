"""Trains the tracker's prior on simulated scenes, in about seven CPU-minutes.

python -m tf_alignnet.tracking.prior prior.npz
"""

import argparse
import sys

import numpy as np
import tqdm

from alignnet_io.files import outputs
from tf_alignnet.keras2 import keras
from tf_alignnet.tracking.prior.lessons import Practice, forecast_heads
from tf_alignnet.tracking.step import encoder, network
from tf_alignnet.tracking.step.shipped import Prior
from tf_alignnet.tracking.training import aligner

_REGIME = aligner.Regime(rate=0.01, links=3000, decay=1e-4)


def train(scenes: int, steps: int, seed: int) -> Prior:
    """The forecast and the aligner.

    The aligner learns in three rounds, each of which adds what it got wrong after the last.
    """
    keras.utils.set_random_seed(seed)
    model, rng = network.make_aligner(*encoder.WIDTHS), np.random.default_rng(seed)
    model.head.kernel.assign(0 * model.head.kernel)  # At first it adds nothing to the prior logits.
    weights: aligner.Weights = {name: x.numpy() for name, x in model.named_weights().items()}
    prior = _prior(weights, forecast_heads([]))
    numbers = tqdm.trange(seed * scenes, (seed + 1) * scenes, desc="Simulating", mininterval=30)
    practices, examples = [Practice(number, prior) for number in numbers], list[aligner.Example]()
    prior = _prior(weights, heads := forecast_heads(practices))
    few = scenes // 7 + 1
    for run, chosen, share in (
        (Practice.forwards, practices[:few], 0.12),
        (Practice.forwards, practices[few:], 0.3),
        (Practice.backwards, practices, 1),
    ):
        for practice in tqdm.tqdm(chosen, desc="Tracking", mininterval=30):
            examples += run(practice, prior)
        weights, loss = aligner.trained(weights, examples, _REGIME, int(share * steps) + 1, rng)
        print(f"Loss {loss:.3f} on {len(examples):,} frames.", file=sys.stderr)
        prior = _prior(weights, heads)
    return prior


def _prior(weights: aligner.Weights, heads: np.ndarray) -> Prior:
    return Prior({f"aligner/{name}": x for name, x in weights.items()} | {"forecast/heads": heads})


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
