"""Labels that say who plays each note, in each layout that users have them in, and training the parts model on them."""

import json
import shutil

import numpy as np
import pretty_midi
import pytest
import soundfile
from conftest import pieces_of, play, write_piece

from amt.cli import main
from amt.music.notes import Notes

TRIO = [("first", 41, 76), ("second", 41, 69), ("cello", 43, 48)]  # name, program, first pitch


def scale(step):
    """Rows of onset, offset, pitch, program and player."""
    return [
        (0.25 + n / 2, 0.625 + n / 2, pitch + n * step, program, name)
        for n in range(4)
        for name, program, pitch in TRIO
    ]


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def write_midi(path, rows, players):
    midi = pretty_midi.PrettyMIDI()
    for name, program, _ in players:
        midi.instruments.append(pretty_midi.Instrument(program - 1, name=name))
        midi.instruments[-1].notes = [pretty_midi.Note(80, row[2], *row[:2]) for row in rows if row[4] == name]
    midi.write(str(path))


def tracks(folder, rows):
    write_midi(folder / "trio.mid", rows, TRIO)
    return folder / "trio.wav"


def table(folder, rows):
    write_lines(folder / "trio.csv", ["start,end,pitch,instrument,part", *(",".join(map(str, row)) for row in rows)])
    return folder / "trio.wav"


def table_and_players(folder, rows):
    numbers = {name: number for number, (name, _, _) in enumerate(TRIO, 1)}
    write_lines(folder / "trio.notes.tsv", ("{}\t{}\t{}\t0\t{}".format(*row) for row in rows))
    write_lines(folder / "trio.players", (numbers[row[4]] for row in rows))
    return folder / "trio.wav"


def urmp(folder, rows):
    for number, (name, program, _) in enumerate(TRIO, 1):
        own = [f"{row[0]}\t\t{pretty_midi.note_number_to_hz(row[2])}\t\t0.375" for row in rows if row[4] == name]
        write_lines(folder / f"Notes_{number}_{'vn' if program == 41 else 'vc'}_03_Trio.txt", own)
    return folder / "AuMix_03_Trio_vn_vn_vc.wav"


def slakh(folder, rows):
    (folder / "MIDI").mkdir()
    for number, player in enumerate(TRIO):
        write_midi(folder / f"MIDI/S0{number}.mid", rows, [player])
    stems = {f"S0{number}": {"audio_rendered": True, "inst_class": "Strings"} for number in range(3)}
    (folder / "metadata.yaml").write_text(json.dumps({"UUID": "trio", "stems": stems}))
    return folder / "mix.flac"


def write_trio(folder, layout, step=1):
    rows = scale(step)
    folder.mkdir(parents=True)
    soundfile.write(layout(folder, rows), play(Notes([row[:3] for row in rows])), 16000)


@pytest.mark.parametrize(
    ("data", "layout"),
    [*(("folder", layout) for layout in (tracks, table, table_and_players, urmp)), ("urmp", urmp), ("slakh", slakh)],
)
def test_two_violins_and_a_cello_stay_three_players(data, layout, tmp_path):
    write_trio(tmp_path / "trio", layout)
    (piece,) = pieces_of(data, tmp_path)
    notes = piece.labels().notes
    players = [notes[notes.part == part] for part in np.unique(notes.part)]
    found = sorted((own.instrument.tolist(), np.rint(own.pitch).tolist()) for own in players)
    assert found == sorted(([program] * 4, list(range(pitch, pitch + 4))) for _, program, pitch in TRIO)


def test_bach10_has_four_players_and_musicnet_one_for_each_instrument(shared, tmp_path):
    shutil.copy(next((shared / "formats/bach10").rglob("*-GTNotes.mat")), tmp_path / "bach-GTNotes.mat")
    shutil.copy(min((shared / "formats/musicnet/test_labels").iterdir()), tmp_path / "musicnet.csv")
    for name in ("bach", "musicnet"):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(800), 8000)
    bach, musicnet = (piece.notes() for piece in pieces_of("folder", tmp_path))
    assert set(zip(bach.part, bach.instrument, strict=True)) == {(1, 41), (2, 72), (3, 67), (4, 71)}
    assert musicnet.instrument.all() and len(set(musicnet.player)) == len(set(musicnet.instrument))


SMALL = ["model.channels=8", "model.width=8", "model.layers=1", "batch.excerpts=2", "batch.frames=40"]
SHORT = ["trainer.max_steps=2", "trainer.accelerator=cpu", "trainer.enable_progress_bar=false", "workers=0"]


def test_the_parts_recipe_trains_on_a_folder_of_them(tmp_path, capsys):
    for step, (split, layout) in enumerate({"train": tracks, "valid": table, "test": table_and_players}.items(), 1):
        write_trio(tmp_path / "data" / split / split, layout, step)
    write_piece(tmp_path / "data/train/no_instruments.wav")
    arguments = ["experiment=parts", "data=folder", f"data.root={tmp_path / 'data'}", f"run_dir={tmp_path / 'run'}"]
    assert main(["train", *arguments, *SMALL, *SHORT]) == 0
    assert "1 of 4 pieces are left out" in capsys.readouterr().out
    assert json.loads((tmp_path / "run/metrics.json").read_text())["test"]["told_instrument_f1"] > 0


def test_the_parts_recipe_refuses_labels_without_instruments(tmp_path, refused):
    for name in "abc":
        write_piece(tmp_path / f"data/{name}.wav")
    line = refused(
        "train",
        "experiment=parts",
        "data=folder",
        f"data.root={tmp_path / 'data'}",
        f"run_dir={tmp_path / 'run'}",
        *SMALL,
    )
    assert "labelled with instruments" in line
