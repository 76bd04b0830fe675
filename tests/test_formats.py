import contextlib
import io

import mido
import mir_eval
import numpy as np
import pytest
from conftest import as_rows
from hypothesis import given
from hypothesis import strategies as st

from amt import AmtError, Notes, Result, read_notes
from amt.cli import main
from amt.formats import cells
from amt.formats.multi_f0 import read_multi_f0
from amt.music.grid import frame_times, piano_roll

EXPECTED = Notes([(0.5, 1.25, 61), (1.0, 2.0, 58), (2.5, 3.0, 69)])
CLEAN = "0.5\t1.25\t61\n1.0\t2.0\t58\n2.5\t3.0\t69\n"
FORMS = {
    "clean": CLEAN,
    "commas": CLEAN.replace("\t", ", "),
    "decimal commas": CLEAN.replace("\t", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace("\t", "  ").replace(".", ","),
    "quoted decimal commas": '"0,5","1,25",61\n1,2,58\n"2,5",3,69',
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "latin title": "Étude in C, op. 10 no. 1\n\n".encode("cp1252") + CLEAN.encode(),
    "empty rows and columns": "\t\t\t\n\t" + CLEAN.replace("\n", "\t\n\n\t"),
    "header in any order": "My notes;;\n;;\nPITCH;Offset (s);onset_s\n61;1,25;0,5\n58;2;1\n69;3;2,5\n",
    "durations in ms": "start (ms),duration (ms),note\n500,750,C#4\n1000,1000,Bb3\n2500,500,a4\n",
    "hz by header": "onset offset frequency\n0.5 1.25 277.183\n1 2 233.082\n2.5 3 440\n",
    "audacity": "0.500000\t1.250000\tC#4\n\\\t100.0\t900.0\n1.000000\t2.000000\tBb3\n2.500000\t3.000000\t69\n",
    "comments": "# made by hand\n# onset offset pitch\n" + CLEAN.replace("\t", " "),
    "unsorted": "".join(reversed(CLEAN.splitlines(keepends=True))),
}


def saved(folder, name, contents):
    (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder / name


@pytest.mark.parametrize("name", ["a.notes.tsv", "a.csv"])
@pytest.mark.parametrize("contents", FORMS.values(), ids=FORMS)
def test_every_form_of_a_table_reads_like_the_clean_one(tmp_path, name, contents):
    np.testing.assert_allclose(as_rows(read_notes(saved(tmp_path, name, contents))), as_rows(EXPECTED), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.tsv", CLEAN + "3\tsoon\t60\n", r"a.tsv, line 4: the offset 'soon'"),
        ("a.tsv", "0.1\tO.4\t60\n" + CLEAN, "line 1: the offset"),
        ("a.tsv", "oops\t0.4\t60\n" + CLEAN, "line 1: the onset"),
        ("a.tsv", CLEAN + "3\t\t60\n", "line 4: the offset is missing"),
        ("a.tsv", CLEAN + "3\tnan\t60\n", "line 4"),
        ("a.tsv", CLEAN + "3\t0.5\t60\n", "line 4: the note ends before"),
        ("a.tsv", "0.5\t1\n", "line 1: expected onset, offset and pitch"),
        ("a.tsv", "<html>Not found</html>", "line 1"),
        ("a.tsv", b"\0\1\2\xff" * 9, "not a text file"),
        ("a.csv", "onset,velocity,pitch\n1,2,60\n", "the header needs"),
        ("a.notes.tsv", "0.5\t1\t440\n", "line 1: .*data.pitch_unit"),
        ("a.notes.txt", CLEAN, "Hz or MIDI numbers; set data.pitch_unit"),
        ("a.csv", "0.5,1,82.41\n1,2,110\n", "Hz or MIDI numbers"),
        ("a.csv", "22050,44100,60\n", "samples or milliseconds; set data.time_unit"),
        ("a.f0.txt", "0.00\t440\n0.01\tloud\n", "line 2: 'loud'"),
        ("a.mid", b"MThd\0\0\0\6\0\1", "not a MIDI file"),
        ("a.csv", "0,5,1,25,61\n", "below any instrument"),
        ("a.jams", "{}", "not a JAMS file"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, name, contents, message):
    with pytest.raises(AmtError, match=message):
        read_notes(saved(tmp_path, name, contents))


@pytest.mark.parametrize("row", ["1,200.5\t1,201.25\t60", "1.200,5;1.201,25;60", "1\xa0200,5;1\xa0201,25;60"])
def test_thousands_separators_are_read(tmp_path, row):
    assert read_notes(saved(tmp_path, "a.csv", row)) == Notes([(1200.5, 1201.25, 60)])


@pytest.mark.parametrize("mark", [",", ".", "'", " ", "\xa0"])
@pytest.mark.parametrize("end", [44_100, 2_205_000])
def test_thousands_separators_in_samples_are_not_decimal_marks(tmp_path, mark, end):
    path = saved(tmp_path, "a.csv", f"0;441;60\n22_050;{end:_};62\n".replace("_", mark))
    assert read_notes(path, time_unit="44100") == Notes([(0, 0.01, 60), (0.5, end / 44100, 62)])


def test_milliseconds_with_a_mark_are_read_or_refused(tmp_path):
    def read(row):
        return read_notes(saved(tmp_path, "a.csv", f"onset (ms);offset (ms);pitch\n{row};60"))

    assert read("500.000;1500.000") == read("500;1,500.000") == read("500;1'500") == Notes([(0.5, 1.5, 60)])
    with pytest.raises(AmtError, match="1,500 may hold a decimal mark or a thousands separator"):
        read("500;1,500")
    with pytest.raises(AmtError, match="may hold a decimal mark"):
        read_notes(saved(tmp_path, "a.csv", "12.500;50.250;60"), time_unit="100")


def test_a_header_alone_holds_no_notes(tmp_path):
    assert read_notes(saved(tmp_path, "a.csv", "onset,offset,pitch\n")) == Notes()


def test_settings_settle_units(tmp_path):
    assert read_notes(saved(tmp_path, "a.csv", "22050,44100,110\n"), "hz", "44100") == Notes([(0.5, 1, 45)])


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "MAX_ROWS", 2)
    with pytest.raises(AmtError, match="limit of 2 rows"):
        read_notes(saved(tmp_path, "a.tsv", CLEAN))


@pytest.mark.parametrize("form", [str, lambda text: "Time;F0\r\n" + text.replace("\t", ";").replace(".", ",")])
def test_multi_f0_may_leave_out_silent_frames(tmp_path, form):
    Result(EXPECTED, EXPECTED, 4.0).save(tmp_path / "full.f0.txt")
    sparse = "".join(line for line in (tmp_path / "full.f0.txt").read_text().splitlines(keepends=True) if "\t" in line)
    full, thin = (
        read_multi_f0(path).at(frame_times(4))
        for path in (tmp_path / "full.f0.txt", saved(tmp_path, "a.f0.txt", form(sparse)))
    )
    assert full.frame.tolist() == thin.frame.tolist() and full.pitch.tolist() == thin.pitch.tolist()
    np.testing.assert_allclose(as_rows(thin.to_notes()), as_rows(EXPECTED), atol=1e-6)


separate_notes = st.dictionaries(
    st.integers(21, 108), st.tuples(st.integers(0, 5000), st.integers(5, 3000), st.integers(1, 127))
).map(
    lambda rows: Notes(
        [(on / 1000 + 1e-4, (on + length) / 1000 + 1e-4, pitch, force) for pitch, (on, length, force) in rows.items()]
    )
)


def by_pitch(notes):
    return as_rows(notes)[np.argsort(notes.pitch)]


@given(separate_notes, st.sampled_from([40, 97.5, 120, 300]))
def test_every_writer_reads_back(tmp_path_factory, notes, tempo):
    folder = tmp_path_factory.mktemp("written")
    for name, columns in (("a.notes.tsv", 4), ("a.notes.txt", 3), ("a.mid", 4)):
        Result(notes, notes, 8.5).save(folder / name, tempo_bpm=tempo)
        np.testing.assert_allclose(
            by_pitch(read_notes(folder / name))[:, :columns], by_pitch(notes)[:, :columns], atol=0.004
        )
    Result(notes, notes, 8.5).save(folder / "a.f0.txt")
    times, hz = mir_eval.io.load_ragged_time_series(str(folder / "a.f0.txt"))
    np.testing.assert_allclose(times, np.arange(850) / 100)
    assert [np.rint(mir_eval.util.hz_to_midi(row)).tolist() for row in hz] == [
        np.flatnonzero(row).tolist() for row in piano_roll(notes, frame_times(8.5))
    ]


def midi_bytes(*tracks, ticks=100):
    buffer = io.BytesIO()
    mido.MidiFile(type=int(len(tracks) > 1), ticks_per_beat=ticks, tracks=list(map(mido.MidiTrack, tracks))).save(
        file=buffer
    )
    return buffer.getvalue()


def on(note, time, velocity=64, channel=0):
    return mido.Message("note_on", note=note, velocity=velocity, time=time, channel=channel)


def pedal(value, time):
    return mido.Message("control_change", control=64, value=value, time=time)


@pytest.mark.parametrize(
    ("tracks", "expected"),
    [
        ([[mido.MetaMessage("set_tempo", tempo=1_000_000, time=100)], [on(60, 0), on(60, 200, 0)]], [(0, 1.5, 60)]),
        ([[on(60, 0), on(60, 100), on(60, 100, 0), on(60, 100, 0)]], [(0, 1, 60), (0.5, 1.5, 60)]),
        ([[on(60, 0), on(60, 100), on(60, 0, 0), on(60, 100, 0)]], [(0, 0.5, 60), (0.5, 1, 60)]),
        ([[on(60, 0), on(62, 100), on(62, 100, 0)]], [(0, 1, 60), (0.5, 1, 62)]),
        ([[on(36, 0, channel=9), on(60, 0), on(36, 100, 0, 9), on(60, 0, 0)]], [(0, 0.5, 60)]),
        (
            [[pedal(127, 10), pedal(0, 390)], [on(60, 0), on(60, 50, 0), on(60, 150), on(60, 50, 0)]],
            [(0, 1, 60), (1, 2, 60)],
        ),
    ],
    ids=["tempo change", "overlap", "on before off", "unended", "drums", "pedal on another track"],
)
def test_midi_files_read_right(tmp_path, tracks, expected):
    np.testing.assert_allclose(as_rows(read_notes(saved(tmp_path, "a.MID", midi_bytes(*tracks))))[:, :3], expected)


def test_midi_with_smpte_time(tmp_path):
    contents = midi_bytes([on(60, 500), on(60, 1000, 0)], ticks=-25 * 256 + 40)
    assert as_rows(read_notes(saved(tmp_path, "a.mid", contents)))[0, :2].tolist() == [0.5, 1.5]


SEEDS = {
    "a.csv": FORMS["header in any order"].encode(),
    "a.f0.txt": b"0.00\t440\t220\n0.01\n0.05\t110\n",
    "a.mid": midi_bytes(
        [mido.MetaMessage("set_tempo"), mido.MetaMessage("key_signature"), pedal(99, 0), on(60, 5), on(60, 9, 0)]
    ),
    "a.jams": b'{"annotations":[{"namespace":"note_midi","data":[{"time":1,"duration":2,"value":60}]}]}',
}


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files_are_read_or_refused_but_never_crash(tmp_path, name):
    rng = np.random.default_rng(0)
    for _ in range(400):
        contents = bytearray(SEEDS[name])
        for position in rng.integers(len(contents), size=rng.integers(1, 4)):
            contents[position : position + rng.integers(3)] = rng.choice(
                [bytes([rng.integers(256)]), b"9e9", b"-", b'"', b"\n", b";"]
            )
        with contextlib.suppress(AmtError):
            notes = read_notes(saved(tmp_path, name, bytes(contents)))
            assert np.isfinite(as_rows(notes)).all() and (notes.duration_s > 0).all()


def test_convert_translates_both_ways_and_keeps_existing_files(tmp_path, refused):
    paths = [str(tmp_path / name) for name in ("a.notes.tsv", "a.f0.txt", "a.notes.txt")]
    saved(tmp_path, "a.notes.tsv", CLEAN)
    assert main(["convert", *paths[:2]]) == main(["convert", *paths[1:]]) == 0
    np.testing.assert_allclose(as_rows(read_notes(paths[2])), as_rows(EXPECTED), atol=1e-3)
    assert "--force" in refused("convert", paths[2], paths[0])


def test_maps_midi_with_its_pedal_equals_its_text_labels(shared):
    text, midi = (read_notes(shared / f"formats/maps/MAPS_MUS-scn15_12_ENSTDkCl.{suffix}") for suffix in ("txt", "mid"))
    rolls = [piano_roll(notes, frame_times(text.end_s)) for notes in (text, midi)]
    assert len(text) == len(midi) and (rolls[0] & rolls[1]).sum() > 0.995 * (rolls[0] | rolls[1]).sum()


@pytest.mark.parametrize(
    ("labels", "known"),
    [
        ("bach10/01-AchGottundHerr/01-AchGottundHerr-GTNotes.mat", "bach10/01-AchGottundHerr"),
        ("guitarset/annotation/00_BN1-129-Eb_solo.jams", "guitarset/00_BN1-129-Eb_solo"),
    ],
)
def test_research_formats_equal_independent_conversions(shared, labels, known):
    ours, theirs = read_notes(shared / "formats" / labels), read_notes(shared / f"recordings/{known}.notes.tsv")
    ours = ours.replace(onset_s=ours.onset_s.round(4), pitch=ours.pitch.round())
    np.testing.assert_allclose(
        *(sorted(as_rows(notes)[:, :3].round(4).tolist()) for notes in (ours, theirs)), atol=1e-3
    )


def test_musicnet_times_are_samples(shared):
    assert read_notes(shared / "formats/musicnet/test_labels/1819.csv")[0] == (28126 / 44100, 46046 / 44100, 70, 0, 72)
