"""A researcher's own data, as docs/data.md describes it: labels apart, manifests, folds, other labels, and Slakh."""

import csv
import io
import json
import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile
import yaml
from conftest import TINY_NETWORK, pieces_of, play, tune, write_piece

from amt import AmtError, Performance, read_performance, save_performance
from amt.cli import main
from amt.data.labels import with_companions
from amt.data.sources import DataSettings, load_pieces, training_sources
from amt.data.splits import complete_splits
from amt.music.events import Beats, Hits, Keys, Pedals
from amt.music.notes import Notes
from amt.music.performance import Part

BEATS = Beats([(0.25, 3), (0.75, 1), (1.25, 2)])


def write_pieces(root, names):
    return {name: write_piece(root / f"{name}.wav", tune(2, seed), 8000) for seed, name in enumerate(names)}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def move(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)


def splits(pieces):
    return {piece.name: piece.split for piece in pieces}


def listed(folder, rows, **settings):
    """From rows of name, split and group."""
    lines = [
        "audio,labels,split,group",
        *(f"{name}.wav,{name}.notes.tsv,{split},{group}" for name, split, group in rows),
    ]
    return DataSettings("folder", {"manifest": write(folder / "list.csv", "\n".join(lines))}, **settings)


def names_in(pieces, split="test"):
    return {piece.name for piece in pieces if piece.split == split}


@pytest.mark.parametrize(
    ("name", "text", "table", "expected"),
    [
        ("a.beats", "0.25\t3\n0.75\t1\n1.25\t2\n", "beats", BEATS),
        ("a.BEATS.csv", "My beats\n\nBeat;Time (ms)\n3;250\n1;750\n;\n2;1250\n", "beats", BEATS),
        ("a.beats", "0,25 3\r\n0,75 1\r\n1,25 2\r\n".encode("utf-16"), "beats", BEATS),
        ("a.beats.txt", "0.25\t0.25\t3\n0.75\t0.75\t1\n1.25\t1.25\t2\n", "beats", BEATS),
        ("a.beats", "0,25\n0,75\n1,25\n", "beats", Beats([(0.25,), (0.75,), (1.25,)])),
        ("a.beats", "0,5\n1\n1,5\n", "beats", Beats([(0.5,), (1,), (1.5,)])),
        ("a.beats", "1,1\n2,2\n3,1\n", "beats", Beats([(1, 1), (2, 2), (3, 1)])),
        ("a.beats", "".join(f"{n}.5 {n}\n" for n in range(1, 40)), "beats", Beats.from_columns(np.arange(1.5, 40))),
        ("a.drums.tsv", "0.5\t36\n0.5\tHi-Hat\n1\tSD\n", "drums", Hits([(0.5, 36), (0.5, 42), (1, 38)])),
        ("a.drums.csv", "time,velocity,key\n0.5,90,38\n", "drums", Hits([(0.5, 38, 90)])),
        ("a.drums.tsv", "", "drums", Hits()),
        ("a.pedal.tsv", "# pedal\nup s\tdown s\n2\t1.5\n", "pedals", Pedals([(1.5, 2)])),
        *(("a.key", text, "keys", Keys([(0, -3, 0)])) for text in ("Eb major", "E♭", "eb:MAJ", "Key: E-flat major")),
        *(("a.key", text, "keys", Keys([(0, -5, 1)])) for text in ("Bbm", "bb minor", "key\nB flat\tminor\n")),
        ("a.key", "0\tb minor\n61,5\tD# major\n", "keys", Keys([(0, 2, 1), (61.5, -3, 0)])),
    ],
)
def test_other_labels_are_read_as_people_save_them(tmp_path, name, text, table, expected):
    assert read_performance(write(tmp_path / name, text)).tables() == {"notes": Notes(), table: expected}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.beats", "0.5\t1\n1.O\t2\n", "line 2: the time '1.O' is not a number"),
        ("a.beats", "O.5\t1\n1.0\t2\n", "line 1: the time 'O.5' is not a number"),
        ("a.beats", "500\t1\n1000\t2\n1500\t3\n", "may be samples or milliseconds"),
        ("a.beats", "".join(f"{n}.5\t{n % 4}\n" for n in range(9)), "line 1: the places in the bar count from 0"),
        ("a.beats", "no beats yet", "line 1: expected rows of time"),
        ("a.drums.tsv", "0.5\t36\n1.0\tgong\n", "line 2: the drum 'gong'"),
        ("a.drums.tsv", "0.5\t0\n1.0\t1\n", "line 1: the drum is no General MIDI key"),
        ("a.pedal.tsv", "1\t2\n4\t3\n", "line 2: the pedal rises before"),
        ("a.key", "D dorian", "line 1: 'D dorian' is not a key"),
        ("a.key", "C major\nG major", "line 2: where there are several keys"),
        ("a.program", "0", "must hold one General MIDI program"),
    ],
)
def test_wrong_labels_are_named(tmp_path, name, text, message):
    with pytest.raises(AmtError, match=f"{name}.* {message}"):
        read_performance(write(tmp_path / name, text))


