"""Generates a split of `standard`, `content` or `structure`: draws scenes, and asks about each."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator

from alignnet_io.scenes import Program, Question, Scene
from tfds_builders.grammar.grounded.interviewer import Interviewer
from tfds_builders.grammar.grounded.world import World

from . import scenes
from .kinds import KINDS

_QUESTIONS_A_SCENE = 10
_TEST_WORDINGS = 0.25  # Their share, where they are not held out.
_MAX_BARREN_SCENES = 200


def generate(world: World, config: str, split: str, size: int) -> Iterator[tuple[Scene, Question]]:
    """Yields `size` questions, always the same ones. A smaller size yields the first of them.

    Args:
      world: The vocabulary.
      config: Only the split "test" gets what it holds out.
      split: Seeds the scenes and starts their ids, so that no two splits share a scene.
      size: The number of questions.
    """
    return itertools.islice(_endless(world, config, split), size)


def _endless(world: World, config: str, split: str) -> Iterator[tuple[Scene, Question]]:
    interviewer, last_fruitful = _interviewer(world, config, split == "test"), 0
    for index in itertools.count():
        scene_id = f"{split}_{index:06d}"
        rng = random.Random(scene_id)
        scene = scenes.draw_scene(world, scene_id, rng)
        for question in interviewer.ask(scene, rng, _QUESTIONS_A_SCENE):
            last_fruitful = index
            yield scene, question
        if index - last_fruitful > _MAX_BARREN_SCENES:
            raise ValueError(
                f"The ontology gives no {split} questions for config {config}. "
                'It needs more words; "content" needs foods or animals, and other things.'
            )


def _interviewer(world: World, config: str, is_test: bool) -> Interviewer:
    if config == "structure":
        return Interviewer(world, KINDS, test_wordings=float(is_test))
    if config == "standard":
        return Interviewer(world, KINDS, test_wordings=_TEST_WORDINGS)
    held_out = {name.word for name in world.names if name.category in world.held_out}

    def accepts(program: Program) -> bool:
        words = (word for step in program for word in step.argument.split("|"))
        return held_out.isdisjoint(words) != is_test

    return Interviewer(
        world, KINDS, test_wordings=_TEST_WORDINGS, unspoken=world.held_out, accepts=accepts
    )
