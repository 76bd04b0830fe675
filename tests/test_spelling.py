"""The names of notes, against the rules of harmony and against composers' own."""

import re
import tarfile
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from written import musicxml, part, printed, score

from amt.music.pitch import pitch_named
from amt.notation.engraving.spelling import spell

IN_C = "C4 E4 G4 F4 D4 B3 C4 G4 "
IN_A_FLAT = "Ab3+C4+Eb4 Bb3+Db4+F4 Bb3+Eb4+G4 C4+Eb4+Ab4 "


@pytest.mark.parametrize(
    ("sharps", "minor", "notes"),
    [
        (0, False, IN_C + "C4 C#4 D4 D#4 E4 F4 F#4 G4 G#4 A4 B4 C5"),
        (0, False, IN_C + "C5 B4 Bb4 A4 Ab4 G4 F4 E4 Eb4 D4 C4"),
        (0, False, IN_C + "C4+E4+G4 B3+D#4+F#4 B3+E4+G4 C4+F4+Ab4 C4+E4+G4"),
        (0, False, IN_C + "Ab3+C4+Eb4+F#4 G3+B3+D4+G4"),
        (0, False, IN_C + "C3+G3+D#5 E5 G5 E5"),
        (0, True, "A3 C4 E4 D4+F4+Bb4 E4+G#4+B4 A4"),
        (3, True, "F#4 G#4 A4 C#5 B#4 C#5 E#4 F#4"),
        (5, True, "G#4 B4 D#5 A#4 F##4 G#4"),
        (-6, False, "Gb4 Ab4 Bb4 Cb5 Db5 Eb5 F5 Gb5"),
        (6, False, "F#4 G#4 A#4 B4 C#5 D#5 E#5 F#5"),
        (-4, False, IN_A_FLAT * 2 + "G#3+B3+E4 A3+C#4+F#4 B3+D#4+F#4 B3+E4+G#4 " * 6 + IN_A_FLAT * 2),
    ],
)
def test_notes_are_named_by_their_key_chord_and_direction(sharps, minor, notes):
    (written,) = printed(musicxml(score(part(notes), sharps=sharps, minor=minor)))
    assert [note.name for note in written if note.has("pitch")] == re.findall(r"[^ +]+", notes)


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 127)), min_size=1), st.integers(-7, 7), st.booleans())
def test_any_note_gets_a_name_of_its_own_pitch(notes, sharps, minor):
    halves, pitches = np.array(notes).T
    names = spell(halves / 2, pitches, np.full(len(notes), sharps), np.full(len(notes), int(minor)))
    assert (7 * names % 12 == pitches % 12).all()


def test_the_names_agree_with_those_of_the_lieder(shared):
    shares = []
    with tarfile.open(shared / "written/lieder.tar.xz", "r|xz") as archive:
        for member in islice((member for member in archive if member.name.endswith(".musicxml")), 12):
            data = archive.extractfile(member).read()
            notes = [note for notes in printed(data) for note in notes if note.has("pitch")]
            bar_quarters = max(note.start + note.length for note in notes)
            onsets = np.array([float(note.bar * bar_quarters + note.start) for note in notes])
            names = np.array(
                ["FCGDAEB".index(note["pitch/step"]) - 1 + 7 * int(note["pitch/alter"] or 0) for note in notes]
            )
            pitches = np.array([pitch_named(note.name) for note in notes])
            sharps = np.array([note.sharps for note in notes])
            shares.append(np.mean(spell(onsets, pitches, sharps, 0 * sharps) == names))
    assert np.mean(shares) > 0.97
