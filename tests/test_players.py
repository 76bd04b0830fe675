"""Parts and drums as users meet them: the settings, the result and every file. The stages here are stand-ins."""

import io
import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import matplotlib.image
import mido
import numpy as np
import pretty_midi
import pytest
import soundfile
from conftest import pieces_of, play, write_piece

import amt
from amt import AmtError, Notes, Performance, Result
from amt.cli import main
from amt.metrics.instruments import stream_metrics
from amt.music.events import Bends, Hits, Pedals
from amt.music.performance import Part, named

ONSETS_S = 0.3 + 0.5 * np.arange(4)
HIGH = Notes.from_columns(ONSETS_S, ONSETS_S + 0.4, [72, 74, 76, 77], 80, 41, 1)
LOW = Notes.from_columns(ONSETS_S, ONSETS_S + 0.4, [52, 53, 55, 57], 80, 43, 2)
DUET = Notes.join([HIGH, LOW])
HITS = Hits([(0.5, 36, 100), (1.0, 38, 90), (1.0, 46, 60)])
TRIO = Result(
    Notes([(0, 1, 67, 80, 41, 1), (0, 0.8, 67, 70, 41, 2), (1, 2, 64, 70, 41, 2), (0, 2, 48, 60, 43, 3)]),
    duration_s=3.0,
    parts=(Part("Violin 1", 41), Part("Violin 2", 41), Part("Cello", 43)),
    drums=HITS,
)
"""Its violins begin in unison."""


class StandIn:
    """Hears `HITS`, or gives the notes above middle C to the first player and the rest to the last."""

    def __init__(self, task, calls):
        self.task = task
        self.calls = calls
        self.scorer = SimpleNamespace(learned=frozenset())

    def __call__(self, performance, tape, options):
        self.calls.append((self.task, round(tape.duration_s, 2)))
        if self.task == "drums":
            return replace(performance, drums=HITS)
        programs = np.array(options.parts or (41, 42))
        part = np.where(performance.notes.pitch > 60, 1, len(programs))
        notes = performance.notes.replace(part=part, instrument=programs[part - 1])
        notes = Notes.join([notes, notes[-1:].replace(part=len(programs), instrument=programs[-1])])  # a unison
        return replace(performance, notes=notes, parts=tuple(Part(instrument=int(one)) for one in programs))


@pytest.fixture
def calls(monkeypatch):
    """Each stage that has run, with the seconds of audio that it was given."""
    calls = []
    builders = {task: lambda task=task: StandIn(task, calls) for task in ("parts", "drums")}
    monkeypatch.setattr("amt.runtime.loading._shipped_stages", lambda device, exported: builders)
    return calls


@pytest.fixture
def song(tmp_path):
    soundfile.write(tmp_path / "song.wav", play(DUET, 44100), 44100)
    return tmp_path / "song.wav"


def transcribe(*arguments):
    assert main(["transcribe", "--model", "fast", *map(str, arguments)]) == 0


def written(performance, format, **options):
    buffer = io.BytesIO()
    amt.save_performance(performance, buffer, format, **options)
    buffer.seek(0)
    return buffer


def tracks(path):
    """Each one's name, program from 1, and number of notes, as mido reads them."""
    rows = []
    for track in mido.MidiFile(file=path if isinstance(path, io.BytesIO) else io.BytesIO(path.read_bytes())).tracks:
        program = next((message.program + 1 for message in track if message.type == "program_change"), None)
        rows.append((track.name, program, sum(message.type == "note_on" for message in track)))
    return [row for row in rows if row != ("", None, 0)]


def test_the_command_says_who_plays_and_gives_each_a_track(calls, song, capsys):
    transcribe(song)
    assert "9 notes (Violin, Viola) and 3 drum hits ->" in capsys.readouterr().out
    assert tracks(song.with_suffix(".mid")) == [("Violin", 41, 4), ("Viola", 42, 5), ("Drums", None, 3)]
    assert calls == [("drums", 2.7), ("parts", 2.7)]


def test_told_players_get_tracks_in_their_order_even_without_notes(calls, song):
    transcribe(song, "--parts", "Violin,41,tenor sax", "--find", "parts")
    assert tracks(song.with_suffix(".mid")) == [("Violin 1", 41, 4), ("Violin 2", 41, 0), ("Tenor saxophone", 67, 5)]


