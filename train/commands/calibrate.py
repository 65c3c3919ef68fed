"""Remake the shipped weights that turn what is seen in a photo into probabilities.

They are the network of relations, the calibration of names and attributes, what the tree machine
allows for in a detector's graph, and its confidence there. The reader is not changed.
"""

from absl import flags as absl_flags

from alignnet_io.files import outputs, paths

from . import common

_FILES = ("calibration.npz", "leniency.npz")
_RELATIONS = "vrd/train_sceneGraphs.json.gz"


def define(flags: absl_flags.FlagValues) -> None:
    """Adds this command's flags."""
    for name, text in (
        ("gqa", "A folder with testdev_half/, train_photos/ and vrd/."),
        ("output", "The folder for the two files. The package reads nsm_keras/photos/pretrained."),
        ("data_dir", "Where what is detected in the photos is kept. Default: as for `train nsm`."),
    ):
        absl_flags.DEFINE_string(name, None, text, flag_values=flags)
    absl_flags.mark_flags_as_required(["gqa", "output"], flag_values=flags)
    absl_flags.DEFINE_integer("epochs", 5, "Passes over the photos.", 1, flag_values=flags)
    absl_flags.DEFINE_integer("seed", 0, "Of the data's order.", 0, 2**31 - 1, flag_values=flags)
    common.define_overwrite_flag(flags)


def run(flags: absl_flags.FlagValues) -> None:
    """Runs the command."""
    folder, files = paths.local(flags.gqa), [paths.local(flags.output) / name for name in _FILES]
    if not (folder / _RELATIONS).is_file():
        raise FileNotFoundError(f"--gqa={flags.gqa} has no {_RELATIONS}.")
    for file in files:
        outputs.reserve_file(file, overwrite=flags.overwrite, inputs=[], flag="--output")

    import nsm_keras as nsm
    from alignnet_io.keras import coefficients
    from nsm_keras.photos.detector import SceneDetector
    from nsm_keras.photos.learning import recipe, vrd

    from ..nsm import photos

    parts = photos.for_pretraining(folder, SceneDetector.load(), flags.data_dir)
    related = vrd.read(folder / _RELATIONS)
    learned = recipe.pretrain(
        nsm.pretrained(), related, *parts, epochs=flags.epochs, seed=flags.seed
    )
    for values, file in zip(learned, files, strict=True):
        coefficients.write(values, file, overwrite=flags.overwrite)
    print(f"Weights: {flags.output}")
