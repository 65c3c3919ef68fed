"""How often the published machine's last attention is on the object that a question is about.

    python -m benchmarks.english.paths [RUN]

Without RUN it scores the shipped weights. The questions are the test split's of gqa_style/standard
whose program follows at least one relation to one object, and then reads that object.
"""

import argparse

import numpy as np
import tensorflow as tf

import nsm_keras as nsm
from alignnet_io.scenes import Question
from tfds_builders.gqa_style import built_in, generator

_QUESTIONS, _BATCH = 7000, 256


def goal(question: Question) -> str | None:
    """The id of the object at the end of the question's path, if it has one."""
    *steps, last = question.program
    is_walked = any(step.operation in ("sources", "targets") for step in steps)
    if not is_walked or last.operation not in ("query", "verify", "choose"):
        return None
    return min(steps[last.inputs[0]].objects or [""])


def main() -> None:
    """Prints the accuracy on those questions, and the share of right answers with the right end."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?")
    run = parser.parse_args().run
    model = nsm.pretrained("published") if run is None else nsm.load(run)
    respond = tf.function(model.respond, [model.request_spec], autograph=False)
    pairs = generator.generate(built_in.world(), "standard", "test", _QUESTIONS)
    walks = [(scene, question) for scene, question in pairs if goal(question)]
    rows = []
    for start in range(0, len(walks), _BATCH):
        scenes, questions = zip(*walks[start : start + _BATCH], strict=True)
        request = nsm.make_request(scenes, [question.text for question in questions], boxes=True)
        response = respond({name: request[name] for name in model.request_spec})
        ends, guesses = np.argmax(response["attention"][:, -1], axis=1), response["guess"].numpy()
        for scene, question, end, guess in zip(scenes, questions, ends, guesses, strict=True):
            rows.append((guess.decode() == question.answer, scene.ids[end] == goal(question)))
    is_right, is_on_goal = np.transpose(rows)
    print(
        f"Of {len(rows):,} questions, {is_right.mean():.1%} are answered right. For "
        f"{is_on_goal[is_right].mean():.1%} of those, the last attention is on the right object."
    )


if __name__ == "__main__":
    main()
