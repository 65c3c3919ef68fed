import numpy as np

from tests.tf_alignnet.tracking import scenes
from tf_alignnet.tracking.cues import motion
from tf_alignnet.tracking.features.labels import links_of
from tf_alignnet.tracking.step.histories import CommonMotion, ends_of


def test_a_slot_averages_its_velocity_and_keeps_it_while_hidden():
    slots = motion.Slots.of(np.zeros([2, sum(motion.Slots.widths(1))], np.float32), 1)
    for values, known in (([0, 10], [1, 1]), ([2, 12], [1, 1]), ([6, 0], [1, 0])):
        values, known = (np.float32(x)[:, None] for x in (values, known))
        slots = motion.observe(slots._replace(age=slots.age + 1), values, known, known, known)
    np.testing.assert_allclose(slots.last[:, 0], [6, 12])
    np.testing.assert_allclose(slots.velocities[:, :2], [[2 + 0.6 * 2, 3], [2, 2]], rtol=1e-5)
    np.testing.assert_allclose((slots.last + slots.to_mean)[:, 0], [8 / 3, 11], rtol=1e-5)
    np.testing.assert_allclose(slots.age[:, 0], [0, 1])


def test_slots_replayed_along_tracks_are_those_of_the_stream(trained):
    table = scenes.table(scenes.walkers(12, 5), np.random.default_rng(0).random((12, 5)) > 0.1)
    ids = np.hstack([trained.update(rows)["track_id"] for _, rows in table.groupby("frame")])
    times, seen = table["frame"].to_numpy(float), trained._step.read(table[["x", "y"]].to_numpy())
    links, strength = links_of(times, ids), np.ones((len(ids), 1), np.float32)
    ends = ends_of(times, seen, strength, links, CommonMotion.of(times, seen, links))
    streamed = trained._stream.memory.slots.take(ids[ends.rows])
    for name in ("last", "to_mean", "jitter", "count"):
        np.testing.assert_allclose(getattr(ends.slots, name), getattr(streamed, name), atol=1e-3)
