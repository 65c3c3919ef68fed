import re

from tests.train import processes
from tf_alignnet.keras2 import keras
from train import cli

README = (processes.ROOT / "README.md").read_text()


def test_the_python_example_prints_what_it_says(capsys):
    [code] = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    keras.utils.set_random_seed(0)
    exec(code, {})
    assert f"# {capsys.readouterr().out.splitlines()[-1]}" == code.splitlines()[-1]


def test_every_command_that_it_shows_is_accepted(monkeypatch, capsys):
    def stop():
        raise ValueError("accepted")

    monkeypatch.setattr(cli, "configure_tensorflow", stop)
    commands = re.findall(r"^alignnet ((?!--help)[^#\n]+)", README, re.MULTILINE)
    for command in commands:
        cli.main(command.split())
    assert capsys.readouterr().err.splitlines() == ["alignnet: accepted"] * max(len(commands), 1)
