"""From a model's answers to parts. The answers are made up, so that each test decides what is clear and what is not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.timbres import ALL_SEATS, INDEX, IS_LINE, MOST_SEATS, STRAY, TIMBRES, first_seat
from amt.stages.parts import with_parts
from amt.stages.parts.evidence import Evidence

WINDS = ("flute", "oboe", "clarinet", "bassoon", "horn")


def line(pitches, step_s=0.5, start_s=0.0):
    onset_s = start_s + step_s * np.arange(len(pitches))
    return Notes.from_columns(onset_s, onset_s + 0.95 * step_s, np.array(pitches))


def program(name):
    return TIMBRES[INDEX[name]].program


def heard(*players):
    """Each player, from the highest down, is their notes and the names that the model hesitates between."""
    notes = Notes.join([own.replace(part=number) for number, (own, _) in enumerate(players, 1)])
    player = notes.part - 1
    timbres = np.array([[timbre.name in names for timbre in TIMBRES] for _, names in players]) + 1e-3
    timbres /= timbres.sum(axis=1, keepdims=True)
    in_a_line = timbres @ IS_LINE > 0.5
    seats = np.full((len(notes), ALL_SEATS), 0.02)
    seats[np.arange(len(notes)), first_seat(in_a_line.sum()) + (in_a_line.cumsum() - 1).clip(min=0)[player]] = 0.98
    return Evidence(
        notes=notes.replace(part=0),
        timbres=timbres[player],
        stray=np.full(len(notes), 0.01),
        lines=np.tile(np.arange(MOST_SEATS + 1) == in_a_line.sum(), (len(notes), 1)).astype(float),
        all_seats=seats,
    )


def dealt(evidence, told=()):
    """Each part's program and pitches."""
    found = with_parts(Performance(evidence.notes), evidence, tuple(map(program, told)))
    return [
        (part.instrument, found.notes.pitch[found.notes.part == number].tolist())
        for number, part in enumerate(found.parts, 1)
    ]


HIGH = [72, 74, 76, 77, 76, 74, 72, 71] * 3
MIDDLE = [64, 65, 67, 69, 67, 65, 64, 62] * 3
LOW = [48, 50, 52, 53, 55, 43, 48, 55] * 3


def test_a_trio_gets_its_instruments_from_the_highest_down():
    evidence = heard((line(HIGH), ["flute"]), (line(MIDDLE), ["viola"]), (line(LOW), ["cello"]))
    assert dealt(evidence) == [(program("flute"), HIGH), (program("viola"), MIDDLE), (program("cello"), LOW)]


def test_a_solo_stays_one_part_although_some_notes_sound_like_another_instrument():
    evidence = heard((line(HIGH), ["oboe"]))
    evidence.timbres[::6] = np.eye(STRAY)[INDEX["trumpet"]]
    evidence.timbres[3] = np.eye(STRAY)[INDEX["piano"]]
    assert dealt(evidence) == [(program("oboe"), HIGH)]


def test_streams_are_right_where_instruments_are_unclear():
    evidence = heard((line(HIGH), WINDS), (line(MIDDLE), WINDS), (line(LOW), WINDS))
    assert [pitches for _, pitches in dealt(evidence)] == [HIGH, MIDDLE, LOW]


def test_timbre_follows_players_who_cross():
    rising = list(range(60, 84, 2))
    falling = list(range(83, 59, -2))
    evidence = heard((line(rising), ["violin"]), (line(falling), ["clarinet"]))
    evidence.all_seats[:] = 0.5
    assert dealt(evidence, ["violin", "clarinet"]) == [(program("violin"), rising), (program("clarinet"), falling)]


def test_a_voice_is_told_from_its_piano():
    chords = Notes.join([line(MIDDLE), line(LOW), line([pitch + 7 for pitch in HIGH])])
    evidence = heard((line(HIGH), ["voice"]), (chords, ["piano"]))
    assert dealt(evidence) == [(program("voice"), HIGH), (program("piano"), chords.pitch.tolist())]


def test_a_unison_belongs_to_both_players():
    lower = line(MIDDLE)[np.arange(len(MIDDLE)) != 6]
    evidence = heard((line(HIGH), ["oboe"]), (lower, ["clarinet"]))
    (shared,) = np.flatnonzero(evidence.notes.onset_s == 3.0)
    evidence.all_seats[shared, first_seat(2) + 1] = 0.9
    assert dealt(evidence) == [(program("oboe"), HIGH), (program("clarinet"), [*MIDDLE[:6], HIGH[6], *MIDDLE[7:]])]


def test_told_players_are_obeyed_in_their_order_whatever_is_heard():
    evidence = heard((line(HIGH), ["flute"]), (line(LOW), ["bassoon"]))
    assert dealt(evidence, ["cello", "violin"]) == [(program("cello"), LOW), (program("violin"), HIGH)]


def test_of_two_on_one_instrument_the_first_is_the_higher():
    evidence = heard((line(HIGH), ["violin"]), (line(MIDDLE), ["violin"]))
    assert dealt(evidence, ["violin", "violin"]) == [(program("violin"), HIGH), (program("violin"), MIDDLE)]


def test_no_line_is_lost_where_the_model_hears_too_few_players():
    evidence = heard((line(HIGH), ["horn"]), (line(MIDDLE), ["horn"]), (line(LOW), ["horn"]))
    evidence.lines[:] = np.arange(MOST_SEATS + 1) == 1
    assert [pitches for _, pitches in dealt(evidence)] == [HIGH, MIDDLE, LOW]


def test_a_piano_keeps_every_note_as_it_was():
    notes = Notes.join([line(HIGH, 0.1), line(MIDDLE, 0.7), line(LOW, 1.1)])
    evidence = heard((notes, ["piano"]))
    found = with_parts(Performance(notes), evidence, ()).notes
    assert found == notes.replace(instrument=1, part=1)


@pytest.mark.parametrize("told", [(), ("violin",) * 20, ("piano", "piano", "flute")])
def test_a_single_note_is_kept(told):
    assert sum(len(pitches) for _, pitches in dealt(heard((line([72]), ["flute"])), told)) == 1


@given(seed=st.integers(0, 10_000), count=st.integers(1, 60), told=st.lists(st.sampled_from(list(INDEX)), max_size=8))
def test_whatever_is_heard_no_note_is_made_up_and_winds_play_one_at_a_time(seed, count, told):
    rng = np.random.default_rng(seed)
    onset_s = rng.uniform(0, 8, count).round(1)
    notes = Notes.from_columns(onset_s, onset_s + rng.uniform(0.05, 2, count), rng.permutation(88)[:count] + 21)
    widths = {"instrument": STRAY + 1, "lines": MOST_SEATS + 1, "seat": ALL_SEATS}
    answers = {name: rng.normal(0, 4, (count, width)) for name, width in widths.items()}
    found = with_parts(Performance(notes), Evidence.of(notes, answers), tuple(map(program, told)))

    starts = set(zip(found.notes.onset_s, found.notes.pitch, strict=True))
    assert starts <= set(zip(notes.onset_s, notes.pitch, strict=True))
    assert not told or [part.instrument for part in found.parts] == list(map(program, told))
    plays = [next(one.plays for one in TIMBRES if one.program == part.instrument) for part in found.parts]
    if set(plays) != {"line"}:
        assert len(starts) == count
    for number, how in enumerate(plays, 1):
        own = found.notes[found.notes.part == number]
        assert how != "line" or (own.onset_s[1:] >= own.offset_s[:-1]).all()