@pytest.mark.parametrize(
    ("flags", "stages", "expected"),
    [
        (["--find", "notes"], [], [("", 1, 8)]),
        (["--instrument", "nylon guitar"], [], [("", 25, 8)]),
        (["--instrument", "25", "--find", "parts,drums"], ["drums", "parts"], [("", 25, 8)]),
        (["--find", "notes,drums", "--lowest-pitch", "C4"], ["drums"], [("", 1, 4), ("Drums", None, 3)]),
        (["--find", "drums"], ["drums"], [("Drums", None, 3)]),
    ],
)
def test_only_what_is_asked_for_is_found(calls, song, flags, stages, expected):
    transcribe(song, *flags)
    assert [task for task, _ in calls] == stages
    assert tracks(song.with_suffix(".mid")) == expected


@pytest.mark.parametrize(
    ("given", "programs"),
    [
        ("violin, Violin II ,vla,violoncello", (41, 41, 42, 43)),
        (["2 trumpets", "french_horn", 58, "Double-Bass"], (57, 57, 61, 58, 44)),
        ("soprano,alto,tenor,bass", (53, 53, 53, 53)),
        ("vocals,guitar,bass,drums", (53, 26, 34)),
    ],
)
def test_players_are_named_as_musicians_name_them(given, programs):
    assert amt.Options(parts=given).parts == programs


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--parts", "violin,claronet"], "no instrument 'claronet'; the nearest names are clarinet, "),
        (["--instrument", "chello"], "the nearest names are cello, "),
        (["--instrument", "drums"], "cannot play notes"),
        (["--parts", "129"], "from 1 to 128, not 129"),
        (["--parts", "65 violins"], "at most 64 players"),
        (["--parts", ","], "--parts must name at least one player"),
        (["--parts", "violin", "--find", "notes"], "--find must include parts"),
        (["--find", "lyrics"], "--find takes some of notes, parts, drums, beats, not 'lyrics'"),
    ],
)
def test_bad_settings_are_refused_before_any_work(refused, flags, message):
    assert message in refused("transcribe", "missing.wav", "--model", "missing.pt", *flags)


def test_a_note_model_is_no_stage(refused, song):
    assert "fast: finds notes, and a stage must find one of drums, parts, beats" in refused(
        "transcribe", song, "--stage", "fast"
    )


def test_each_recording_of_a_batch_has_its_own_tape(calls, song, tmp_path):
    soundfile.write(tmp_path / "short.wav", play(HIGH[:1]), 16000)
    transcribe(tmp_path, "--format", "drums,tsv")
    assert calls == [("drums", 1.2), ("parts", 1.2), ("drums", 2.7), ("parts", 2.7)]
    assert amt.read_performance(tmp_path / "song.drums.tsv").drums == HITS


def test_stages_leave_frames_and_streams_as_they_are(calls, song):
    model = amt.load("fast")
    alone = model.transcribe(song, find=("notes",))
    assert (alone.parts, alone.drums, calls) == ((), None, [])
    assert written(model.transcribe(song), "f0").read() == written(alone, "f0").read()
    with pytest.raises(AmtError, match="a stream gives only notes"):
        model.stream(16000, parts=["violin"])


def test_a_part_is_taken_out_by_name_instrument_or_number(tmp_path):
    trio = replace(TRIO, activity=TRIO.notes, pedals=Pedals([(0, 1, 3)]), bends=Bends([(0, 0.1, 1), (1, 0.2, 2)]))
    second = trio.part("violin 2")
    assert [note.pitch for note in second.notes] == [67, 64]
    assert (second.parts, second.drums, second.duration_s) == ((Part("Violin 2", 41),), None, 3)
    assert (second.pedals, second.bends) == (Pedals(), Bends([(1, 0.2, 1)]))
    assert trio.part("Violoncello") == trio.part("cello") == trio.part(3)
    assert (trio.part("drums").drums, len(trio.part("Drums").notes)) == (HITS, 0)
    second.save(tmp_path / "second.mid")
    assert tracks(tmp_path / "second.mid") == [("Violin 2", 41, 2)]
    assert max(len(line.split()) for line in written(second, "f0")) == 2


