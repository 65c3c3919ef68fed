"""Scenes of coloured shapes, the order in which they are glimpsed, and their questions (App. H)."""

import itertools

import numpy as np

COLOURS = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "yellow": (1, 1, 0),
    "magenta": (1, 0, 1),
    "cyan": (0, 1, 1),
}
SHAPES = ("triangle", "square")
KINDS = ("farthest", "nearest", "count")
ANSWERS = (*COLOURS, *(str(count + 1) for count in range(len(COLOURS))))

# A scene has one object of each colour. An object is these numbers, then its scene as a one-hot.
OBJECTS = len(COLOURS)
FEATURES = ("red", "green", "blue", "shape", "x", "y")

_SHAPE, _PLACE = 3, slice(4, 6)
_TIE = 1e-6


def sample_scenes(rng: np.random.Generator, scenes: int) -> np.ndarray:
    """float32 [scenes * OBJECTS, features], scene by scene, each in the order of `COLOURS`."""
    return np.vstack([_scene(rng, label) for label in np.eye(scenes)])


def _scene(rng: np.random.Generator, label: np.ndarray) -> np.ndarray:
    while True:
        parts = [
            np.array(list(COLOURS.values())),
            rng.integers(len(SHAPES), size=(OBJECTS, 1)),
            rng.random((OBJECTS, 2)),
            np.tile(label, (OBJECTS, 1)),
        ]
        scene = np.hstack(parts).astype(np.float32)
        if np.diff(np.sort(_distances(scene))).min() > _TIE:
            return scene


def sample_glimpses(
    rng: np.random.Generator, scenes: int, observations: int, visible: int
) -> np.ndarray:
    """int32 [scenes * observations, visible]: the objects in view, as rows of `sample_scenes`.

    An observation shows one scene, the scenes interleave, and every object is seen at least once.
    """
    if not (0 < visible <= OBJECTS <= observations * visible):
        raise ValueError(
            f"{observations} observations of {visible} objects cannot show a scene of {OBJECTS}."
        )
    glimpses: list[np.ndarray] = []
    while len(glimpses) < scenes:
        shown = rng.random((observations, OBJECTS)).argsort(axis=1)[:, :visible]
        if len(np.unique(shown)) == OBJECTS:
            glimpses.append(shown + OBJECTS * len(glimpses))
    return rng.permutation(np.vstack(glimpses)).astype(np.int32)


def all_questions(objects: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every kind of question about every object of `sample_scenes`.

    Returns:
        The questions, float32 [objects * kinds, width]: one-hots of the object's colour, the
        kind, the object's shape and its scene. Their kinds, as indices of `KINDS`. Their answers,
        as indices of `ANSWERS`; a count includes the object itself.
    """
    scenes = objects.reshape(-1, OBJECTS, objects.shape[-1])
    questions, kinds, answers = [], [], []
    for scene in scenes:
        shapes, order = scene[:, _SHAPE].astype(int), _distances(scene).argsort(axis=1)
        counts = np.bincount(shapes)[shapes]
        truth = np.column_stack([order[:, -1], order[:, 1], OBJECTS + counts - 1])
        for colour, kind in itertools.product(range(OBJECTS), range(len(KINDS))):
            question = np.zeros(OBJECTS + len(KINDS) + len(SHAPES) + len(scenes), np.float32)
            question[[colour, OBJECTS + kind, OBJECTS + len(KINDS) + shapes[colour]]] = 1
            question[-len(scenes) :] = scene[colour, len(FEATURES) :]
            questions.append(question)
            kinds.append(kind)
            answers.append(truth[colour, kind])
    return np.array(questions), np.array(kinds), np.array(answers)


def _distances(scene: np.ndarray) -> np.ndarray:
    return np.linalg.norm(scene[:, None, _PLACE] - scene[None, :, _PLACE], axis=2)
