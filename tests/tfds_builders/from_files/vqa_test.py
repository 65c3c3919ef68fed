import pytest
import tensorflow_datasets as tfds

from tests import vqa_files
from tfds_builders import Vqa


def test_it_joins_photos_questions_and_answers_of_both_benchmarks(tmp_path, recwarn):
    builder = Vqa(source_dir=vqa_files.write(tmp_path / "vqa"), data_dir=tmp_path / "data")
    builder.download_and_prepare()
    [example], [other] = (tfds.as_numpy(builder.as_dataset(s)) for s in ("validation", "cp_test"))
    assert (example["image_id"], example["image"].shape) == (b"9", (36, 48, 3))
    assert example["questions"]["answer"].tolist() == [b"yes", b"40"]
    assert example["questions"]["answers"].to_list()[0] == [b"yes"] * 8 + [b"no"] * 2
    assert other["questions"]["text"].tolist() == [b"How many cats are there?"]
    assert builder.info.metadata["questions_without_photo"] == {"validation": 1, "cp_test": 0}
    warned = " ".join(str(each.message) for each in recwarn)
    assert "left out 1 questions of validation, on photos that are missing: " in warned

    [photo] = (tmp_path / "vqa").glob("*/*.jpg")
    photo.write_bytes(photo.read_bytes() + b"edited")
    with pytest.raises(ValueError, match="The photos have changed"):
        Vqa(source_dir=tmp_path / "vqa", data_dir=tmp_path / "data").download_and_prepare()


def test_a_folder_without_questions_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="no file named like v2_OpenEnded"):
        Vqa(source_dir=vqa_files.write(tmp_path / "vqa") / "val2014", data_dir=tmp_path)
