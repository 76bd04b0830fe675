import contextlib
import io
import json
import subprocess
import sys
from dataclasses import replace

import mir_eval
import numpy as np
import pytest
from conftest import as_rows
from hypothesis import given
from hypothesis import strategies as st

import amt.audio
import amt.formats
from amt import AmtError, Notes, Performance, Result, read_notes, read_performance, save_performance
from amt.cli import main
from amt.formats import base, format_of, label_suffixes, writable_formats
from amt.music.events import Beats, Bends, Hits, Keys, Metres, Pedals, Tempos
from amt.music.grid import MultiF0, frame_times, piano_roll
from amt.music.performance import Part

NOTES = Notes([(0.5, 1.25, 61), (1.0, 2.0, 58), (2.5, 3.0, 69)])
FULL = Performance(
    NOTES.replace(velocity=[10, 64.5, 127], instrument=[41, 1, 41], part=[1, 2, 1], release_s=[1.25, 1 + 1 / 3, 3]),
    activity=NOTES,
    duration_s=3.5,
    tuning_hz=442.0,
    tuning_changes=((2.2, 435.0),),
    parts=(Part("Flöte", 41), Part("piano", 1)),
    drums=Hits([(0.5, 36, 90)]),
    pedals=Pedals([(1.1, 2.0, 2)]),
    bends=Bends([(0.6, 0.25, 1), (0.7, 0.0, 1)]),
    beats=Beats([(0.5, 1), (1.0, 2)]),
    tempos=Tempos([(0, 90)]),
    metres=Metres([(0, 3, 4)]),
    keys=Keys([(0, -2, 1)]),
)


def saved(folder, name, contents):
    (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return folder / name


def written(performance, format):
    buffer = io.BytesIO()
    save_performance(performance, buffer, format)
    return buffer.getvalue()


NEW_FORMAT = """
from amt.formats.base import Format
from amt.music.notes import Notes
from amt.music.performance import Performance

def read(source):
    return Performance(Notes([(second, second + 1, key) for second, key in enumerate(source.data)]))

def write(performance, file, options):
    file.write(bytes(performance.notes.key.tolist()))

FORMATS = [Format("tune", ".tune.txt", read, write)]
"""


@pytest.fixture
def new_format(tmp_path, monkeypatch):
    """As if one more file lay in amt/formats."""
    (tmp_path / "formats").mkdir()
    (tmp_path / "formats/tune.py").write_text(NEW_FORMAT)
    monkeypatch.setattr(amt.formats, "__path__", [*amt.formats.__path__, str(tmp_path / "formats")])
    amt.formats.formats.cache_clear()
    yield
    amt.formats.formats.cache_clear()
    sys.modules.pop("amt.formats.tune", None)


def test_a_new_format_is_one_new_file(tmp_path, new_format):
    Result(NOTES).save(tmp_path / "a.tune.txt")
    assert (tmp_path / "a.tune.txt").read_bytes() == bytes([61, 58, 69])
    assert main(["convert", str(tmp_path / "a.tune.txt"), str(tmp_path / "a.mid")]) == 0
    assert read_notes(tmp_path / "a.mid").pitch.tolist() == [61, 58, 69]
    assert main(["notate", str(tmp_path / "a.mid"), "-o", str(tmp_path / "out"), "--format", "tune"]) == 0
    assert (tmp_path / "out/a.tune.txt").read_bytes() == bytes([61, 58, 69])
    assert ".tune.txt" in label_suffixes()


def test_the_table_imports_no_large_library():
    code = "import sys, amt.formats; amt.formats.formats(); print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "amt.formats.picture" in imported
    assert not imported & {"scipy", "matplotlib", "pydantic", "torch", "av"}


def test_files_of_notes_may_be_as_long_as_recordings():
    assert base.MAX_HOURS == amt.audio.MAX_HOURS


def test_names_say_formats():
    names = ["a.F0.txt", "a.txt", "a.MIDI", "Notes_1_vn_01_Jupiter.txt", "Notes_1_of_2.txt", "a.json", "a.doc"]
    assert list(map(format_of, names)) == ["f0", "notes", "midi", "urmp", "notes", "json", None]
    assert ".notes.json" in label_suffixes() and ".json" not in label_suffixes()


@pytest.mark.parametrize("format", ["midi", "f0", "notes", "tsv", "json"])
def test_streams_serve_as_paths(tmp_path, format):
    path = tmp_path / f"a{amt.formats.suffix_of(format)}"
    save_performance(FULL, path)
    assert written(FULL, format) == path.read_bytes()
    with open(path, "rb") as file:
        assert read_notes(file) == read_performance(io.BytesIO(path.read_bytes()), format=format).notes
    assert len(read_notes(path)) == 3


@pytest.mark.parametrize("format", writable_formats())
def test_every_format_holds_silence(format):
    assert written(Performance(duration_s=0.5), format) is not None


def test_json_reads_back_without_loss(tmp_path):
    save_performance(FULL, tmp_path / "a.json")
    assert read_performance(tmp_path / "a.json") == FULL
    save_performance(Performance(drums=Hits()), tmp_path / "a.json")
    assert read_performance(tmp_path / "a.json") == Performance(drums=Hits())


def test_multi_f0_keeps_its_frequencies_through_json():
    text = b"0.00\t446.00\n0.01\t220.00\t431.50\n0.02\n"
    stored = written(read_performance(io.BytesIO(text), format="f0"), "json")
    assert written(read_performance(io.BytesIO(stored), format="json"), "f0").startswith(text)


def test_a_unison_is_one_frequency_in_multi_f0():
    assert written(Performance(Notes([(0, 0.01, 68.9), (0, 0.01, 69.1)])), "f0") == b"0.00\t440.00\n"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": None}, "is JSON of another kind"),
        ({"version": 2}, "has format version 2"),
        ({"chords": []}, "is damaged"),
        ({"notes": {"onset_s": [1], "offset_s": [0], "pitch": [60]}}, "the note at 1 s"),
        ({"notes": {"onset_s": [1, 2], "offset_s": [3], "pitch": [60]}}, "the columns of notes"),
        ({"parts": [{}]}, "there is no part 2"),
        ({"tuning_hz": 0}, "a tuning of 0 Hz"),
        ({"duration_s": "long"}, "is damaged"),
        ({"beats": {"time_s": [1e999]}}, "the time inf s among the beats"),
        ({"frames": {"times_s": [0], "frame": [5], "pitch": [60]}}, "the times, frames and pitches"),
    ],
)
def test_wrong_json_is_named(tmp_path, change, message):
    path = saved(tmp_path, "a.json", json.dumps(json.loads(written(FULL, "json")) | change))
    with pytest.raises(AmtError, match=f"a.json: {message}"):
        read_performance(path)


