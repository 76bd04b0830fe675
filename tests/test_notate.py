"""`amt notate`, and the hints that it shares with `amt transcribe`."""

import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pretty_midi
import pytest
import soundfile
from conftest import play

import amt
from amt import AmtError, Notes, Performance
from amt.cli import main
from amt.formats import WriteOptions
from amt.music.events import Beats, Keys, Metres, Tempos


def waltz(beat_s=0.42, start_s=0.9, bars=16):
    """In E minor: a bass, two chords and a tune, with its downbeats."""
    chords = [(40, 55, 59, 64), (45, 57, 60, 64), (47, 54, 59, 63), (40, 55, 59, 64)]
    rows = []
    for bar in range(bars):
        bass, *upper = chords[bar % 4]
        rows += [(3 * bar, 3 * bar + 0.9, bass, 90), (3 * bar, 3 * bar + 2.8, upper[bar % 3] + 12, 90)]
        rows += [(3 * bar + beat, 3 * bar + beat + 0.6, pitch, 60) for beat in (1, 2) for pitch in upper]
    return Notes(rows).retimed(0, beat_s, start_s), start_s + 3 * beat_s * np.arange(bars)


NOTES, DOWNBEATS_S = waltz()


@pytest.fixture
def playing(tmp_path):
    """As a keyboard records it: with its defaults for tempo, metre and key."""
    defaults = Performance(NOTES, metres=Metres([(0, 4, 4)]), keys=Keys([(0, 0)]))
    amt.save_performance(defaults, tmp_path / "playing.mid")
    return tmp_path / "playing.mid"


def notate(*arguments):
    return main(["notate", *map(str, arguments)])


def written(path, *tags):
    root = ElementTree.parse(path).getroot()
    return tuple(root.findtext(f".//{tag}") for tag in tags)


def test_playing_becomes_a_score_and_a_midi_file_on_its_grid(playing, tmp_path, capsys):
    assert notate(playing, "-o", tmp_path / "out", "--format", "musicxml,midi,beats,json") == 0
    assert "128 notes; 3/4 at 143 in E minor ->" in capsys.readouterr().out
    assert written(tmp_path / "out/playing.musicxml", "beats", "fifths", "mode") == ("3", "1", "minor")
    theirs = pretty_midi.PrettyMIDI(str(tmp_path / "out/playing.mid"))
    np.testing.assert_allclose(sorted(note.start for note in theirs.instruments[0].notes), NOTES.onset_s, atol=2e-3)
    assert np.abs(DOWNBEATS_S[:, None] - theirs.get_downbeats()).min(axis=1).max() < 0.02
    assert len(theirs.get_tempo_changes()[0]) <= 2
    whole, beats = (amt.read_performance(tmp_path / f"out/playing.{suffix}") for suffix in ("json", "beats"))
    np.testing.assert_allclose(beats.beats.time_s, whole.beats.time_s, atol=1e-4)
    assert (whole.metres, whole.keys) == (Metres([(0, 3, 4)]), Keys([(0, 1, 1)]))


def test_every_hint_is_obeyed(playing):
    flags = ["--metre", "2/4", "--tempo-near", "130", "--first-downbeat", "0:01.32", "--key", "bb minor"]
    assert notate(playing, "--format", "json,musicxml", "--shortest", "4", *flags) == 0
    found = amt.read_performance(playing.with_suffix(".json"))
    assert (found.metres, found.keys) == (Metres([(0, 2, 4)]), Keys([(0, -5, 1)]))
    assert 110 < found.beats.per_minute < 155 and found.beats.downbeats_s[0] == pytest.approx(1.32, abs=0.03)
    values = {value.text for value in ElementTree.parse(playing.with_suffix(".musicxml")).iter("type")}
    assert values and values <= {"quarter", "half", "whole"}


