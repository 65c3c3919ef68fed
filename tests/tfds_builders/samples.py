"""Generated questions with their scenes, drawn once for all tests."""

import functools
import random

import numpy as np

from tfds_builders.gqa_style import built_in, generator
from tfds_builders.room_qa import questions, rooms

WORLD = built_in.world()


@functools.cache
def gqa_style(config="standard", split="train", size=3000):
    return list(generator.generate(WORLD, config, split, size))


@functools.cache
def room(seed):
    return rooms.sample(np.random.default_rng(seed), str(seed))


@functools.cache
def room_qa():
    ask = questions.interviewer().ask
    return [(room(i), q) for i in range(60) for q in ask(room(i), random.Random(i), 12)]