@pytest.mark.parametrize("name", ["a.mid", "a.f0.txt", "a.notes.txt", "a.notes.tsv", "a.png", "a.wav"])
@pytest.mark.parametrize("note", [(1, 2, 127.6), (1, 2, -1), (-1, 2, 60), (1, 1e5, 60), (1, np.inf, 60)])
def test_what_a_format_cannot_hold_is_refused_by_name(tmp_path, name, note):
    with pytest.raises(AmtError, match=f"{name}: the note of pitch {note[2]} from {note[0]} to"):
        save_performance(Performance(Notes([(0, 1, 60), note])), tmp_path / name)
    assert not list(tmp_path.iterdir())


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


SEEDS = {
    "tsv": b"My notes;;\n;;\nPITCH;Offset (s);onset_s;velocity\n61;1,25;0,5;0,5\n58;2;1;1\n",
    "f0": b"time\tf0\n0.00\t440\t220\n0.01\n0.05\t110\n",
    "midi": written(FULL, "midi"),
    "json": written(replace(FULL, frames=MultiF0.from_notes(NOTES, np.array([0.5, 1.0]))), "json"),
    "jams": b'{"annotations":[{"namespace":"note_midi","data":[{"time":1,"duration":2,"value":60}]}]}',
}


@pytest.mark.parametrize("format", SEEDS)
def test_damaged_files_are_read_or_refused_but_never_crash(format):
    """What is read can be written as MIDI, or is refused there."""
    rng = np.random.default_rng(0)
    texts = [b"9e9", b"-", b'"', b"\n", b";", b"0", b"7", b"[]"]
    read = 0
    for _ in range(400):
        contents = bytearray(SEEDS[format])
        for position in rng.integers(len(contents), size=rng.integers(1, 4)):
            if format == "midi" or rng.random() < 0.2:
                contents[position % len(contents)] = rng.integers(256)
            else:
                contents[position : position + rng.integers(3)] = texts[rng.integers(len(texts))]
        with contextlib.suppress(AmtError):
            performance = read_performance(io.BytesIO(contents), format=format)
            assert np.isfinite(as_rows(performance.notes)).all()
            written(performance, "midi")
            read += 1
    assert 0 < read < 400