def test_other_labels_read_back_and_unknown_ones_are_not_written(tmp_path):
    keys = Keys([(2 * sharps + 14 + minor, sharps, minor) for sharps in range(-7, 8) for minor in (0, 1)])
    whole = Performance(beats=BEATS, keys=keys, drums=Hits([(1, 38, 90)]), pedals=Pedals([(1, 2)]))
    files = [tmp_path / f"a.{suffix}" for suffix in ("beats", "key", "drums.tsv", "pedal.tsv")]
    for path in files:
        save_performance(whole, path)
    assert with_companions(Performance(), files) == whole
    with pytest.raises(AmtError, match=r"b.beats: cannot be written, since the beats"):
        save_performance(Performance(tune()), tmp_path / "b.beats")


def test_companions_take_precedence_over_midi_and_must_agree(tmp_path):
    soundfile.write(tmp_path / "a.wav", play(tune()), 16000)
    save_performance(Performance(tune(), keys=Keys([(0, 0, 0)]), drums=Hits([(1, 38, 90)])), tmp_path / "a.mid")
    before = pieces_of("folder", tmp_path)[0].notes_key
    write(tmp_path / "A.key", "E minor")
    write(tmp_path / "a.program", "41")
    (piece,) = pieces_of("folder", tmp_path)
    labels = piece.labels()
    assert labels.keys == Keys([(0, 1, 1)]) and labels.drums.key.tolist() == [38]
    assert labels.notes.instrument.tolist() == [41] * 16 and piece.notes_key != before
    write(tmp_path / "a.key.txt", "F minor")
    with pytest.raises(AmtError, match=r"A.key and .*a.key.txt: are labels of one kind"):
        pieces_of("folder", tmp_path)[0].labels()


def test_a_recording_may_be_named_like_a_companion(tmp_path):
    notes = write_pieces(tmp_path, ["etude", "etude.pedal"])
    move(tmp_path / "etude.pedal.notes.tsv", tmp_path / "etude.pedal.tsv")
    found = {piece.name: piece.labels() for piece in pieces_of("folder", tmp_path)}
    assert found["etude"].pedals is None and (found["etude.pedal"].notes.pitch == notes["etude.pedal"].pitch).all()


def test_pieces_without_labelled_notes_are_not_trained_on_and_move_no_others(tmp_path, capsys, refused):
    write_pieces(tmp_path, [*"abcde", *(f"songs/{number}" for number in range(12))])
    for path in (tmp_path / "songs").glob("*.notes.tsv"):
        path.unlink()
        write(path.with_name(path.name.replace("notes.tsv", "beats")), "0.3 1\n0.8 2\n")
    data = DataSettings("folder", {"root": tmp_path})
    trained = splits(training_sources(data, {})[0].listed)
    assert "12 of 17 pieces are left out" in capsys.readouterr().out
    assert trained.items() < splits(complete_splits(load_pieces(data))).items()

    songs = ["data=folder", f"data.root={tmp_path / 'songs'}"]
    assert "no piece has labelled notes" in refused("train", *songs, f"run_dir={tmp_path / 'run'}")
    write(tmp_path / "songs/0.drums.tsv", "9.0\t36\n")
    assert main(["inspect", *songs]) == 0
    *table, _, fault = capsys.readouterr().out.splitlines()
    assert fault == "0: its drum hits run 7.30 s past its audio" and "beats: 12" in table[-1]

    shutil.rmtree(tmp_path / "songs")
    assert splits(training_sources(data, {})[0].listed) == trained


def test_the_shared_songs_are_pieces(shared):
    pieces = pieces_of("folder", shared / "songs")
    known = Counter(name for piece in pieces for name, table in piece.labels().tables().items() if table)
    assert known == {"beats": 46, "keys": 35, "drums": 12} and not any(piece.has_note_labels for piece in pieces)


