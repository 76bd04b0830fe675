"""A singer's notes and bends follow the pitch that was sung. The model's answers are made up."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import amt
from amt.inference.options import Options
from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.music.pitch import hz_to_midi, midi_to_hz
from amt.music.timbres import INDEX, STRAY, timbre_of
from amt.stages.parts.evidence import Evidence
from amt.stages.parts.singers import with_singers

TIME_S = np.arange(6 * SAMPLE_RATE) / SAMPLE_RATE
VIBRATO = 0.4 * np.sin(2 * np.pi * 5.5 * TIME_S)
VOICE = 54
PIANO = 1


def tone(pitch, start_s=0, stop_s=np.inf, time_s=TIME_S):
    phase = 2 * np.pi * np.cumsum(midi_to_hz(pitch + 0 * time_s)) / SAMPLE_RATE
    return sum(np.sin(order * phase) / order for order in range(1, 9)) * (time_s >= start_s) * (time_s < stop_s)


def voice(*notes):
    return sum(tone(pitch + VIBRATO, start_s, stop_s) for start_s, stop_s, pitch in notes)


def followed(samples, *players, chance=0.9, options=None, **fields):
    """Each player is a program and the notes that were dealt to them. `chance` is that of a singer's being sung."""
    dealt = Notes.join(Notes(rows).replace(instrument=program, part=n) for n, (program, rows) in enumerate(players, 1))
    timbres = np.zeros((len(dealt), STRAY))
    timbres[:, INDEX["voice"]] = np.where(timbre_of(dealt.instrument) == INDEX["voice"], chance, chance / 50)
    timbres[:, INDEX["piano"]] = 1 - timbres[:, INDEX["voice"]]
    unused = np.zeros((len(dealt), 0))
    evidence = Evidence(dealt.replace(instrument=0, part=0), timbres, np.zeros(len(dealt)), unused, unused)
    performance = Performance(dealt, parts=tuple(Part(instrument=program) for program, _ in players), **fields)
    return with_singers(performance, evidence, Tape.of(samples), options or Options())


def notes_of(found, part):
    notes = found.part(part).notes
    return np.column_stack([notes.onset_s, notes.offset_s, notes.pitch])


def near(*notes):
    return pytest.approx(np.array(notes), abs=0.06)


def bend_at(found, times_s, part=1):
    bends = found.part(part).bends
    return np.append(0, bends.semitones)[bends.time_s.searchsorted(times_s, side="right")]


def test_a_scoop_and_a_vibrato_are_followed_over_a_chord():
    course = -1.1 * np.exp(-(TIME_S - 0.2).clip(min=0) / 0.2) + VIBRATO * (TIME_S > 1)
    samples = tone(57 + course, 0.2, 5.8) + 0.4 * tone(48) + 0.4 * tone(65)
    found = followed(samples, (PIANO, [(0, 6, 48), (0, 6, 65)]), (VOICE, [(0.2, 5.8, 57)]))
    assert notes_of(found, 2) == near((0.2, 5.8, 57))
    assert np.abs(bend_at(found, TIME_S, 2) - course)[(TIME_S > 0.2) & (TIME_S < 5.8)].mean() < 0.1
    assert not bend_at(found, [0.1, 5.9], 2).any()
    assert set(found.bends.part) == {2}


@pytest.mark.parametrize("tuning", [{"tuning_hz": 430.0}, {"tuning_changes": ((0.5, 430.0),)}])
def test_the_concert_pitch_is_no_bend(tuning):
    found = followed(tone(60 + 12 * np.log2(430 / 440), 1, 2), (VOICE, [(1, 2, 60)]), **tuning)
    assert not bend_at(found, np.linspace(1.05, 1.95)).any()


@pytest.mark.parametrize(("pitch", "key", "bend"), [(60.3, 60, 0.3), (60.6, 60, 0.45), (60.8, 61, -0.2)])
def test_a_note_is_nearest_to_its_key(pitch, key, bend):
    found = followed(tone(pitch, 1, 2), (VOICE, [(1, 2, 60)]))
    assert found.notes.pitch.tolist() == [key]
    assert bend_at(found, 1.5) == pytest.approx(bend)


SONG = [(0.5, 1.2, 60), (1.2, 1.7, 64), (1.7, 2.5, 62), (2.7, 3.4, 67)]
DRONE = (0, 6, 43)


def test_a_note_that_was_missed_is_found_and_one_that_was_cut_short_is_held():
    found = followed(voice(*SONG) + 0.5 * tone(43), (VOICE, [SONG[0], SONG[2], (2.7, 3.1, 67)]), (PIANO, [DRONE]))
    assert notes_of(found, 1) == near(*SONG)
    assert notes_of(found, 2) == near(DRONE)


def test_a_pitch_that_the_backing_holds_too_belongs_to_both():
    held = (0, 6, 64)
    found = followed(voice(*SONG) + 0.5 * tone(64), (VOICE, [SONG[0], *SONG[2:]]), (PIANO, [held]))
    assert notes_of(found, 1) == near(*SONG)
    assert notes_of(found, 2) == near(held)


