"""Generated questions with their scenes, drawn once for all tests."""

import functools
import random

import numpy as np

from tfds_builders.gqa_style import everyday, generator
from tfds_builders.room_qa import questions, rooms

WORLD = everyday.everyday_world()


@functools.cache
def gqa_style(config="standard", split="train", size=3000):
    return list(generator.generate(WORLD, config, split, size))


@functools.cache
def room(seed):
    return rooms.sample(np.random.default_rng(seed), str(seed))


@functools.cache
def room_qa():
    seeds = range(60)
    return [(room(i), q) for i in seeds for q in questions.ask(random.Random(i), room(i), 12)]
