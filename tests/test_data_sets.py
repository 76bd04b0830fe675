import json
import shutil

import numpy as np
import pytest
import soundfile
from conftest import as_rows, pieces_of, play, tune, write_piece

from amt import AmtError, Result, read_notes
from amt.cli import main
from amt.formats.note_table import format_tsv


def silence(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.zeros(800), 8000)


def copied(shared, name, tmp_path):
    folder = shutil.copytree(shared / "formats" / name, tmp_path / name, copy_function=shutil.copyfile)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    return folder


@pytest.mark.parametrize("name", ["bach10", "folder"])
def test_bach10_takes_the_mix_and_the_mat_labels(shared, tmp_path, name):
    root = copied(shared, "bach10", tmp_path)
    for stem in ("", "-violin"):
        silence(root / f"01-AchGottundHerr/01-AchGottundHerr{stem}.wav")
    (piece,) = pieces_of(name, root)
    assert piece.notes()[0][:3] == pytest.approx((0.223, 0.823, 67)) and len(set(piece.notes().instrument)) == 4


@pytest.mark.parametrize("name", ["maestro", "folder"])
def test_maestro_reads_its_real_files(shared, name):
    (piece,) = pieces_of(name, shared / "formats/maestro")
    assert piece.split == ("train" if name == "maestro" else None) and len(piece.notes()) == 4197


def test_maestro_follows_its_table(tmp_path):
    rows = [
        f'Bach,"Prelude, no. {n}",{split},2004/{n}.midi,2004/{n}.wav'
        for n, split in enumerate(("train", "validation", "test"))
    ]
    (tmp_path / "maestro-v3.0.0.csv").write_text(
        "\n".join(["canonical_composer,canonical_title,split,midi_filename,audio_filename", *rows])
    )
    for number in range(3):
        silence(tmp_path / f"2004/{number}.flac")
        Result(tune(), tune(), 5).save(tmp_path / f"2004/{number}.midi")
    assert [piece.split for piece in pieces_of("maestro", tmp_path)] == ["train", "valid", "test"]


def test_guitarset_is_split_by_player(tmp_path):
    jams = {
        "annotations": [
            {"namespace": "note_midi", "data": [{"time": 1, "duration": 2, "value": 40.1 + s}]} for s in range(6)
        ]
    }
    (tmp_path / "annotation").mkdir()
    for player in ("00", "04", "05"):
        silence(tmp_path / f"audio_mono-mic/{player}_Rock_solo_mic.wav")
        (tmp_path / f"annotation/{player}_Rock_solo.jams").write_text(json.dumps(jams))
    assert [(piece.split, len(piece.notes())) for piece in pieces_of("guitarset", tmp_path)] == [
        ("train", 6),
        ("valid", 6),
        ("test", 6),
    ]


@pytest.mark.parametrize("name", ["guitarset", "folder"])
def test_guitarsets_pickup_serves_too_and_its_misaligned_takes_are_left_out(tmp_path, name):
    jams = {"annotations": [{"namespace": "note_midi", "data": [{"time": 1, "duration": 2, "value": 40}]}]}
    (tmp_path / "annotation").mkdir()
    for take in ("04_BN3-154-E_comp", "04_BN3-154-E_solo", "04_Jazz1-200-B_comp"):
        silence(tmp_path / f"audio_mono-pickup_mix/{take}_mix.wav")
        (tmp_path / f"annotation/{take}.jams").write_text(json.dumps(jams))
    assert [piece.name for piece in pieces_of(name, tmp_path)] == ["04_BN3-154-E_solo_mix"]


@pytest.mark.parametrize("name", ["urmp", "folder"])
def test_urmp_joins_the_parts(tmp_path, name):
    folder = tmp_path / "01_Jupiter_vn_vc"
    silence(folder / "AuMix_01_Jupiter_vn_vc.wav"), silence(folder / "AuSep_1_vn_01_Jupiter.wav")
    (folder / "Vid_01_Jupiter_vn_vc.mp4").touch()
    (folder / "Notes_1_vn_01_Jupiter.txt").write_text("1.000\t\t440.000\t\t0.500\n")
    (folder / "Notes_2_vc_01_Jupiter.txt").write_text("2.000\t\t110.000\t\t0.250\n")
    (piece,) = pieces_of(name, tmp_path)
    assert as_rows(piece.notes())[:, :3].tolist() == [[1, 1.5, 69], [2, 2.25, 45]]


def test_rwcs_midi_reads(shared):
    assert len(read_notes(shared / "formats/rwc/RM-C024C.MID")) > 100


@pytest.mark.parametrize("name", ["bach10", "maestro", "guitarset", "urmp", "maps", "folder"])
def test_a_wrong_root_is_named(tmp_path, name):
    with pytest.raises(AmtError, match=f"{tmp_path.name}: holds no"):
        pieces_of(name, tmp_path)


def test_inspect_finds_each_fault_and_only_those(tmp_path, capsys):
    faults = {
        "fine": lambda notes: notes,
        "late": lambda notes: notes.excerpt(-0.2, 99),
        "high": lambda notes: notes.replace(pitch=notes.pitch + 2),
        "long": lambda notes: notes.replace(offset_s=notes.offset_s + 5),
    }
    for seed, (name, spoil) in enumerate(faults.items()):
        notes = write_piece(tmp_path / f"train/{name}.wav", tune(12, seed))
        (tmp_path / f"train/{name}.notes.tsv").write_text(format_tsv(spoil(notes)))
    write_piece(tmp_path / "test/renamed.wav", tune(12, 0))
    assert main(["inspect", "data=folder", f"data.root={tmp_path}"]) == 0
    table, found = capsys.readouterr().out.split("\n\n")
    assert table.splitlines()[1].split()[:4] == ["test", "1", "0.002", "24"]
    assert found.splitlines() == [
        "high: its labels are out of step: 2 semitones high",
        "late: its labels are out of step: 0.19 s late",
        "long: its labels run 4.50 s past its audio",
        "renamed (test) and fine (train): are the same music in two splits",
    ]


def test_inspect_finds_labels_that_drift(tmp_path, capsys):
    notes = tune(110)
    soundfile.write(tmp_path / "a.wav", play(notes), 16000)
    (tmp_path / "a.tsv").write_text(format_tsv(notes.excerpt(0, 99, 0.997)))
    assert main(["inspect", "data=folder", f"data.root={tmp_path}"]) == 0
    assert "out of step at its end" in capsys.readouterr().out


def test_render_makes_a_fixed_set_that_scores_well(tmp_path, refused):
    Result(tune(), tune(), 5).save(tmp_path / "scores/test/a.mid", instrument=25)
    for out in ("one", "two"):
        assert main(["render", str(tmp_path / "scores"), "-o", str(tmp_path / out)]) == 0
    assert (tmp_path / "one/test/a.wav").read_bytes() == (tmp_path / "two/test/a.wav").read_bytes()
    assert "--force" in refused("render", tmp_path / "scores", "-o", tmp_path / "one")
    assert (
        main(
            [
                "evaluate",
                "checkpoint=fast",
                "data=folder",
                f"data.root={tmp_path / 'one'}",
                "report=false",
                f"run_dir={tmp_path / 'ev'}",
            ]
        )
        == 0
    )
    assert json.loads((tmp_path / "ev/metrics.json").read_text())["test"]["note_f1"] > 0.9
