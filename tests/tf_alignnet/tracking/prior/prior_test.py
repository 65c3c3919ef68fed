import numpy as np

from alignnet_io.files.stored import read_arrays
from tf_alignnet.tracking.prior import __main__ as command
from tf_alignnet.tracking.prior.scenes import scene
from tf_alignnet.tracking.step import encoder, network
from tf_alignnet.tracking.step.form import named
from tf_alignnet.tracking.step.shipped import shipped


def test_a_scene_follows_its_seed_and_shows_no_object_twice_in_a_frame():
    for seed in range(12):
        detections, objects = scene(seed)
        real = objects[:, 0] >= 0
        assert len(np.unique(np.c_[detections.frames, objects[:, 0]][real], axis=0)) == real.sum()
        assert np.isfinite(detections.values).all() and (np.diff(detections.frames) >= 0).all()
    np.testing.assert_array_equal(scene(11).detections.values, detections.values)


def test_the_command_trains_every_weight_that_is_shipped(tmp_path):
    command.main([str(tmp_path / "prior.npz"), "--scenes=3", "--steps=10"])
    trained = read_arrays(tmp_path / "prior.npz")
    assert {n: x.shape for n, x in trained.items()} == {
        n: x.shape for n, x in shipped().arrays.items()
    }
    assert all(trained[name].any() for name in ("aligner/head/kernel", "forecast/heads"))


def test_the_network_in_numpy_is_the_alignnet():
    rng, aligner = np.random.default_rng(0), network.make_aligner(*encoder.WIDTHS)
    for name, variable in aligner.named_weights().items():
        variable.assign(named(shipped().arrays, "aligner")[name])
    features = (
        np.float32(rng.normal(size=size)) for size in zip((5, 4, 9), encoder.WIDTHS, strict=True)
    )
    graph = network.Graph(
        *features, np.ones(9, np.float32), *np.int32(rng.integers(4, size=(2, 9)))
    )
    np.testing.assert_allclose(
        shipped().network(graph), network.gains_of(aligner, graph), atol=1e-3
    )