@pytest.mark.parametrize("places", [("train/x", "test/y"), ("", ""), ("one", "two/three")])
def test_labels_in_another_folder(tmp_path, places):
    notes = write_pieces(tmp_path / "audio", ["train/x/a", "test/y/b"])
    for name, place in zip(notes, places, strict=True):
        move(tmp_path / f"audio/{name}.notes.tsv", tmp_path / "labels" / place / f"{name[-1].upper()}.tsv")
    write(tmp_path / "audio/train/x/a.notes.tsv", "0\t1\t99\n")
    write(tmp_path / "labels/keys/a.key", "C major")
    b, a = pieces_of("folder", tmp_path / "audio", labels=tmp_path / "labels")
    assert (a.split, a.group, b.split, b.labels().keys) == ("train", "x", "test", None) and a.labels().keys
    assert [one.notes().pitch.tolist() for one in (a, b)] == [one.pitch.tolist() for one in notes.values()]


def test_ambiguous_and_missing_labels_are_named(tmp_path, refused):
    write_pieces(tmp_path / "audio", ["x/a", "y/a"])
    inspect = ["inspect", "data=folder", f"data.root={tmp_path / 'audio'}", f"data.labels={tmp_path / 'labels'}"]
    assert "labels: data.labels is not a folder" in refused(*inspect)
    move(tmp_path / "audio/x/a.notes.tsv", tmp_path / "labels/a.tsv")
    line = refused(*inspect)
    assert "a.tsv: could be the labels of" in line and "x/a.wav" in line and "y/a.wav" in line
    move(tmp_path / "labels/a.tsv", tmp_path / "labels/x/a.tsv")
    assert "y/a.wav: has no labels in" in refused(*inspect)
    shutil.rmtree(tmp_path / "audio/x")
    move(tmp_path / "audio/y/a.notes.tsv", tmp_path / "labels/z/a.tsv")
    assert "z/a.tsv: could both be the labels of" in refused(*inspect)


ROWS = [["set/é, 1.wav", "set/é, 1.notes.tsv", "train", "ann"], ["set/02.wav", "set/02.notes.tsv", "Validation", "7"]]
HEADER = ["audio", "labels", "split", "group"]


def saved(rows, delimiter=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode(encoding)


@pytest.mark.parametrize(
    "table",
    [
        *(saved([HEADER, *ROWS], delimiter) for delimiter in ",;\t| "),
        *(saved([HEADER, *ROWS], ";", encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        saved(ROWS),
        saved([["", *row] for row in ROWS], "\t"),
        saved([["Our takes, 2024"], [], HEADER, ROWS[0], ["", ""], ["# set/03.wav", "set/03.mid"], ROWS[1]]),
        saved([["Performer", "Set", "MIDI Filename", "audio_filename"], *(row[::-1] for row in ROWS)]),
        saved([["id", "notes", "x", "y", "SPLIT", "Group"], *(["5", 'a "good"\ntake', *row] for row in ROWS)]),
        saved([HEADER, *ROWS]).replace(b"/", b"\\"),
    ],
)
def test_a_manifest_is_read_as_people_save_it(tmp_path, table):
    write_pieces(tmp_path / "set", ["é, 1", "02"])
    pieces = pieces_of("folder", None, manifest=write(tmp_path / "list.csv", table))
    assert [(piece.name, piece.label_files[0].name, piece.split, piece.group) for piece in pieces] == [
        ("02", "02.notes.tsv", "valid", "7"),
        ("é, 1", "é, 1.notes.tsv", "train", "ann"),
    ]


def test_a_manifests_paths_may_be_under_the_root_and_name_other_labels(tmp_path):
    write_pieces(tmp_path / "audio", "abc")
    move(tmp_path / "audio/a.notes.tsv", tmp_path / "midi/first.tsv")
    write(tmp_path / "midi/first.key", "A minor")
    write(tmp_path / "lists/taps.beats", "0.5\n1.0\n")
    text = f"a.wav,first.tsv\n{tmp_path}/audio/b.wav,b.notes.tsv,taps.beats\nc.wav,taps.beats\n"
    manifest = write(tmp_path / "lists/list.csv", text)
    pieces = pieces_of("folder", tmp_path / "audio", labels=tmp_path / "midi", manifest=manifest)
    known = [{name for name, table in piece.labels().tables().items() if table} for piece in pieces]
    assert known == [{"notes", "keys"}, {"notes", "beats"}, {"beats"}] and not pieces[2].has_note_labels


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("gone.wav,b.notes.tsv,test", "line 4: gone.wav is missing"),
        ("b.wav,gone.mid,test", "line 4: gone.mid is missing"),
        ('b.wav,"b.notes.tsv,test', "line 4: a quotation mark is never closed"),
        ("b.wav,,test", "line 4: expected an audio file and its labels"),
        ("b.wav,b.notes.tsv,tset", "line 4: the split must be train, valid or test, not 'tset'"),
        ("b.wav,b.notes.tsv", "line 4: has no split"),
        ("./a.wav,a.notes.tsv,test", "lines 2 and 4: ./a.wav is listed in two splits, train and test"),
        ("a.wav,a.notes.tsv,train", "lines 2 and 4: a.wav is listed twice"),
        ("copy.wav,b.notes.tsv,test", "copy.wav (test) are the same audio in two splits"),
    ],
)
def test_a_bad_row_is_named_before_training(tmp_path, refused, row, message):
    write_pieces(tmp_path, "ab")
    shutil.copy(tmp_path / "a.wav", tmp_path / "copy.wav")
    manifest = write(tmp_path / "list.csv", f"audio,labels,split\na.wav,a.notes.tsv,train\n\n{row}\n")
    line = refused("train", "data=folder", f"data.manifest={manifest}", f"run_dir={tmp_path / 'run'}")
    assert f"{manifest}, line" in line and message in line and not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("data.folds=3 data.fold=3", "data.fold=3 is out of range; the 3 folds are 0 to 2"),
        ("data.folds=3 data.fold=-1", "data.fold=-1 is out of range"),
        ("data.fold=0", "data.fold=0 needs data.folds"),
        ("data.folds=3", "data.folds=3 needs data.fold"),
        ("data.folds=1 data.fold=0", "data.folds must be at least 2"),
        ("data.folds=2 data.fold=0", "synthetic is generated"),
        (
            "data=folder data.root=. data.folds=4 data.fold=0",
            "data.folds=4 is more than the data set's 3 separate works",
        ),
        ("data.manifest=list.csv", "add data=folder"),
    ],
)
def test_wrong_settings_are_named(tmp_path, monkeypatch, refused, settings, message):
    write_pieces(tmp_path, "abc")
    monkeypatch.chdir(tmp_path)
    assert message in refused("train", *settings.split())