def test_a_note_that_was_taken_for_sung_goes_back_to_the_backing():
    played = (1.2, 1.7, 70)
    samples = voice(*SONG) + 0.3 * tone(70, 1.2, 1.7)
    found = followed(samples, (VOICE, [SONG[0], played, *SONG[2:]]), (PIANO, [DRONE]))
    assert notes_of(found, 1) == near(*SONG)
    assert notes_of(found, 2) == near(DRONE, played)


@pytest.mark.parametrize("chance", [0.99, 0.01])
@pytest.mark.parametrize("backing", [(), [(PIANO, [DRONE])]])
def test_a_soft_note_and_a_repeated_one_are_kept_even_if_the_whole_voice_is_doubted(backing, chance):
    heard = [(0.5, 1, 60), (1, 1.5, 60), (2, 2.5, 65), (3, 4, 62)]
    samples = voice((0.5, 1.5, 60), heard[3]) + 0.03 * voice(heard[2])
    assert notes_of(followed(samples, (VOICE, heard), *backing, chance=chance), 1) == near(*heard)


@pytest.mark.parametrize("options", [Options(highest_pitch=63), Options(min_note_s=0.6)])
def test_found_notes_obey_the_settings(options):
    found = followed(voice(*SONG[:3]), (VOICE, [SONG[0], SONG[2]]), options=options)
    assert notes_of(found, 1) == near(SONG[0], SONG[2])


def test_several_singers_keep_their_notes_and_each_has_their_own_bends():
    high = [(1, 2, 67), (2, 3, 69)]
    low = [(1, 3, 59)]
    found = followed(0.3 * tone(np.where(TIME_S < 2, 67.3, 68.7)) + tone(58.8), (VOICE, high), (VOICE, low))
    assert notes_of(found, 1).tolist() == list(map(list, high))
    assert notes_of(found, 2).tolist() == list(map(list, low))
    assert bend_at(found, [1.5, 2.5, 3.5], 1) == pytest.approx([0.3, -0.3, 0], abs=0.11)
    assert bend_at(found, [1.5, 2.5, 3.5], 2) == pytest.approx([-0.2, -0.2, 0], abs=0.11)


def test_a_long_song_is_followed_across_blocks_and_through_a_soft_verse():
    time_s = np.arange(50 * SAMPLE_RATE) / SAMPLE_RATE
    keys = np.resize([57, 60, 64, 62, 59], 100)
    samples = tone(keys[(2 * time_s).astype(int)] + 0.3 * np.sin(35 * time_s), time_s=time_s)
    samples *= np.interp(time_s, [10, 30], [1, 0.1])
    sung = [(number / 2, number / 2 + 0.5, key) for number, key in enumerate(keys)]
    heard = [note for number, note in enumerate(sung) if number % 7 != 3]
    assert notes_of(followed(samples, (VOICE, heard), (PIANO, [DRONE])), 1) == near(*sung)


def test_silence_has_no_bends_and_other_parts_are_left_alone():
    heard = [(0, 2, 21), (2.5, 3, 127)]
    found = followed(np.zeros(SAMPLE_RATE), (VOICE, heard))
    assert notes_of(found, 1) == near(*heard)
    assert not found.bends
    assert followed(tone(60.3), (PIANO, [(1, 2, 60)]), (VOICE, [])).bends is None


@settings(max_examples=10)
@given(seed=st.integers(0, 10_000), count=st.integers(1, 12))
def test_whatever_is_heard_a_singer_has_one_note_at_a_time_within_the_recording(seed, count):
    rng = np.random.default_rng(seed)
    samples = tone(np.repeat(rng.normal(60, 2, 24), SAMPLE_RATE // 8), time_s=TIME_S[: 3 * SAMPLE_RATE])
    edges_s = np.sort(rng.uniform(0, 3, 2 * count)).reshape(count, 2)
    heard = np.column_stack([edges_s, rng.integers(56, 65, count)])
    found = followed(samples, (VOICE, heard), (PIANO, [(0, 3, 43)]), chance=rng.random(), duration_s=3.0)
    sung = found.part(1).notes
    assert (sung.onset_s[1:] >= sung.offset_s[:-1]).all()
    assert (sung.duration_s > 0).all() and sung.end_s <= 3
    assert np.abs(found.bends.semitones).max(initial=0) <= 2
    assert not bend_at(found, 3.0)


def test_a_real_singer_is_followed_through_a_backing(shared):
    path = shared / "songs/karaoke/bobon_5_10_karaoke.ogg"
    times_s, hz = np.loadtxt(path.with_suffix(".melody.tsv")).T
    found = amt.load("accurate").transcribe(path, find="parts").part("voice")
    pitch = np.zeros(len(times_s))
    for note in found.notes:
        during = (times_s >= note.onset_s) & (times_s < note.offset_s)
        pitch[during] = note.pitch + bend_at(found, times_s[during]) + hz_to_midi(found.tuning_hz) - 69
    assert np.mean(np.abs(pitch - np.where(hz > 0, hz_to_midi(hz.clip(min=1)), 0)) < 0.5) > 0.7
