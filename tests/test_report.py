import csv
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import write_piece
from scipy import stats

from amt import Notes, Result
from amt.cli import main
from amt.evaluation.comparison import friedman, holm, interval
from amt.evaluation.errors import count_kinds
from amt.evaluation.markup import Spread, Table, write_markup
from amt.evaluation.tables import write_csv
from amt.music.grid import frame_times, piano_roll


@pytest.mark.parametrize("block_frames", [4096, 97, 2])
def test_errors_are_counted_by_kind(block_frames, monkeypatch):
    monkeypatch.setattr("amt.evaluation.errors._BLOCK_FRAMES", block_frames)
    truth = Notes([(1, 2, 60)])
    found = Notes([(0.9, 2, 60), (1, 1.1, 72), (1, 1.2, 79), (1, 1.3, 61), (1, 1.4, 63)])
    kinds = count_kinds(*(piano_roll(notes, frame_times(3) + 0.001) for notes in (found, truth)))
    assert kinds == {
        "timing": 5,
        "octave": 10,
        "fifth": 20,
        "semitone": 30,
        "other": 45,
    }


def test_statistics_equal_their_references():
    table = np.random.default_rng(0).random((4, 30)).round(1) + np.arange(4)[:, None] // 3 * 0.25
    assert friedman(table) == pytest.approx(stats.friedmanchisquare(*table).pvalue)
    expected = stats.bootstrap((table[0],), np.mean, method="percentile", rng=0).confidence_interval
    assert interval(table[0]) == pytest.approx(expected, abs=0.01)
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_the_report_compares_systems_and_keeps_names_as_text(tmp_path):
    for name in ("<b>=1+1", "=2+2", "plain"):
        notes = write_piece(tmp_path / f"set/{name}.wav")
        Result(notes[1:], notes[1:], 3).save(tmp_path / f"$x^$<i>/{name}.notes.txt")
    overrides = [
        "checkpoint=[fast]",
        f"estimates={tmp_path / '$x^$<i>'}",
        "data=folder",
        f"data.root={tmp_path / 'set'}",
    ]
    assert main(["evaluate", *overrides, f"run_dir={tmp_path / 'out'}"]) == 0
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;=1+1" in page and "<b>" not in page and "<i>" not in page and "Friedman p" in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    with open(tmp_path / "out/pieces.csv") as file:
        assert {row["piece"] for row in csv.DictReader(file)} == {"<b>=1+1", "'=2+2", "plain"}
    (pair,) = json.loads((tmp_path / "out/metrics.json").read_text())["comparison"]["note_f1"]["pairs"]
    assert pair["systems"] == ["fast", "$x^$<i>"]
    assert r"| \$x^\$\<i\> |" in (tmp_path / "out/scores.md").read_text()
    assert r"\$x\textasciicircum{}\$\textless{}i\textgreater{} &" in (tmp_path / "out/scores.tex").read_text()


def test_numbers_stay_numbers_in_csv(tmp_path):
    write_csv(tmp_path / "a.csv", [{"a": -1.5, "b": "@SUM(A1)"}])
    assert (tmp_path / "a.csv").read_text() == "a,b\n-1.5,'@SUM(A1)\n"


def test_a_table_is_set_as_markdown_and_latex():
    table = Table(["name", "F1"], [["a|b_c _d", 0.5], ["[50%]\n--", Spread(0.25, 0.1)], ["none", None]])
    assert [" ".join(line.split()) for line in table.markdown().splitlines()[2:]] == [
        r"| a\|b_c \_d | 0.500 |",
        r"| \[50%\] -- | 0.250 ± 0.100 |",
        "| none | - |",
    ]
    assert [" ".join(line.split()) for line in table.latex().splitlines()[4:6]] == [
        r"a\textbar{}b\_c \_d & 0.500 \\",
        r"{[}50\%{]} -{}- & 0.250 $\pm$ 0.100 \\",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_whatever_the_names(tmp_path):
    names = [f"{chr(code)}a{chr(code)}" for code in range(1, 128)] + ["Dvořák", r"\input{x}", "\udcff"]
    write_markup(tmp_path / "table", [Table(["#", "&"], [[name, Spread(1, 0)] for name in names])], names)
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\begin{document}\input{table}\end{document}")
    done = subprocess.run(["pdflatex", "-interaction=batchmode", "-draftmode", "paper"], cwd=tmp_path)
    assert done.returncode == 0, (tmp_path / "paper.log").read_text(errors="replace")