def test_convert_translates_both_ways_and_keeps_existing_files(tmp_path, refused):
    paths = [str(tmp_path / name) for name in ("a.notes.tsv", "a.f0.txt", "a.notes.txt")]
    Result(NOTES).save(paths[0])
    assert main(["convert", *paths[:2]]) == main(["convert", *paths[1:]]) == 0
    np.testing.assert_allclose(as_rows(read_notes(paths[2])), as_rows(NOTES), atol=1e-3)
    assert "--force" in refused("convert", paths[2], paths[0])
    assert "must end in one of" in refused("convert", paths[0], tmp_path / "a.jams")
    assert "set --pitch-unit" in refused("convert", saved(tmp_path, "b.csv", "0,1,82.41"), tmp_path / "b.mid")


def test_convert_keeps_all_of_a_midi_file_through_json(tmp_path):
    paths = [str(tmp_path / name) for name in ("a.mid", "b.json", "c.mid")]
    save_performance(FULL, paths[0])
    assert main(["convert", *paths[:2]]) == main(["convert", *paths[1:]]) == 0
    assert read_performance(paths[2]) == read_performance(paths[0])
    assert read_performance(paths[2]).parts == FULL.parts


def test_urmp_is_known_by_its_name(tmp_path):
    performance = read_performance(saved(tmp_path, "Notes_2_vc_01_Jupiter.txt", "2.000\t\t110.000\t\t0.250\n"))
    assert performance == Performance(Notes([(2, 2.25, 45, 0, 43, 1)]), parts=(Part("cello", 43),))


def test_jams_gives_parts_beats_and_keys(tmp_path):
    def annotation(namespace, *values):
        data = [{"time": time, "duration": 1, "value": value} for time, value in enumerate(values)]
        return {"namespace": namespace, "data": data}

    annotations = [
        annotation("note_midi", 60.25),
        annotation("note_midi", 64),
        annotation("beat", 3, 1, None),
        annotation("key_mode", "Eb:major", "F#:minor"),
    ]
    performance = read_performance(saved(tmp_path, "a.jams", json.dumps({"annotations": annotations})))
    assert performance.notes == Notes([(0, 1, 60.25, 0, 0, 1), (0, 1, 64, 0, 0, 2)])
    assert performance.beats == Beats([(0, 3), (1, 1), (2, 0)])
    assert performance.keys == Keys([(0, -3, 0), (1, 3, 1)])
    with pytest.raises(AmtError, match="is not a JAMS file"):
        read_notes(saved(tmp_path, "a.jams", "{}"))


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
    ours = read_notes(shared / "formats" / labels)
    theirs = read_notes(shared / f"recordings/{known}.notes.tsv")
    assert set(ours.instrument) == set(theirs.instrument)
    ours = ours.replace(onset_s=ours.onset_s.round(4), pitch=ours.pitch.round())
    np.testing.assert_allclose(
        *(sorted(as_rows(notes)[:, :3].round(4).tolist()) for notes in (ours, theirs)), atol=1e-3
    )


def test_musicnet_times_are_samples(shared):
    assert read_notes(shared / "formats/musicnet/test_labels/1819.csv")[0] == (28126 / 44100, 46046 / 44100, 70, 0, 72)


def test_known_faults_read_right_and_survive_midi(shared):
    answers = [*shared.glob("faults/midi/*.expected.tsv"), *shared.glob("faults/tables/*.expected.tsv")]
    assert answers
    for answer in answers:
        (path,) = set(answer.parent.glob(answer.name.replace("expected.tsv", "*"))) - {answer}
        performance = read_performance(path)
        for notes in (
            performance.notes,
            read_performance(io.BytesIO(written(performance, "midi")), format="midi").notes,
        ):
            np.testing.assert_allclose(as_rows(notes)[:, :3], as_rows(read_notes(answer))[:, :3], atol=1e-3)
