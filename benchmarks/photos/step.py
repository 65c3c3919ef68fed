"""The CPU time of the published machine's training step on a detector's graphs.

python -m benchmarks.photos.step GRAPHS QUESTIONS

GRAPHS is what `alignnet detect` wrote. Only a file's first questions that have a graph are used.
"""

import argparse
import itertools
import time

import nsm_keras as nsm
from alignnet_io.scenes import Pairs, read_questions, read_scenes

_QUESTIONS, _STEPS = 3000, 30


def seconds_a_step(model: nsm.StateMachine, examples: list[nsm.Example]) -> float:
    """At the default batch, with the making of the batches, and once the step is traced."""
    batches = nsm.Trainer(model, examples, steps=_STEPS).batches(start=_STEPS)
    model.fit(batches, steps_per_epoch=2, verbose=0)
    start = time.process_time()
    model.fit(batches, steps_per_epoch=_STEPS, verbose=0)
    return (time.process_time() - start) / _STEPS


def main() -> None:
    """Times a new model, and the shipped one."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs")
    parser.add_argument("questions")
    flags = parser.parse_args()
    pairs = Pairs(read_scenes(flags.graphs), read_questions(flags.questions))
    examples = nsm.Example.from_pairs(itertools.islice(pairs, _QUESTIONS))
    models = {
        "from scratch": nsm.NeuralStateMachine(vocabulary=nsm.Vocabulary.from_examples(examples)),
        "from the shipped weights": nsm.pretrained("published").adapted(examples),
    }
    for name, model in models.items():
        print(f"{name}: {seconds_a_step(model, examples):.3f} CPU-seconds a step")


if __name__ == "__main__":
    main()
