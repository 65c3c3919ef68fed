import functools
import re

import tensorflow_datasets as tfds

import tf_alignnet as an
from tests.train import processes
from tf_alignnet.keras2 import keras
from tfds_builders import SlotVideos

README = (processes.ROOT / "README.md").read_text()


def test_the_python_example_prints_what_it_says(capsys):
    [code] = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    keras.utils.set_random_seed(0)
    exec(code, {})
    assert f"# {capsys.readouterr().out.splitlines()[-1]}" == code.splitlines()[-1]


def test_the_guide_trains_a_slot_encoder_and_the_aligner_through_the_memory(monkeypatch, tmp_path):
    page = (processes.ROOT / "docs/aligner.md").read_text().partition("## In your own Keras")[2]
    [code] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    quick = functools.partial(an.AlignNet.from_sequences, steps=20)
    monkeypatch.setattr(an.AlignNet, "from_sequences", quick)
    monkeypatch.setattr(SlotVideos.BUILDER_CONFIGS[1], "sizes", (32, 1, 1))
    monkeypatch.setattr(tfds, "load", functools.partial(tfds.load, data_dir=tmp_path))
    *setup, training = code.splitlines()
    names = {}
    exec("\n".join(setup), names)
    weights = [names["encoder"].kernel, names["aligner"].encoder.mixing]
    before = [weight.numpy() for weight in weights]
    first, last = eval(training, names).history["loss"]
    assert last < first
    assert all((weight.numpy() != old).any() for weight, old in zip(weights, before, strict=True))
