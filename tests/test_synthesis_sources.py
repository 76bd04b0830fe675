"""Which font, recordings or synthesiser play a part, and that the labels say so."""

import numpy as np
import pytest
import soundfile
from conftest import tune
from sounds import between, needs_fluidsynth, partial_near, write_bank, write_font, write_notes

from amt import AmtError, Note, Notes, Result
from amt.cli import main
from amt.data.sets.rendered import rendered
from amt.formats import read_notes
from amt.synthesis import instruments
from amt.synthesis.performing.banks import Bank, find_banks
from amt.synthesis.performing.casting import Sources, Synthesised
from amt.synthesis.performing.fonts import DRUM_BANK, find_font, presets
from amt.synthesis.performing.gestures import Gesture
from amt.synthesis.rendering import soundfont
from amt.synthesis.studio import Studio

FOLDERS = {
    "piano/salamander": 1,
    "piano/upright": 1,
    "guitar/guitar-acoustic": 26,
    "guitar/guitar-nylon": 25,
    "guitar/nylon-freepats": 25,
    "guitar/electric-emily": 28,
    "guitar/bass-electric": 34,
    "guitar/bass-growly": 34,
    "guitar/double-bass-plucked": 33,
    "plucked/harp": 47,
    "plucked/Harpsichord": 7,
    "bowed/violin": 41,
    "bowed/violoncello": 43,
    "bowed/cello-bigcat": 43,
    "bowed/contrabass": 44,
    "bowed/double-bass": 44,
    "flute/flute": 74,
    "clarinet/clarinet": 72,
    "reed/bassoon": 71,
    "reed/english-horn": 70,
    "reed/saxophone": 66,
    "reed/saxophone-soprano": 65,
    "reed/saxophone-tenor": 67,
    "reed/saxophone-baritone": 68,
    "brass/french-horn": 61,
    "brass/bass-trombone": 58,
    "voice/martin": 53,
}


def test_a_folder_names_its_instrument_and_plays_no_other(tmp_path):
    for folder in [*FOLDERS, "bowed/mine"]:
        write_notes(tmp_path / folder, ["A3.wav"], 57)
    banks = {bank.name: bank for bank in find_banks(tmp_path)}
    assert {name: bank.program for name, bank in banks.items()} == FOLDERS | {"bowed/mine": 0}
    plays = {
        name: [one.name for one in instruments.ALL if bank.can_play(one, np.array([57]))]
        for name, bank in banks.items()
    }
    assert all(plays.values())
    assert plays["bowed/cello-bigcat"] == ["cello"]
    assert plays["guitar/bass-growly"] == ["bass"]
    assert plays["bowed/mine"] == ["violin", "viola", "cello", "double bass"]


def test_recorded_notes_out_of_place_are_refused(tmp_path):
    with pytest.raises(AmtError, match="holds no recorded notes"):
        find_banks(tmp_path)
    write_notes(tmp_path / "piano/mine", ["A3.wav"], 57)
    (tmp_path / "piano/mine/C4.wav").write_text("not a note")
    with pytest.raises(AmtError, match=r"C4\.wav: is not audio"):
        find_banks(tmp_path)
    write_notes(tmp_path / "fiddle/mine", ["A3.wav"], 57)
    with pytest.raises(AmtError, match=r"A3\.wav: belongs in FAMILY/INSTRUMENT"):
        find_banks(tmp_path)


def test_a_recorded_instrument_is_labelled_as_itself(tmp_path):
    write_bank(tmp_path / "guitar/electric")
    studio = Studio({"guitar": 1}, 1.0, sources=Sources(banks=find_banks(tmp_path)))
    found = {
        (type(studio.take((seed,)).players[0].source), *set(studio.labels((seed,)).notes.instrument))
        for seed in range(12)
    }
    assert found == {(Bank, 28), (Synthesised, 25)}


@needs_fluidsynth
def test_the_labelled_program_is_the_one_that_is_heard(tmp_path):
    harmonics = {25: 1, 27: 2, 30: 3}
    font = write_font(tmp_path / "font.sf2", harmonics)
    studio = Studio({"guitar": 1}, 1.0, expression=0, sources=Sources([font], synthesiser=False))
    programs = set()
    for seed in range(30):
        labels = studio.labels((seed,))
        if len(labels.notes) and labels.notes.onset_s[1:].min(initial=1) > labels.notes.onset_s[0] + 0.15:
            first = labels.notes[0]
            heard = partial_near(between(studio.audio((seed,))[0], first.onset_s, first.onset_s + 0.15), 70, reach=60)
            assert heard == pytest.approx(first.pitch + 12 * np.log2(harmonics[first.instrument]), abs=0.4)
            assert labels.parts[0].instrument == first.instrument
            programs.add(first.instrument)
    assert len(programs) > 1


