"""Simulated objects: where they are, and when they exist. The field is the unit square or cube.

Every number here is a range to draw from, and as wide as is plausible. None is used in tracking.
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter


class Dice(np.random.Generator):
    """A random generator with the draws that scenes are made of."""

    def scale(self, low: float, high: float) -> float:
        """A number whose logarithm is uniform."""
        return float(low * (high / low) ** self.random())

    def chance(self, probability: float) -> bool:
        """True with that probability."""
        return bool(self.random() < probability)

    def wander(self, shape: tuple[int, ...], span: float, burstiness: float = 0) -> np.ndarray:
        """Noise of about unit size that persists for `span` steps of the first axis."""
        kept, shocks = np.exp(-1 / span), self.standard_normal(shape)
        if burstiness:
            bursts = self.wander((*shape[:-1], 1), self.scale(1, 20))
            shocks *= np.exp(burstiness * (bursts - burstiness / 2))
        shocks[1:] *= np.sqrt(1 - kept**2)
        return lfilter([1], [1, -kept], shocks, axis=0)


class World(NamedTuple):
    """Paths, of which several may be one object's.

    Attributes:
        places: [frames, paths, axes].
        alive: bool [frames, paths].
        objects: int [frames or 1, paths]: whose path it is.
    """

    places: np.ndarray
    alive: np.ndarray
    objects: np.ndarray


def troupe(dice: Dice, frames: int, count: int, axes: int, speed: float) -> World:
    """A closed group that keeps to a stage or an arena, perhaps in formation."""
    steps = _steps(dice, frames + 50, count, axes, speed)
    steps += _steps(dice, frames + 50, 1, axes, speed) * dice.chance(0.5) * dice.uniform(0, 1.2)
    homes = dice.uniform(0.05, 0.95, (count, axes))
    if dice.chance(0.35):
        places = _folded(homes + steps.cumsum(axis=0))
    else:
        pull = min(speed * dice.scale(0.3, 6), 0.3)
        places = 0.5 + (homes - 0.5) * dice.uniform(0.3, 1) + lfilter([1], [1, pull - 1], steps, 0)
    world = World(places[50:], np.ones((frames, count), bool), np.arange(count)[None])
    if dice.chance(0.2):  # Now and then one joins or leaves.
        times = np.arange(frames)[:, None]
        come, go = dice.uniform(-4 * frames, frames, count), dice.uniform(0, 5 * frames, count)
        world = world._replace(alive=(times >= come) & (times <= go))
    return world


def traffic(dice: Dice, frames: int, count: int, axes: int, speed: float) -> World:
    """Objects that cross the field, some in groups, among some that stand."""
    margin = 0.5 / speed
    paths = int(np.clip(count * (frames * speed + 1) * 1.3, 2, 200))
    headings = dice.standard_normal((paths, axes))
    if dice.chance(0.6):
        lane = np.eye(axes)[0] if dice.chance(0.6) else dice.standard_normal(axes)
        ways = np.where(dice.random((paths, 1)) < dice.uniform(0.5, 1.1), 1, -1)
        headings = headings * dice.scale(0.02, 0.5) + ways * lane / np.linalg.norm(lane)
    headings /= np.linalg.norm(headings, axis=1, keepdims=True)
    drifts = speed * headings * np.exp(dice.normal(0, dice.uniform(0.05, 0.5), (paths, 1)))
    is_moving = dice.random((paths, 1)) > dice.chance(0.4) * dice.uniform(0, 0.4) / (
        frames * speed + 1
    )
    when, where = dice.uniform(-margin, frames + margin, paths), dice.random((paths, axes))
    leaders = np.arange(paths) - (dice.random(paths) < dice.chance(0.4) * 0.4)
    beside = dice.normal(0, 0.04, where.shape)
    when, where, drifts = when[leaders], where[leaders] + beside, (drifts * is_moving)[leaders]
    times = (np.arange(frames)[:, None] - when)[..., None]
    swerves = _steps(dice, frames, paths, axes, speed * dice.scale(0.02, 0.8), 3).cumsum(axis=0)
    swerves -= swerves[when.clip(0, frames - 1).astype(int), np.arange(paths)]
    places = where + drifts * times + swerves * (0.1 + 0.9 * is_moving[leaders])
    if dice.chance(0.2):  # Thrown things fall, and a camera on a car drives past everything.
        places[..., -1:] += times**2 * speed**2 * dice.uniform(-2, 2)
    elif dice.chance(0.25):
        places[..., -1:] -= times * speed * dice.uniform(0.5, 2)
    return _with_returns(dice, places, (np.abs(places - 0.5) < 0.55).all(axis=2), 0.15)


def particles(dice: Dice, frames: int, count: int, axes: int, speed: float) -> World:
    """Objects that appear and vanish anywhere, and may divide."""
    life = dice.scale(6, 400)
    paths = int(np.clip(count * (1 + frames / life), 2, 300))
    births = np.where(np.arange(paths) < count, 0, dice.integers(frames, size=paths))
    deaths = births + 2 + dice.gamma(shape := dice.scale(1, 8), life / shape, paths).astype(int)
    steps = _steps(dice, frames, paths, axes, speed)
    steps += dice.chance(0.3) * speed * dice.normal(0, dice.scale(0.3, 3), (paths, axes))
    steps += dice.chance(0.3) * _steps(dice, frames, 1, axes, speed * dice.scale(0.3, 4))
    places = steps.cumsum(axis=0)
    places += dice.random((paths, axes)) - places[births, np.arange(paths)]
    mothers = np.flatnonzero(deaths[: paths // 3] < frames) if dice.chance(0.25) else ()
    for mother, daughters in zip(
        mothers, np.arange(paths)[::-1][: paths // 2 * 2].reshape(-1, 2), strict=False
    ):
        at, apart = deaths[mother], dice.normal(0, speed + 0.1 * count ** (-1 / axes), axes)
        births[daughters], deaths[daughters] = at, at + deaths[daughters] - births[daughters]
        places[:, daughters] += places[at, mother] + [apart, -apart] - places[at, daughters]
    times = np.arange(frames)[:, None]
    alive = (times >= births) & (times < deaths) & (np.abs(places - 0.5) < 0.7).all(axis=2)
    return _with_returns(dice, places, alive, 0.05)


def visitors(dice: Dice, frames: int, count: int, axes: int, speed: float) -> World:
    """Objects that come through a door or two, stay a while, and leave by one."""
    stay = dice.scale(15, 80)
    wait = stay * dice.scale(0.3, 4) / max(count / 3, 1)
    paths = int(np.clip(frames / min(wait, stay), 6, 40))
    arrivals = (wait * dice.gamma(4, 1 / 4, paths)).cumsum()
    times = np.arange(min(int(arrivals[-1] + stay), 2500))[:, None]
    shares = ((times - arrivals) / (stay * dice.uniform(0.7, 1.4, paths)))[..., None]
    doors = dice.random((dice.choice([1, 1, 2, 3]), axes))
    doors[:, 0] = doors[:, 0].round() if dice.chance(0.7) else doors[:, 0]
    entries, exits = doors[dice.integers(len(doors), size=(2, paths))]
    goals = dice.uniform(0.3, 0.7, axes) + dice.normal(0, dice.scale(0.005, 0.3), (paths, axes))
    pace, aside = dice.uniform(2, 5), dice.normal(0, dice.scale(0.005, 0.06), (paths, axes))
    places = goals + aside + (entries - goals) * (1 - pace * shares).clip(0)
    places += (exits - goals) * (1 - pace * (1 - shares)).clip(0)
    places += dice.wander(places.shape, dice.scale(1, 20)) * dice.scale(0.001, 0.02)
    return _with_returns(dice, places, np.abs(shares[..., 0] - 0.5) < 0.5, 0.3)


def glimpses(dice: Dice, frames: int, count: int, axes: int, speed: float) -> World:
    """Objects that keep still or creep, of which a roving view shows a few at a time."""
    places = dice.random((count, axes)) + np.zeros((frames, 1, 1))
    if dice.chance(0.5):
        places = _folded(places + _steps(dice, frames, count, axes, speed / 3, 20).cumsum(axis=0))
    view = 0.5 + 0.3 * dice.wander((frames, 1, axes), dice.scale(2, 40))
    distances = np.linalg.norm(places - view, axis=2)
    alive = distances < np.quantile(distances, dice.uniform(0.2, 0.6))
    return World(places, alive, np.arange(count)[None])


def with_cuts(dice: Dice, world: World) -> World:
    """The same in several shots, in each of which everything is elsewhere, and mostly new."""
    frames, paths, axes = world.places.shape
    shots = (dice.random(frames) < dice.uniform(2, 7) / frames).cumsum()
    places = _folded(world.places + 2 * dice.random((shots[-1] + 1, paths, axes))[shots])
    cast = world.objects + paths * shots[:, None] * dice.chance(0.85)
    present = dice.random((shots[-1] + 1, paths)) > dice.chance(0.5) * 0.3
    return World(places, world.alive & present[shots], cast)


def _steps(
    dice: Dice, frames: int, paths: int, axes: int, speed: float, least_span: float = 0.2
) -> np.ndarray:
    """[frames, paths, axes]: anything from Brownian motion to smooth turns, with heavy tails."""
    span = dice.scale(least_span if dice.chance(0.4) else max(least_span, 3), 60)
    steps = dice.wander((frames, paths, axes), span, dice.uniform(0, 1.3))
    if span > 2 and dice.chance(0.5):
        kept = np.exp(-1 / dice.uniform(1, span / 2 + 1))
        steps = lfilter([1 - kept], [1, -kept], steps, 0, kept * steps[:1])[0]
    return speed * steps * np.exp(dice.normal(0, dice.uniform(0, 0.7), (paths, 1)))


def _folded(places: np.ndarray) -> np.ndarray:
    return np.abs((places + 1) % 2 - 1)


def _with_returns(dice: Dice, places: np.ndarray, alive: np.ndarray, chance: float) -> World:
    """With that `chance`, some paths are those of objects that have left before."""
    objects, share = np.arange(alive.shape[1]), dice.chance(chance) * dice.uniform(0.2, 1)
    firsts, lasts = alive.argmax(axis=0), len(alive) - alive[::-1].argmax(axis=0)
    for path in np.argsort(firsts) if share else ():
        if len(gone := np.flatnonzero(lasts + 3 < firsts[path])) and dice.chance(share):
            earlier = dice.choice(gone)
            objects[path], lasts[earlier] = objects[earlier], len(alive)
    return World(places, alive, objects[None])