@pytest.mark.parametrize(("tempo", "metre"), [(90, (5, 4)), (120, (4, 4))])
def test_a_sequenced_files_own_grid_and_key_are_kept(tmp_path, tempo, metre):
    own = {"tempos": Tempos([(0, tempo)]), "metres": Metres([(0, *metre)]), "keys": Keys([(0, 2, 1)])}
    amt.save_performance(Performance(waltz(60 / tempo, 0)[0], **own), tmp_path / "a.mid")
    for hints in ({}, {"metre": metre, "tempo_near": tempo + 5, "first_downbeat_s": 0}):
        kept = amt.notate(tmp_path / "a.mid", **hints)
        assert (kept.metres, kept.keys) == (own["metres"], own["keys"])
        assert kept.beats.downbeats_s[:3] == pytest.approx(np.arange(3) * metre[0] * 60 / tempo, abs=1e-4)

    corrected = amt.notate(tmp_path / "a.mid", metre="3/4")
    assert (corrected.metres, corrected.keys, corrected.tempos) == (Metres([(0, 3, 4)]), own["keys"], None)
    assert corrected.beats.per_minute == pytest.approx(tempo, rel=0.01)


def test_labelled_beats_are_kept_and_give_the_metre():
    beats = Beats.from_columns(0.9 + 0.42 * np.arange(48), np.arange(48) % 4 + 1)
    kept = amt.notate(Performance(NOTES, beats=beats))
    assert (kept.beats, kept.metres) == (beats, Metres([(0, 4, 4)]))


def test_a_transcription_takes_hints_and_is_corrected_without_the_note_model(tmp_path, capsys):
    notes, _ = waltz(bars=8)
    soundfile.write(tmp_path / "a.wav", play(notes), 16000)
    flags = ["--model", "fast", "--instrument", "piano", "--format", "json", "--metre", "3/4", "--key", "G"]
    assert main(["transcribe", str(tmp_path / "a.wav"), *flags]) == 0
    assert " in G major ->" in capsys.readouterr().out
    first = amt.read_performance(tmp_path / "a.json")
    assert amt.notate(first).to_dict().keys() == first.to_dict().keys()
    assert amt.notate(first, key="Em").beats == first.beats

    moved = amt.notate(first, audio=tmp_path / "a.wav", first_downbeat_s=1.32)
    assert (moved.notes, moved.metres, moved.keys) == (first.notes, first.metres, first.keys)
    assert moved.beats.downbeats_s[0] == pytest.approx(1.32, abs=0.03)
    assert moved.beats.per_minute == pytest.approx(first.beats.per_minute, rel=0.02)


def test_a_folder_gives_one_score_for_each_piece_and_can_be_done_again(playing, tmp_path, capsys):
    for name in ("playing.notes.tsv", "deep/other.notes.txt", "deep/third.json"):
        amt.save_performance(Performance(NOTES[:16]), tmp_path / name)
    for name in ("settings.json", "playing.beats", "playing.melody.tsv", "readme.txt"):
        (tmp_path / name).write_text("{}")
    for _ in range(2):
        assert notate(tmp_path, "-o", tmp_path / "out") == 0
    assert sorted(path.stem for path in (tmp_path / "out").iterdir()) == ["other", "playing", "third"]
    printed = capsys.readouterr().out
    assert "playing.mid: 128 notes" in printed and "Left 3 inputs alone" in printed


def test_the_input_is_never_replaced_and_other_files_only_by_force(playing, tmp_path, refused):
    before = playing.read_bytes()
    for given in (playing, tmp_path):
        assert "is one of the inputs" in refused("notate", given, "--format", "midi,musicxml", "--force")
    assert "is one of the inputs" in refused("notate", tmp_path, "--format", "midi")
    assert list(tmp_path.iterdir()) == [playing] and playing.read_bytes() == before
    playing.with_suffix(".musicxml").write_text("edited")
    assert "--force" in refused("notate", playing)
    assert "must end in .musicxml" in refused("notate", playing, "-o", tmp_path / "a.mxl")


