"""The links between the pages lead somewhere, and the commands that they show are accepted."""

import os
import re
import shlex
from pathlib import Path

from train import cli

ROOT = Path(__file__).parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
}


def anchors(text):
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_link_leads_to_a_page_and_its_heading():
    places = {(page, anchor) for page, text in PAGES.items() for anchor in {"", *anchors(text)}}
    links = {
        (os.path.normpath(Path(page).parent / target) if target else page, anchor)
        for page, text in PAGES.items()
        for target, anchor in re.findall(r"\]\(([\w./]+\.md)?(?:#([\w-]+))?\)", text)
    }
    assert links - places == set()
    assert {page for page, _ in links} >= PAGES.keys() - {"README.md"}


def test_each_command_is_accepted(monkeypatch, capsys):
    def stop():
        raise ValueError("accepted")

    monkeypatch.setattr(cli, "configure_tensorflow", stop)
    text = "\n".join(PAGES.values()).replace("\\\n", "")
    commands = re.findall(r"^alignnet ((?!.*--help).+)", text, re.MULTILINE)
    for command in commands:
        cli.main(shlex.split(command, comments=True))
    assert capsys.readouterr().err.splitlines() == ["alignnet: accepted"] * max(len(commands), 1)
