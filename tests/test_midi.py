import io
import struct
from dataclasses import replace

import mido
import numpy as np
import pretty_midi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import amt
from amt import AmtError, Notes, Performance, read_performance, save_performance
from amt.music.events import Beats, Bends, Hits, Keys, Metres, Pedals, Tempos
from amt.music.performance import Part

TICKS_PER_S = 200


def midi_bytes(*tracks, division=TICKS_PER_S // 2):
    """From each track's events, as (seconds at 120 a minute, bytes in hexadecimal)."""
    chunks = b""
    for events in tracks:
        body = b""
        previous = 0
        for time_s, event in sorted(events, key=lambda event: event[0]):
            tick = round(time_s * TICKS_PER_S)
            body += bytes(mido.midifiles.meta.encode_variable_int(tick - previous)) + bytes.fromhex(event)
            previous = tick
        chunks += b"MTrk" + struct.pack(">I", len(body) + 4) + body + b"\0\xff\x2f\0"
    return b"MThd" + struct.pack(">IHHH", 6, 1, len(tracks), division) + chunks


def on(time_s, key=60, channel=0):
    return time_s, f"9{channel:x}{key:02x}40"


def off(time_s, key=60, channel=0):
    return time_s, f"8{channel:x}{key:02x}00"


def note(onset_s, release_s, key=60, channel=0):
    return [on(onset_s, key, channel), off(release_s, key, channel)]


def control(time_s, controller, value, channel=0):
    return time_s, f"b{channel:x}{controller:02x}{value:02x}"


def pedal(down_s, up_s, controller=64):
    return [control(down_s, controller, 127), control(up_s, controller, 0)]


def parameter(number, value):
    return [control(0, 101, 0), control(0, 100, number), control(0, 6, value)]


def exclusive(data):
    return 0, f"f0{len(bytes.fromhex(data)) + 1:02x}{data}f7"


def read(data):
    return read_performance(io.BytesIO(data), format="midi")


def write(performance, **options):
    buffer = io.BytesIO()
    save_performance(performance, buffer, "midi", **options)
    return buffer.getvalue()


def rows(notes, columns=("onset_s", "offset_s", "pitch")):
    return np.array(sorted(zip(*(getattr(notes, name).round(6) for name in columns), strict=True)))


GS_RESET = exclusive("4110421240007f0041")
SOUNDS = {
    "tempo change": ([[(0.5, "ff51030f4240")], note(0, 1)], [(0, 1.5, 60)]),
    "running status over a meta event": ([[on(0), (0.5, "ff0801 41"), (1, "3c00")]], [(0, 1, 60)]),
    "meaningless metas": ([[(0, "ff590200ff"), (0, "ff58020000"), (0, "ff5103000000"), *note(0, 1)]], [(0, 1, 60)]),
    "overlap": ([note(0, 1) + note(0.5, 1.5)], [(0, 1, 60), (0.5, 1.5, 60)]),
    "on before off": ([[on(0), on(0.5), off(0.5), off(1)]], [(0, 0.5, 60), (0.5, 1, 60)]),
    "nested on two tracks": ([note(0, 3), note(1, 2)], [(0, 3, 60), (1, 2, 60)]),
    "off on another track": ([[on(0)], [off(1), *note(2, 3, 62)]], [(0, 1, 60), (2, 3, 62)]),
    "unended": ([[on(0), *note(0.5, 1, 62)]], [(0, 1, 60), (0.5, 1, 62)]),
    "missing off": ([[on(0), *note(1, 2), *note(3, 4)]], [(0, 1, 60), (1, 2, 60), (3, 4, 60)]),
    "off sorted before its on": ([[off(1), on(1), *note(3, 4)]], [(3, 4, 60)]),
    "all notes off": ([[on(0), control(1, 123, 0), *note(2, 3, 62)]], [(0, 1, 60), (2, 3, 62)]),
    "all sound off": ([[*note(0, 1), *pedal(0, 3), control(2, 120, 0)]], [(0, 2, 60)]),
    "pedal on another track": ([pedal(0.1, 2), note(0, 0.5) + note(1, 1.5)], [(0, 1, 60), (1, 2, 60)]),
    "pedal on another port": ([[(0, "ff210101"), *pedal(0, 2)], note(0, 1)], [(0, 1, 60)]),
    "pedal on another device": ([[(0, "ff090141"), *pedal(0, 2)], [(0, "ff090142"), *note(0, 1)]], [(0, 1, 60)]),
    "sostenuto": ([note(0, 1) + pedal(0.5, 3, 66) + note(1, 2, 62)], [(0, 3, 60), (1, 2, 62)]),
    "sostenuto, then sustain": ([note(0, 1) + pedal(0.5, 3, 66) + pedal(2, 4)], [(0, 4, 60)]),
    "bend": ([[(0, "e07f7f"), *note(0, 1)]], [(0, 1, 62)]),
    "bend with a range": ([[*parameter(0, 12), (0, "e00020"), *note(0, 1)]], [(0, 1, 54)]),
    "scoop": ([[(0, "e00000"), (0.2, "e00040"), *note(0, 1)]], [(0, 1, 60)]),
    "reset": ([[(0, "e00000"), control(0, 64, 127), control(0.5, 121, 0), *note(1, 2), off(3, 1)]], [(1, 2, 60)]),
    "coarse and fine tuning": ([parameter(2, 76) + parameter(1, 96) + note(0, 1)], [(0, 1, 72.5)]),
    "unregistered parameter": ([[*parameter(2, 64), control(0, 99, 1), control(0, 6, 9), *note(0, 1)]], [(0, 1, 60)]),
    "master transposition": ([note(0, 1), [exclusive("7f7f0404003e")]], [(0, 1, 58)]),
    "master tuning": ([[exclusive("41104212400000 00040c08 28"), *note(0, 1)]], [(0, 1, 60.2)]),
    "GS key shift": ([[exclusive("411042124011164c4d"), *note(0, 1)]], [(0, 1, 72)]),
    "GS pitched channel 10": ([[exclusive("41104212401015001b"), (0, "c900"), *note(0, 1, 60, 9)]], [(0, 1, 60)]),
    "GS bank 127": ([[GS_RESET, control(0, 0, 127), (0, "c000"), *note(0, 1)]], [(0, 1, 60)]),
}


@pytest.mark.parametrize(("tracks", "expected"), SOUNDS.values(), ids=SOUNDS)
def test_labels_are_what_sounds_and_are_written_so(tracks, expected):
    performance = read(midi_bytes(*tracks))
    np.testing.assert_allclose(rows(performance.notes), expected)
    np.testing.assert_allclose(rows(read(write(performance)).notes), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("setup", "channel"),
    [
        ([], 9),
        ([control(0, 0, 0, 9), (0, "c910")], 9),
        ([exclusive("41104212401a15020f")], 10),
        ([exclusive("41104212401115 0119"), (0, "c008")], 0),
        ([control(0, 0, 127, 1), (0, "c100")], 1),
        ([GS_RESET, control(0, 0, 120, 1), (0, "c100")], 1),
        ([exclusive("43104c08020701")], 2),
    ],
)
def test_drums_are_hits_on_any_channel(setup, channel):
    performance = read(midi_bytes([*setup, on(1, 36, channel)]))
    assert performance.drums == Hits([(1, 36, 64)])
    assert not performance.notes


PLAIN = midi_bytes(note(0.5, 1))
WRAPPED = {
    "RIFF": b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + PLAIN + b"LIST",
    "unknown chunk": PLAIN[:14] + b"XFIH\0\0\0\2ab" + PLAIN[14:],
    "long header": PLAIN[:7] + b"\x08" + PLAIN[8:14] + b"\0\0" + PLAIN[14:],
    "wrong track length": PLAIN[:21] + b"\x7f" + PLAIN[22:],
    "time code": midi_bytes(note(2.5, 5), division=0xE728),
    "large division": midi_bytes(note(277.2, 554.4), division=55_440),
}


@pytest.mark.parametrize("data", WRAPPED.values(), ids=WRAPPED)
def test_files_that_players_open_are_read(data):
    np.testing.assert_allclose(rows(read(data).notes), [(0.5, 1, 60)])


def test_a_file_that_is_cut_off_anywhere_is_refused():
    data = midi_bytes(note(0, 1), note(1, 2))
    for length in range(len(data)):
        with pytest.raises(AmtError, match="the stream: is not a MIDI file, or is damaged or cut off"):
            read(data[:length])


def test_tracks_are_parts_with_their_controls():
    conductor = [(0, "ff5103 0f4240"), (0, "ff5804 06031808"), (0, "ff5902 fe01")]
    piano = [(0, "ff0305" + b"Piano".hex()), *note(0, 0.25), *pedal(0, 0.75)]
    flute = [(0, "ff0305" + "Flöte".encode("latin-1").hex()), (0, "c149"), (0, "e10060"), *note(0.75, 2, 72, 1)]
    assert read(midi_bytes(conductor, piano, flute)) == Performance(
        Notes([(0, 1.5, 60, 64, 1, 1, 0.5, 0), (1.5, 4, 73, 64, 74, 2, 4, 100)]),
        parts=(Part("Piano", 1), Part("Flöte", 74)),
        drums=Hits(),
        pedals=Pedals([(0, 1.5, 1)]),
        bends=Bends([(0, 1, 2)]),
        beats=Beats([(0, 1), (1.5, 2), (3, 1)]),
        tempos=Tempos([(0, 60)]),
        metres=Metres([(0, 6, 8)]),
        keys=Keys([(0, -2, 1)]),
    )


def test_a_files_notes_can_be_scored_and_saved_without_the_rest(tmp_path):
    (tmp_path / "duet.mid").write_bytes(midi_bytes(note(0, 1), note(0.5, 1, key=64, channel=1)))
    notes = amt.read_notes(tmp_path / "duet.mid")
    assert amt.score(notes, notes[:1])["note_recall"] == 0.5
    assert read(write(amt.Result(notes))).notes.part.tolist() == [1, 2]


def test_an_upbeat_of_an_eighth_is_no_beat():
    metres = [(0, "ff580401031808"), (0.25, "ff580403021808")]  # 1/8, and then 3/4
    notes = [event for onset_s in (0, 0.25, 0.75, 1.25, 1.75) for event in note(onset_s, onset_s + 0.2)]
    beats = read(midi_bytes(metres + notes)).beats
    assert beats.time_s.tolist() == pytest.approx([0.25, 0.75, 1.25, 1.75])
    assert beats.place.tolist() == [1, 2, 3, 1]


def test_beats_are_claimed_only_where_the_grid_is_the_musics():
    def beats(onsets_s, tempo_bpm):
        return read(write(Performance(Notes.from_columns(onsets_s, onsets_s + 0.1, 60)), tempo_bpm=tempo_bpm)).beats

    assert beats(np.arange(40) * 0.6, 100).time_s == pytest.approx(np.arange(40) * 0.6)
    assert beats(np.arange(40) * 0.5, 120) is None
    assert beats(np.arange(40) * 0.3 + 0.15, 100) is None
    assert beats(np.random.default_rng(0).uniform(0, 100, 300), 100) is None


times_s = st.integers(0, 24).map(lambda eighths: eighths / 8)
channels = st.integers(0, 1)
events = st.one_of(
    st.builds(on, times_s, st.integers(60, 62), channels | st.just(9)),
    st.builds(off, times_s, st.integers(60, 62), channels),
    st.builds(control, times_s, st.sampled_from([64, 64, 66, 67]), st.sampled_from([0, 127]), channels),
    st.builds(lambda time_s, wheel: (time_s, f"e100{wheel:02x}"), times_s, st.integers(0, 127)),
    st.builds(lambda time_s, program: (time_s, f"c0{program:02x}"), times_s, st.integers(0, 2)),
    st.builds(lambda time_s, quarter_us: (time_s, f"ff5103{quarter_us:06x}"), times_s, st.integers(200_000, 1_500_000)),
    st.builds(lambda time_s, beats: (time_s, f"ff5804{beats:02x}021808"), times_s, st.integers(2, 6)),
)


@settings(max_examples=150)
@given(st.lists(st.lists(events, min_size=8, max_size=30), min_size=1, max_size=3))
def test_any_file_sounds_the_same_when_written_again(tracks):
    first = read(midi_bytes(*tracks))
    second = read(write(first))
    columns = ("part", "pitch", "cents", "onset_s", "offset_s", "velocity", "instrument")
    np.testing.assert_allclose(rows(second.notes, columns), rows(first.notes, columns), atol=2e-3)
    assert second.parts == first.parts
    for name in ("drums", "bends", "metres"):
        for column, values in getattr(getattr(first, name), "columns", {}).items():
            np.testing.assert_allclose(getattr(getattr(second, name), column), values, atol=2e-3)
    columns += ("release_s",)
    np.testing.assert_allclose(rows(read(write(second)).notes, columns), rows(second.notes, columns), atol=2e-3)


def test_a_plain_transcription_is_one_piano_track_at_120():
    file = mido.MidiFile(file=io.BytesIO(write(Performance(Notes([(0.5, 1, 60, 70)])))))
    assert (file.type, file.ticks_per_beat) == (0, 960)
    assert list(file.tracks[0]) == [
        mido.MetaMessage("set_tempo", tempo=500_000),
        mido.Message("program_change", program=0),
        mido.Message("note_on", note=60, velocity=70, time=960),
        mido.Message("note_off", note=60, velocity=0, time=960),
        mido.MetaMessage("end_of_track"),
    ]


BAND = Performance(
    Notes([(0, 2, 60, 50, 1, 1, 0.5, 0), (1, 2, 73, 90, 41, 2, 2, 500), (2, 3, 40, 70, 34, 0, 3, 0)]),
    parts=(Part("piano", 1), Part("violin", 41)),
    drums=Hits([(0.5, 38, 100)]),
    pedals=Pedals([(0.25, 2, 1)]),
    bends=Bends([(1, 5, 2), (2, 0, 2)]),
    tempos=Tempos([(0, 60), (1, 150)]),
)


def test_another_reader_finds_tracks_releases_pedals_bends_and_drums():
    piano, violin, bass, drums = pretty_midi.PrettyMIDI(io.BytesIO(write(BAND))).instruments
    assert [(one.name, one.program) for one in (piano, violin, bass)] == [("piano", 0), ("violin", 40), ("", 33)]
    assert (piano.notes[0].end, violin.notes[0].pitch, bass.notes[0].end) == pytest.approx((0.5, 68, 3))
    assert [(change.value, change.time) for change in piano.control_changes] == [(127, 0.25), (0, pytest.approx(2))]
    assert (6, 5) in [(change.number, change.value) for change in violin.control_changes]
    assert [bend.pitch for bend in violin.pitch_bends] == [8191, 0]
    assert drums.is_drum and drums.notes[0].pitch == 38


def test_tempo_and_instrument_give_one_tempo_and_one_track():
    data = write(BAND, tempo_bpm=90, instrument=25)
    performance = read(data)
    assert len(mido.MidiFile(file=io.BytesIO(data)).tracks) == 1
    assert performance.parts == (Part("", 25),) and not performance.drums
    assert performance.tempos.quarters_per_minute == pytest.approx([90])
    np.testing.assert_allclose(rows(performance.notes), rows(BAND.notes), atol=1e-3)


def test_overlapping_notes_of_one_pitch_stay_apart_in_one_part():
    notes = Notes([(0, 3, 60), (1, 1.5, 60), (1, 2, 60), (2.5, 4, 60)])
    data = write(Performance(notes))
    theirs = [note for one in pretty_midi.PrettyMIDI(io.BytesIO(data)).instruments for note in one.notes]
    np.testing.assert_allclose(sorted((note.start, note.end, note.pitch) for note in theirs), rows(notes))
    np.testing.assert_allclose(rows(read(data).notes), rows(notes))
    assert len(read(data).parts) == 1


def test_two_hands_on_one_channel_keep_their_releases():
    performance = read(midi_bytes(note(0, 0.5) + pedal(0, 3), note(1, 1.5)))
    assert performance.notes.offset_s.tolist() == [1, 3]
    assert read(write(performance)) == performance


def test_notes_end_when_they_did_whatever_the_pedal_says():
    notes = Notes.from_columns([0, 0], [1, 4], [60, 64], release_s=[0.5, 0.5])
    np.testing.assert_allclose(rows(read(write(Performance(notes, pedals=Pedals([(0, 2)])))).notes), rows(notes))


@pytest.mark.parametrize(
    ("onsets_s", "given", "heard"),
    [([0, 1, 2], [60.07, 61.5, 62], [60.07, 61.5, 62]), ([0, 0, 0], [60.07, 63.5, 66.7], [60, 63.5, 66.7])],
)
def test_fractional_pitches_are_bent(onsets_s, given, heard):
    notes = Notes.from_columns(onsets_s, np.add(onsets_s, 1), given)
    assert read(write(Performance(notes))).notes.pitch == pytest.approx(heard)


def test_more_parts_than_channels_go_on_further_ports():
    numbers = np.arange(1, 41)
    notes = Notes.from_columns(0, numbers, 60, 64, numbers, numbers)
    parts = tuple(Part(f"player {number}", number) for number in numbers.tolist())
    performance = read(write(Performance(notes, parts=parts, drums=Hits([(1, 36, 64)]))))
    assert (performance.notes, performance.parts, performance.drums) == (notes, parts, Hits([(1, 36, 64)]))


@pytest.mark.parametrize(("hours", "tempo_bpm", "error_s"), [(1, None, 3e-4), (3, None, 2e-3), (24, 1000, 6e-3)])
def test_long_files_stay_within_ten_million_ticks(hours, tempo_bpm, error_s):
    notes = Notes([(0.1234, 1, 60), (hours * 3600 - 1.2345, hours * 3600, 62)])
    data = write(Performance(notes), tempo_bpm=tempo_bpm)
    assert sum(message.time for message in mido.MidiFile(file=io.BytesIO(data)).tracks[0]) < 1e7
    np.testing.assert_allclose(rows(read(data).notes), rows(notes), rtol=0, atol=error_s)


@pytest.mark.parametrize("first_s", [0, 0.05, 0.4, 7.3])
@pytest.mark.parametrize(
    ("places", "metres"),
    [
        ([1, 2, 3] * 4, None),
        ([4] + [1, 2, 3, 4] * 3, Metres([(0, 4, 4)])),
        ([2] + [1, 2] * 5, Metres([(0, 6, 8)])),
        ([1, 2, 3, 4] * 2 + [1, 2] + [1, 2, 3, 4, 1], None),
    ],
)
def test_beats_become_the_grid_and_no_note_moves(first_s, places, metres):
    rng = np.random.default_rng(0)
    gaps_s = rng.uniform(0.5, 0.8, len(places))
    gaps_s[6] = 20  # a pause
    beats = Beats.from_columns(first_s + np.cumsum(gaps_s) - gaps_s[0], places)
    notes = Notes.from_columns(beats.time_s, beats.time_s + 0.3, 60)
    data = write(Performance(notes, beats=beats, metres=metres))
    np.testing.assert_allclose(rows(read(data).notes), rows(notes), atol=2e-3)
    theirs = pretty_midi.PrettyMIDI(io.BytesIO(data))
    assert np.abs(beats.time_s[:, None] - theirs.get_beats()).min(axis=1).max() < 2e-3
    on_bar_lines = np.abs(beats.time_s[:, None] - theirs.get_downbeats()).min(axis=1) < 2e-3
    assert on_bar_lines[1:].tolist() == (beats.place == 1)[1:].tolist()
    ours = read(data).beats
    nearest = np.abs(beats.time_s[:, None] - ours.time_s).argmin(axis=1)
    assert ours.place[nearest].tolist() == places


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tempos": Tempos([(1, 2)])}, "the tempo of 2 at 1 s"),
        ({"metres": Metres([(0, 5, 7)])}, "the metre 5/7"),
        ({"bends": Bends([(0, 200)])}, "a bend of 200 semitones"),
        ({"drums": Hits([(-1, 36)])}, "the drum hit at -1 s"),
    ],
)
def test_what_midi_cannot_hold_is_named(change, message):
    with pytest.raises(AmtError, match=message):
        write(replace(BAND, **change))