def test_the_synthesiser_plays_what_a_font_cannot(tmp_path):
    def chosen(font, instrument, pitches):
        return Sources([font], synthesiser=False).choose(np.random.default_rng(0), instrument, np.array(pitches))

    harp = instruments.for_program(47)
    banjo = write_font(tmp_path / "banjo.sf2", {106: 1}, keys=(50, 60))
    assert chosen(banjo, harp, [50, 70]).program == 106
    assert chosen(banjo, harp, [50, 90]) == Synthesised(47)
    assert chosen(banjo, instruments.PIANO, [55]) == Synthesised(1)
    kit = write_font(tmp_path / "kit.sf2", {1: 1}, keys=(35, 41), bank=DRUM_BANK)
    assert chosen(kit, instruments.DRUMS, [36, 38]).bank == DRUM_BANK
    assert chosen(kit, instruments.DRUMS, [36, 42]) == Synthesised(1)


@needs_fluidsynth
def test_a_real_fonts_keys_are_those_that_sound():
    try:
        kit = presets(find_font("TimGM6mb"), DRUM_BANK)[1]
    except AmtError:
        pytest.skip("no sound fonts")
    assert set(range(35, 82)) <= set(kit.keys)
    for key in (kit.keys[0] - 1, kit.keys[0], kit.keys[-1], kit.keys[-1] + 1):
        forced = type(kit)(kit.font, kit.bank, kit.program, keys=(key,))
        samples = soundfont.play(forced, [Gesture(Note(0, 0.2, key, 100))], 4000)
        assert (np.abs(samples).max() > 1e-4) == (key in kit.keys)


def test_a_file_that_is_no_font_is_refused_at_once(tmp_path):
    whole = write_font(tmp_path / "whole.sf2", {1: 1}).read_bytes()
    for name, content in {"empty": b"", "text": b"not a font " * 99, "cut": whole[:-150]}.items():
        (tmp_path / f"{name}.sf2").write_bytes(content)
        with pytest.raises(AmtError, match=f"{name}.sf2: is not a sound font"):
            find_font(name, tmp_path)


@needs_fluidsynth
def test_render_labels_the_program_that_played(tmp_path, refused):
    (tmp_path / "a.notes.tsv").write_text("0\t0.5\t60\t90\t41\n1\t1.5\t60\t90\t57\n")
    font = write_font(tmp_path / "font.sf2", {5: 1, 41: 2}, keys=(50, 70))
    assert main(["render", str(tmp_path / "a.notes.tsv"), "-o", str(tmp_path / "out"), "--font", str(font)]) == 0
    assert read_notes(tmp_path / "out/a.notes.tsv").instrument.tolist() == [41, 5]
    samples, _ = soundfile.read(tmp_path / "out/a.wav")
    assert partial_near(between(samples, 0, 0.5), 66, reach=12) == pytest.approx(72, abs=0.05)
    assert partial_near(between(samples, 1, 1.5), 66, reach=12) == pytest.approx(60, abs=0.05)

    Result(Notes([(0, 1, 100)])).save(tmp_path / "high.mid")
    line = refused("render", tmp_path / "high.mid", "-o", tmp_path / "out", "--font", font)
    assert "high.mid" in line and "cannot play pitch 100" in line


@needs_fluidsynth
def test_rendered_data_is_endless_and_holds_sounds_out(tmp_path):
    Result(tune(20)).save(tmp_path / "a.mid")
    heard = write_font(tmp_path / "heard.sf2", {1: 1})
    unheard = write_font(tmp_path / "secret.sf2", {1: 2})
    settings = {"styles": {"piano": 1}, "clips": {"train": None, "valid": 1, "test": 1}, "clip_s": 2.0}
    train, valid, _ = rendered(fonts=[heard], held_out_fonts=[unheard], root=tmp_path, **settings)
    (samples, rate), labels = train.variation(1)
    assert len(samples) / rate == labels.duration_s == 2
    assert labels.notes != train.variation(2)[1].notes
    assert "heard" not in valid.audio_key and "secret" not in train.audio_key
    assert (valid.audio()[0] - valid.audio()[0]).std() < 0.005  # reused voices ramp from their last gain
    with pytest.raises(AmtError, match="in both"):
        rendered(fonts=[heard], held_out_fonts=[heard], **settings)


def test_recorded_notes_reach_training_clips_only(tmp_path):
    write_bank(tmp_path / "piano/sines")
    settings = {"piano": 1}, {"train": 12, "valid": 1, "test": 0}, 1.0, [], []
    pairs = list(zip(rendered(*settings), rendered(*settings, samples=tmp_path), strict=True))
    assert [plain.audio_key == recorded.audio_key for plain, recorded in pairs] == [False] * 12 + [True]
    differing = [not np.array_equal(plain.audio()[0], recorded.audio()[0]) for plain, recorded in pairs]
    assert 0 < sum(differing[:12]) < 12 and not differing[12]
