"""The manual's commands and examples, run as they are printed, but with runs cut short."""

import importlib
import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest
from conftest import ROOT, tune, write_piece

import amt
from amt import Result
from amt.cli import COMMANDS, main

PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
SHORT = ["trainer.max_steps=2", "batch.excerpts=2", "trainer.accelerator=cpu"]
SMALL = ["data.clips={train:2,valid:1,test:1}", "data.clip_s=2"]


def install(folder, monkeypatch):
    """What pip would do with the example's entry points."""
    groups = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"]
    (folder / "mine-1.dist-info").mkdir()
    (folder / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    lines = [line for group, names in groups.items() for line in (f"[{group}]", *map(" = ".join, names.items()))]
    (folder / "mine-1.dist-info/entry_points.txt").write_text("\n".join(lines))
    sys.path.insert(0, str(folder))  # which `no_own_code` undoes
    monkeypatch.setattr("amt.runtime.own_code._folders", [])


def run(line):
    line, _, source = line.partition(" < ")
    arguments = shlex.split(line, comments=True)[1:]
    if arguments[0] == "train":
        arguments += SHORT + SMALL * ("data.root" not in line)
    if source:
        with open(source, "rb") as file:
            assert b'"note_on"' in subprocess.check_output([sys.executable, "-m", "amt", *arguments], stdin=file)
    else:
        assert main(arguments) == 0, line


@pytest.mark.parametrize(
    "name", ["transcribing", "notation", "training", "data", "evaluation", "notebook", "deployment", "extending"]
)
def test_a_pages_commands_and_examples_run(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for path in ("song.wav", "takes/one.wav", "labelled/a.wav", "labelled/b.wav", "labelled/c.wav"):
        write_piece(tmp_path / path)
    Result(tune(), tune(), 5).save("scores/a.mid")
    Result(tune()).save("playing.mid")
    for language, title, text in BLOCK.findall((ROOT / f"docs/{name}.md").read_text()):
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(text)
            if title == "pyproject.toml":
                install(tmp_path, monkeypatch)
        elif language == "sh":
            for line in text.splitlines():
                run(line)
        else:
            capsys.readouterr()
            exec(text, {})
            if "import onnxruntime" in text:
                assert capsys.readouterr().out == "0.5 s: MIDI 57\n"
                assert len(text.splitlines()) <= 20 and "amt" not in text


def test_the_public_names_exist():
    rows = re.findall(r"^\| `(amt[\w.]*)` \| (.*) \|$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    names = {module: re.findall(r"`(\w+)`", listed) for module, listed in rows}
    assert sorted(names["amt"]) == sorted(amt.__all__)
    assert all(hasattr(importlib.import_module(module), name) for module, listed in names.items() for name in listed)


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links and [link for page, link in links if not os.path.exists(page.parent / link)] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_is_short_and_has_an_example(name, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    text = capsys.readouterr().out
    assert len(text.splitlines()) < 45 and f"examples:\n  amt {name} " in text