@pytest.mark.parametrize("name", ["viola", "violin", "cello 2", "", 0, 4])
def test_an_unknown_part_is_refused_with_those_there_are(name):
    with pytest.raises(AmtError, match=r"choose from Violin 1, Violin 2, Cello, Drums$"):
        TRIO.part(name)


def test_a_unison_is_a_note_for_each_player_but_one_note_on_one_instrument():
    theirs = pretty_midi.PrettyMIDI(written(TRIO, "midi")).instruments
    assert [(one.name, one.notes[0].pitch, one.is_drum) for one in theirs] == [
        ("Violin 1", 67, False),
        ("Violin 2", 67, False),
        ("Cello", 48, False),
        ("Drums", 36, True),
    ]
    (piano,) = pretty_midi.PrettyMIDI(written(TRIO, "midi", instrument="piano")).instruments
    assert sorted((note.pitch, note.start, note.end) for note in piano.notes) == [(48, 0, 2), (64, 1, 2), (67, 0, 1)]


@pytest.mark.parametrize("programs", [[41] * 20 + [42] * 6 + [43, 44, 74], list(range(1, 41)), [41] * 130])
def test_more_parts_than_channels_keep_their_programs_and_lengths(programs):
    numbers = np.arange(1, len(programs) + 1)
    parts = named([Part(instrument=program) for program in programs])
    orchestra = Performance(Notes.from_columns(0, numbers, 60, 64, programs, numbers), parts=parts, drums=HITS)
    *theirs, drums = pretty_midi.PrettyMIDI(written(orchestra, "midi")).instruments
    expected = [(part.name, part.instrument, number) for number, part in enumerate(parts, 1)]
    assert [(one.name, one.program + 1, round(one.notes[0].end, 3)) for one in theirs] == expected and drums.is_drum
    ours = amt.read_performance(written(orchestra, "midi"), format="midi")
    assert (ours.notes, ours.parts, ours.drums) == (orchestra.notes, parts, HITS)
    changes = {
        (one.channel, one.program) for one in mido.MidiFile(file=written(orchestra, "midi")) if "prog" in one.type
    }
    assert len(changes) == 15 or len(set(programs)) > 15  # so a synthesiser without ports has the right ones too


def test_parts_and_drums_survive_conversion(tmp_path):
    TRIO.save(tmp_path / "a.json")
    assert vars(amt.read_performance(tmp_path / "a.json")) == vars(TRIO)
    for source, target in [("a.json", "a.mid"), ("a.mid", "a.tsv"), ("a.mid", "a.drums.tsv"), ("a.tsv", "b.mid")]:
        assert main(["convert", str(tmp_path / source), str(tmp_path / target)]) == 0
    assert tracks(tmp_path / "b.mid") == tracks(tmp_path / "a.mid")[:3]
    assert amt.read_performance(tmp_path / "a.drums.tsv").drums == HITS
    assert sorted(np.loadtxt(tmp_path / "a.tsv")[:, 4:].tolist()) == [[41, 1], [41, 2], [41, 2], [43, 3]]


ROWS = ["1\t2\t64\t0\t41", "0\t1\t67\t0\t41", "0\t2\t48\t0\t43"]


@pytest.mark.parametrize(
    ("table", "players", "names"),
    [
        (ROWS, "2\n1\n3\n", ["Cello", "Violin 1", "Violin 2"]),
        (ROWS, "\ufeffPlayer\r\n\r\n2.0\r\n1.0\r\n3.0\r\n", ["Cello", "Violin 1", "Violin 2"]),
        (ROWS, "player\nBo\nAnn Lee\nCy", ["Cy", "Ann Lee", "Bo"]),
        (ROWS, "Ann Lee\nann\xa0lee \nCy", ["Cy", "Ann Lee", "Ann Lee"]),
        ([f"{row}\t{part}" for row, part in zip(ROWS, "213", strict=True)], "9", ["Cello", "Violin 1", "Violin 2"]),
        (
            ["start,end,note,track,instrument", "1,2,E4,Bo,Violin", "0,1,G4,Ann,vn", "0,2,C3,Cy,cello"],
            "",
            ["Cy", "Ann", "Bo"],
        ),
    ],
)
def test_players_are_read_row_by_row(tmp_path, table, players, names):
    (tmp_path / "a.notes.tsv").write_text("\n".join(table))
    (tmp_path / "a.players").write_bytes(players.encode())
    labels = amt.read_performance(tmp_path / "a.notes.tsv")
    assert [labels.parts[part - 1].name for part in labels.notes.part] == names
    assert labels.notes.instrument.tolist() == [43, 41, 41]