def test_folds_partition_the_works_evenly_in_place_of_given_splits(tmp_path):
    write_pieces(tmp_path, [*(f"train/{name}" for name in "abcdefghi"), "test/j", "test/k"])
    write_piece(tmp_path / "test/copy.wav", tune(2, 99))
    shutil.copy(tmp_path / "train/a.wav", tmp_path / "test/copy.wav")
    folds = [load_pieces(DataSettings("folder", {"root": tmp_path}, folds=4, fold=fold)) for fold in range(4)]
    assert sorted(name for pieces in folds for name in names_in(pieces)) == sorted([*"abcdefghijk", "copy"])
    assert sorted(len(names_in(pieces) - {"copy"}) for pieces in folds) == [2, 3, 3, 3]
    assert all(splits(pieces)["a"] == splits(pieces)["copy"] and names_in(pieces, "valid") for pieces in folds)


def test_copies_in_two_given_splits_are_named(tmp_path, capsys):
    write_pieces(tmp_path, ["train/a", "valid/b", "test/c"])
    shutil.copy(tmp_path / "train/a.wav", tmp_path / "valid/b.wav")
    training_sources(DataSettings("folder", {"root": tmp_path}), {})
    assert capsys.readouterr().out == "a (train) and b (valid): are the same audio in two splits\n"
    assert main(["inspect", "data=folder", f"data.root={tmp_path}"]) == 0
    assert "a (train) and b (valid): are the same music in two splits" in capsys.readouterr().out


def test_a_manifests_groups_stay_together_whatever_its_order_and_place(tmp_path):
    rows = [(name, "", name[0]) for name in write_pieces(tmp_path / "set", [a + b for a in "wxyz" for b in "123"])]
    shutil.copytree(tmp_path / "set", tmp_path / "moved")
    for settings in ({}, {"folds": 4, "fold": 1}):
        pieces = training_sources(listed(tmp_path / "set", rows, **settings), {})[0].pieces
        assert len({(piece.group, piece.split) for piece in pieces}) == 4
        again = training_sources(listed(tmp_path / "moved", rows[::-1], **settings), {})[0].pieces
        assert splits(again) == splits(pieces)
    assert len(names_in(load_pieces(listed(tmp_path / "set", rows, folds=3, fold=0)))) == 6
    assert len(names_in(load_pieces(listed(tmp_path / "set", rows, folds=3, fold=0, keep_groups=False)))) == 4