@pytest.mark.parametrize("notes", [Notes(), Notes([(0.5, 1, 60)])], ids=["silence", "one note"])
@pytest.mark.parametrize("flags", [[], ["--metre", "6/8", "--key", "D"]])
def test_next_to_nothing_gives_valid_files(tmp_path, notes, flags):
    amt.save_performance(Performance(notes), tmp_path / "a.json")
    assert notate(tmp_path / "a.json", "--format", "musicxml,midi,beats,key", *flags) == 0
    for suffix in ("musicxml", "mid"):
        assert amt.read_notes(tmp_path / f"a.{suffix}").pitch.tolist() == notes.pitch.tolist()


def test_converting_to_a_score_finds_the_bars_and_saving_writes_what_is_known(playing, tmp_path):
    assert main(["convert", str(playing), str(tmp_path / "a.musicxml")]) == 0
    assert written(tmp_path / "a.musicxml", "work-title", "fifths") == ("playing", "1")
    known = Performance(NOTES, beats=Beats(), keys=Keys([(0, -1)]))
    amt.save_performance(known, tmp_path / "<b> & c.musicxml")
    assert written(tmp_path / "<b> & c.musicxml", "work-title", "fifths") == ("<b> & c", "-1")
    assert not amt.notate(known).beats and amt.notate(replace(known, beats=None)).beats


def test_notating_needs_no_torch(playing):
    code = "import sys, amt.cli; sys.modules['torch'] = None; sys.exit(amt.cli.main(sys.argv[1:]))"
    done = subprocess.run([sys.executable, "-c", code, "notate", playing], capture_output=True, text=True)
    assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, "", 1)


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("metre", ["3/4", " 3 / 4 ", "3:4", "¾", (3, 4), [3, 4]], (3, 4)),
        ("metre", ["C", "c", "common time"], (4, 4)),
        ("metre", ["C|", "Alla breve"], (2, 2)),
        ("key", ["F# minor", "f#m", "F♯ Minor", "F-sharp minor", "F#:min", "Gb minor"], (3, True)),
        ("key", ["B♭", "Bb", "bb major", "B flat", "BbM", "A# major"], (-2, False)),
        ("key", ["bm", "B minor"], (2, True)),
        ("tempo_near", [92.5, "92,5", "92.5 BPM"], 92.5),
        ("first_downbeat_s", [62.5, "62,5 s", "1:02.5", "0:01:02,5"], 62.5),
        ("first_downbeat_s", [0, "0:00"], 0),
    ],
)
def test_hints_are_read_as_people_type_them(name, typed, expected):
    for text in typed:
        options = amt.Options(**{name: text})
        assert options.hints == replace(options).hints == {name: expected}


def test_note_values_are_read_as_people_type_them():
    typed = (16, "1/16", "16th", "Sixteenth note", "semiquavers")
    assert {WriteOptions.of(shortest=text).shortest for text in typed} == {Fraction(1, 4)}


@pytest.mark.parametrize(
    ("flag", "value", "message"),
    [
        ("--metre", "5/7", "'5/7' is not a metre"),
        ("--metre", "0/4", "'0/4' is not a metre"),
        ("--metre", "", "'' is not a metre"),
        ("--key", "H major", "'H major' is not a key"),
        ("--key", "e", "give a tonic and major or minor"),
        ("--tempo-near", "nan", "'nan' is not a tempo"),
        ("--tempo-near", "0", "20 to 400"),
        ("--first-downbeat", "-1", "'-1' is not a time"),
        ("--first-downbeat", "1:75", "'1:75' is not a time"),
        ("--first-downbeat", "5:00", "playing.mid: --first-downbeat lies past the end"),
        ("--shortest", "12", "'12' is not a note value"),
    ],
)
def test_a_hint_that_cannot_be_gets_one_line(playing, refused, flag, value, message):
    assert message in refused("notate", playing, flag, value)


def test_hints_need_beats_to_be_found(refused):
    assert "--key is given, so --find must include beats" in refused(
        "transcribe", "a.wav", "--find", "notes", "--key", "C"
    )
    assert amt.Options(find="beats").find == ("notes", "beats")
    with pytest.raises(AmtError, match="a stream gives only notes"):
        amt.load("fast").stream(16000, metre="3/4")
    with pytest.raises(AmtError, match="no hint meter; choose from metre"):
        amt.notate(NOTES, meter="3/4")