@pytest.mark.parametrize("players", ["1\n2\n", "1\n2\n3\n1\n", "Ann\nBo\nCy\nAnn", "player\n1\n2"])
def test_players_that_do_not_fit_their_notes_are_refused(tmp_path, players):
    (tmp_path / "a.notes.tsv").write_text("\n".join(ROWS))
    (tmp_path / "a.players").write_text(players)
    with pytest.raises(AmtError, match=r"a\.notes\.tsv: has 3 notes, but the \.players file beside it names"):
        amt.read_notes(tmp_path / "a.notes.tsv")


def test_a_sixth_column_of_something_else_is_passed_over(tmp_path):
    (tmp_path / "a.notes.tsv").write_text("\n".join(f"{row}\t0.93" for row in ROWS))
    assert amt.read_performance(tmp_path / "a.notes.tsv").parts == ()


def test_the_picture_has_a_colour_for_each_part_names_and_a_lane_for_drums():
    figure = TRIO.plot()
    roll, lane = figure.axes
    (legend,) = figure.legends
    assert [text.get_text() for text in legend.get_texts()] == ["Violin 1", "Violin 2", "Cello"]
    assert {label.get_text(): label.get_position()[1] for label in roll.get_yticklabels()}["G4"] == 67
    assert [stroke.mean(axis=0).tolist() for stroke in lane.collections[0].get_segments()] == [[0.5, 0], [1, 1], [1, 2]]
    pixels = matplotlib.image.imread(io.BytesIO(figure._repr_png_()))[::-1]
    for patch, point in zip(legend.get_patches(), [(0.5, 67.2), (0.5, 66.8), (0.5, 48)], strict=True):
        x, y = roll.transData.transform(point).astype(int)
        assert pixels[y, x] == pytest.approx(patch.get_facecolor(), abs=0.01)


@pytest.mark.filterwarnings("error")
def test_the_picture_takes_any_name_and_stops_growing():
    odd = replace(TRIO, parts=(Part("$\\frac$", 41), Part("_第二", 41), Part("\udcff", 43)))
    shapes = [matplotlib.image.imread(written(replace(odd, duration_s=s), "png")).shape for s in (360, 3600)]
    assert shapes[0] == shapes[1]


def test_the_sonification_tells_parts_apart_and_plays_the_drums():
    notes = Notes([(0, 1, 69, 80, 41, 1), (1, 2, 69, 80, 41, 2)])
    samples, rate = soundfile.read(written(Performance(notes, drums=Hits([(3, 36), (9.99, 42)])), "wav"))
    first, second, rest, kick, hat = (np.abs(np.fft.rfft(samples[s * rate :][:rate], rate)) for s in (0, 1, 2, 3, 10))
    assert first.argmax() == second.argmax() == 440 and first[880] > 10 * second[880]
    assert not rest.any() and kick.argmax() < 100 and hat.argmax() > 5000


def test_streams_are_paired_one_to_one_whatever_their_instruments():
    swapped = DUET.replace(part=3 - DUET.part, instrument=1)
    assert stream_metrics(DUET, swapped)["stream_f1"] == 1
    assert stream_metrics(DUET, DUET.replace(part=1))["stream_f1"] == 0.5
    assert stream_metrics(DUET, Notes.join([HIGH, LOW[:1], LOW[1:].replace(part=3)]))["stream_f1"] == 7 / 8
    assert stream_metrics(DUET.replace(part=0), swapped)["stream_f1"] == 1


def evaluate(out, root, *overrides):
    assert main(["evaluate", f"run_dir={out}", "data=folder", f"data.root={root}", "report=false", *overrides]) == 0
    return json.loads((out / "metrics.json").read_text())