def test_real_files_have_the_notes_of_another_reader_and_survive(shared):
    for path in [shared / "formats/rwc/RM-C024C.MID", *sorted(shared.glob("performances/asap/*.mid"))[:3]]:
        performance = read_performance(path)
        theirs = [note for one in pretty_midi.PrettyMIDI(str(path)).instruments for note in one.notes]
        np.testing.assert_allclose(performance.notes.onset_s, sorted(note.start for note in theirs), atol=1e-6)
        assert read(write(performance)) == performance


@pytest.mark.parametrize("tuning_hz", [392, 415, 432.5, 447, 580])
def test_the_concert_pitch_tunes_every_channel_and_leaves_the_keys(tuning_hz):
    notes = Notes([(0, 1, 69, 80, 41, 1), (0, 1, 57, 80, 43, 2), (2, 3, 69, 80, 41, 1)])
    buffer = io.BytesIO()
    save_performance(Performance(notes, tuning_hz=tuning_hz, tuning_changes=((1.5, 443.0),)), buffer, "midi")
    ours = read_performance(io.BytesIO(buffer.getvalue()), format="midi")
    assert (ours.notes, ours.bends) == (notes, Bends())
    assert (ours.tuning_hz, ours.tuning_changes) == (tuning_hz, ((1.5, 443.0),))

    unmarked = buffer.getvalue().replace(b"amt: A", b"other ")
    heard = read_performance(io.BytesIO(unmarked), format="midi").notes
    assert 440 * 2 ** ((heard.pitch - 69) / 12) == pytest.approx([tuning_hz / 2, tuning_hz, 443], rel=4e-4)
    messages = mido.MidiFile(file=io.BytesIO(buffer.getvalue()))
    assert [message.note for message in messages if message.type == "note_on"] == [69, 57, 69]
