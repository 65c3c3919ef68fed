import concurrent.futures
import dataclasses
import os

import pytest

from alignnet_vision import pipeline


@dataclasses.dataclass
class Multiply:
    """Each file holds a number. It is interrupted at the id `last`."""

    factor: int = 2
    last: str = ""
    weights: object = None

    def settings(self):
        return self.factor, self.weights

    def read(self, path):
        return int(path.read_text())

    def process(self, identity, content):
        if identity == self.last:
            raise KeyboardInterrupt
        return f"{identity}={content * self.factor}".encode()

    def merge(self, results, output):
        output.write_text(" ".join(path.read_text() for path in results))


@pytest.fixture
def files(tmp_path):
    for number, name in enumerate("abc", 1):
        (tmp_path / name).write_text(str(number))
    return {name: tmp_path / name for name in "abc"}


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def interrupted(files, output):
    with pytest.raises(KeyboardInterrupt):
        pipeline.run(Multiply(last="c"), files, output)
    assert not output.exists()


@pytest.mark.parametrize("beam_options", [None, []])
def test_it_writes_the_results_in_order_and_names_a_bad_file(beam_options, files, output):
    files["b"].unlink()
    with pytest.warns(UserWarning, match=f"Skipped: .*{files['b']}"):
        tally = pipeline.run(Multiply(), files, output, beam_options=beam_options)
    assert (tally, output.read_text()) == ((2, 0, 1), "a=2 c=6")
    assert not list(output.parent.glob(".*"))


def test_it_goes_on_after_a_kill(interrupted, files, output):
    assert pipeline.run(Multiply(last="a"), files, output) == (1, 2, 0)
    assert output.read_text() == "a=2 b=4 c=6"


def test_a_changed_file_is_done_again_though_its_size_and_time_stay(interrupted, files, output):
    before = files["b"].stat()
    files["b"].write_text("7")
    os.utime(files["b"], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert pipeline.run(Multiply(), files, output) == (2, 1, 0)
    assert output.read_text() == "a=2 b=14 c=6"


def test_all_is_done_again_with_other_settings(interrupted, files, output):
    assert pipeline.run(Multiply(factor=3), files, output) == (3, 0, 0)
    assert output.read_text() == "a=3 b=6 c=9"


def test_all_is_done_again_only_if_a_file_of_the_settings_has_changed(files, output, tmp_path):
    weights = tmp_path / "weights"
    for rewritten, tally in (("old", (1, 2, 0)), ("new", (3, 0, 0))):
        weights.write_text("old")
        with pytest.raises(KeyboardInterrupt):
            pipeline.run(Multiply(last="c", weights=weights), files, output, overwrite=True)
        weights.write_text(rewritten)
        assert pipeline.run(Multiply(weights=weights), files, output, overwrite=True) == tally


def test_a_result_is_replaced_only_when_asked_and_never_by_nothing(files, output):
    pipeline.run(Multiply(), files, output)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        pipeline.run(Multiply(last="a"), files, output)
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="No file could be read"):
        pipeline.run(Multiply(), {"d": output.with_name("d")}, output, overwrite=True)
    assert output.read_text() == "a=2 b=4 c=6"
    pipeline.run(Multiply(factor=1), files, output, overwrite=True)
    assert output.read_text() == "a=1 b=2 c=3"


def test_a_second_run_on_the_output_is_refused_while_the_first_goes_on(files, output):
    class Contested(Multiply):
        def read(self, path):
            with concurrent.futures.ThreadPoolExecutor() as other:
                second = other.submit(pipeline.run, Multiply(factor=3), files, output)
            assert "Another process is writing" in str(second.exception())
            return super().read(path)

    pipeline.run(Contested(), files, output)
    assert output.read_text() == "a=2 b=4 c=6"