def test_an_evaluation_scores_the_stages_where_labels_allow_and_the_notes_without_them(calls, tmp_path):
    root = tmp_path / "set"
    write_piece(root / "duet.wav", DUET)
    write_piece(root / "plain.wav")
    soundfile.write(root / "solo.wav", play(HIGH[:3]), 16000)
    (root / "solo.program").write_text("41")
    (root / "duet.drums.tsv").write_text("0.5\tkick\n1.0\tsnare\n")
    metrics = evaluate(tmp_path / "all", root, "checkpoint=fast")
    expected = {"instrument_f1": 8 / 17, "stream_f1": 16 / 17, "drum_f1": 4 / 5, "solo_accuracy": 3 / 4}
    assert {name: metrics["test"][name] for name in expected} == pytest.approx(expected)
    assert len(calls) == 4 and metrics["lacking"] == {}

    alone = evaluate(tmp_path / "alone", root, "checkpoint=fast", "find=notes")["test"]
    assert len(calls) == 4 and alone.items() < metrics["test"].items() and alone["note_precision"] == 1
    again = evaluate(tmp_path / "again", root, f"estimates={tmp_path / 'all/predictions'}")["test"]
    assert again == {name: value for name, value in metrics["test"].items() if "average" not in name}
    assert amt.score(root / "duet.notes.tsv", tmp_path / "all/predictions/duet.notes.txt")["drum_f1"] == 4 / 5
    told = evaluate(tmp_path / "told", root, "checkpoint=fast", "tell_parts=true")["test"]
    assert (told["instrument_f1"], told["solo_accuracy"]) == pytest.approx((16 / 17, 1))


@pytest.mark.parametrize(("activity", "rows"), [(None, 4), (TRIO.notes, 3)], ids=["labels", "transcription"])
def test_midi_brings_its_parts_and_unisons_to_mirex_notes_beside_it(tmp_path, activity, rows):
    trio = replace(TRIO, activity=activity)
    write_piece(tmp_path / "set/a.wav", trio.notes)
    for name in ("a.mid", "a.notes.txt"):
        trio.save(tmp_path / "theirs" / name)
    assert len(np.loadtxt(tmp_path / "theirs/a.notes.txt")) == rows
    test = evaluate(tmp_path / "out", tmp_path / "set", f"estimates={tmp_path / 'theirs'}")["test"]
    assert test["note_f1"] == test["instrument_f1"] == test["stream_f1"] == 1
    direct = amt.score(TRIO, trio)
    assert (direct["note_recall"], direct["stream_f1"]) == (rows / 4, 1)


def test_a_flat_singers_midi_agrees_with_the_notes_beside_it(tmp_path):
    sung = Result(HIGH.replace(instrument=53), tuning_hz=432.0, bends=Bends([(0, -0.4, 1)]))
    write_piece(tmp_path / "set/a.wav", sung.notes)
    for name in ("a.mid", "a.notes.txt"):
        sung.save(tmp_path / "theirs" / name)
    assert evaluate(tmp_path / "out", tmp_path / "set", f"estimates={tmp_path / 'theirs'}")["test"]["stream_f1"] == 1


@pytest.mark.parametrize("group", ["recordings/urmp", "songs/solos"])
def test_instruments_and_streams_score_as_in_the_independent_scorer(shared, tmp_path, group):
    rng = np.random.default_rng(0)
    root = shared / group
    for piece in pieces_of("folder", root):
        labels = piece.labels()
        notes = labels.notes or DUET.replace(instrument=labels.parts[0].instrument)
        player = np.unique(notes.player, return_inverse=True)[1]
        part = np.where(rng.random(len(notes)) < 0.7, player, rng.integers(6, size=len(notes)))
        programs = np.resize(np.append(notes.instrument[np.unique(player, return_index=True)[1]][1:], 60), 6)
        Result(notes.replace(part=part + 1, instrument=programs[part])).save(tmp_path / f"{piece.name}.mid")
    ours = evaluate(tmp_path / ".out", root, f"estimates={tmp_path}")["test"]
    scorer = [sys.executable, shared / "tools/score_music.py", root.parent, tmp_path, "--json", "--group", root.name]
    theirs = json.loads(subprocess.check_output(scorer))["mean"]
    names = {"instrument": "instrument_f1", "stream": "stream_f1", "named": "solo_accuracy"}
    expected = {key: theirs[name] for name, key in names.items() if name in theirs}
    assert expected and {key: ours[key] for key in names.values() if key in ours} == pytest.approx(expected)