def test_too_few_groups_are_divided_aloud_unless_they_must_be_kept(tmp_path, capsys):
    rows = [(name, "", name[0]) for name in write_pieces(tmp_path, [a + b for a in "xy" for b in "123"])]
    assert len(names_in(load_pieces(listed(tmp_path, rows, folds=3, fold=0)))) == 2
    assert "groups are too few" in capsys.readouterr().out
    with pytest.raises(AmtError, match="2 separate groups"):
        load_pieces(listed(tmp_path, rows, folds=3, fold=0, keep_groups=True))


def test_training_and_evaluation_test_on_the_same_fold(tmp_path):
    manifest = listed(tmp_path, [(name, "", "") for name in write_pieces(tmp_path, "abcdef")]).options["manifest"]
    data = ["data=folder", f"data.manifest={manifest}", "data.folds=3", "data.fold=2"]
    assert main(["train", *data, *TINY_NETWORK, "trainer.max_steps=1", f"run_dir={tmp_path / 'run'}"]) == 0
    model = f"checkpoint={tmp_path / 'run/model.pt'}"
    assert main(["evaluate", *data, model, "report=false", f"run_dir={tmp_path / 'out'}"]) == 0
    trained, evaluated = (json.loads((tmp_path / name / "metrics.json").read_text()) for name in ("run", "out"))
    assert len(trained["pieces"]) == 2 and list(trained["pieces"]) == list(evaluated["pieces"])


def write_track(folder, song, baby=False):
    """A piano, a bass, a slap bass, drums, and an effect that is not in the mix."""
    stems = {}
    players = [("Piano", 1, "grand"), ("Bass", 33, "pre_bass"), ("Bass", 36, "scarbee_jay_bass_slap_both")]
    for number, (kind, program, patch) in enumerate([*players, ("Drums", 128, "kit"), ("Sound Effects", 103, None)]):
        stem = {"inst_class": kind, "midi_program_name": kind, "plugin_name": f"{patch}.nkm", "program_num": program}
        stem["audio_rendered"] = bool(patch) and not baby
        stems[f"S{number:02}"] = stem | ({"integrated_loudness": -13.0} if patch else {})
        beats = Beats.from_columns(0.4 * np.arange(16), np.arange(16) % 4 + 1)
        if kind == "Drums":
            played = Performance(drums=Hits([(0.4, 36, 90)]), beats=beats)
        else:
            notes = Notes.from_columns(beats.time_s, beats.time_s + 0.4, 50 + number, 80, program + 1, 1)
            played = Performance(notes, parts=(Part("", program + 1),), beats=beats)
        (folder / "MIDI").mkdir(parents=True, exist_ok=True)
        save_performance(played, folder / f"MIDI/S{number:02}.mid")
    write(folder / "metadata.yaml", yaml.safe_dump({"UUID": song, "stems": stems}))
    (folder / "stems").mkdir()
    for name in ("mix", "stems/S00"):
        soundfile.write(folder / f"{name}.{'wav' if baby else 'flac'}", play(tune(2)), 16000)


@pytest.mark.parametrize("baby", [False, True])
def test_slakh_is_labelled_with_what_sounds(tmp_path, baby):
    write_track(tmp_path / "Track00001", "a", baby)
    (piece,) = pieces_of("slakh", tmp_path)
    labels = piece.labels()
    assert (piece.name, piece.split) == ("Track00001", None) and piece.notes_key
    assert labels.parts == (Part("Piano", 2), Part("Bass", 34), Part("Bass", 37))
    assert set(zip(labels.notes.part, labels.notes.pitch, strict=True)) == {(1, 50), (2, 39), (3, 52)}
    assert labels.drums.key.tolist() == [36]
    np.testing.assert_allclose(labels.beats.time_s[:16], 0.4 * np.arange(16), atol=0.002)


def test_slakh_has_its_published_splits_and_no_song_in_two(tmp_path, refused):
    tracks = [("train", "a"), ("train", "c"), ("validation", "b"), ("test", "c"), ("omitted", "d")]
    for number, (split, song) in enumerate(tracks, 1):
        write_track(tmp_path / "slakh2100_flac_redux" / split / f"Track{number:05}", song)
    assert splits(pieces_of("slakh", tmp_path)) == {"Track00001": "train", "Track00003": "valid", "Track00004": "test"}
    track = tmp_path / "slakh2100_flac_redux/test/Track00004"
    (track / "MIDI/S01.mid").unlink()
    assert "S01.mid: is missing" in refused("inspect", "data=slakh", f"data.root={tmp_path}")
    write(track / "metadata.yaml", "stems: 3")
    assert "metadata.yaml: is not Slakh's" in refused("inspect", "data=slakh", f"data.root={tmp_path}")
