import numpy as np
import pytest
from conftest import as_rows

from amt import AmtError, Notes, Result, read_notes, read_performance
from amt.formats.text import cells
from amt.music.grid import frame_times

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
    "numbered rows": "#,start (ms),end (ms),pitch\n1,500,1250,61\n2,1000,2000,58\n3,2500,3000,69\n",
    "numbered last": "onset;#;offset;pitch\n0,5;1;1,25;61\n1;2;2;58\n2,5;3;3;69\n",
    "pandas index": ",onset,offset,pitch\n0,0.5,1.25,61\n1,1,2,58\n2,2.5,3,69\n",
    "commented header": "#\tonset\toffset\tpitch\n1\t2\t58\n0.5\t1.25\t61\n2.5\t3\t69\n",
    "spaced thousands": "onset (ms)\toffset (ms)\tpitch\n500\t1 250\t61\n1 000\t2 000\t58\n2 500\t3 000\t69\n",
    "markdown fence": "```tsv\n" + CLEAN + "```\n",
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
        ("a.notes.tsv", "0.5\t1\t440\n", "line 1: .*pitch_unit"),
        ("a.notes.txt", CLEAN, "Hz or MIDI numbers; set pitch_unit"),
        ("a.csv", "0.5,1,82.41\n1,2,110\n", "Hz or MIDI numbers"),
        ("a.csv", "22050,44100,60\n", "samples or milliseconds; set time_unit"),
        ("a.f0.txt", "0.00\t440\n0.01\tloud\n", "line 2: 'loud'"),
        ("a.csv", "0,5,1,25,61\n", "below any instrument"),
        ("a.csv", "onset,offset,pitch,velocity\n1,2,60,200\n", "line 2: the velocity is outside"),
        ("a.f0.txt", "time,f0\nn/a,440\n0.01,440\n", "line 2: the time 'n/a'"),
        ("a.f0.txt", "time,midi\n0,60.5\n", "no column of frequencies"),
        ("a.f0.txt", "0.00\t440\t3\n", "line 1: 3 Hz is outside"),
        ("a.f0.txt", "0,00 1 318,51\n", "line 1: 1 Hz is outside"),
        ("a.f0.txt", "0\t440\n10\t440\n20\t440\n", "a.f0.txt: the times may be .* set time_unit"),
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
    full = read_performance(tmp_path / "full.f0.txt").frames.at(frame_times(4))
    thin = read_performance(saved(tmp_path, "a.f0.txt", form(sparse))).frames.at(frame_times(4))
    assert full.frame.tolist() == thin.frame.tolist() and full.pitch.tolist() == thin.pitch.tolist()
    np.testing.assert_allclose(as_rows(thin.to_notes()), as_rows(EXPECTED), atol=1e-6)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (("0.5", "1"), [63.5, 127]),
        (("1.0", "1.0"), [127, 127]),
        (("0,001", "0"), [1, 0]),
        (("64.5", "80.0"), [64.5, 80]),
        (("1", "1"), [1, 1]),
        (("70", ""), [70, 0]),
        (("300", "20"), [0, 0]),
    ],
)
def test_velocities_may_have_a_fraction_or_run_from_0_to_1(tmp_path, written, expected):
    path = saved(tmp_path, "a.tsv", "0.5\t1\t60\t{}\n1\t2\t62\t{}\n".format(*written))
    assert read_notes(path).velocity.tolist() == expected


@pytest.mark.parametrize(
    ("header", "row", "time_unit"),
    [
        ("time,frequency,confidence", "{s},1318.51,0.9", None),
        ("", "{s},1318.51,0.9", None),
        ("confidence,frequency,time", "0.9,1318.51,{s}", None),
        ("time,soprano,remark", "{s},1318.51,checked", None),
        (",time,confidence,f0,voiced", "{index},{s},87,1318.51,True", None),
        ("#\tTime (ms)\tF0 (Hz)\tAmplitude", "{index}\t{ms}\t1318.51\t55", None),
        ("", "{s}\t1 318,51", None),
        ("", "{s};1\xa0318,51", None),
        ("", "{ms}\t1318.51", "ms"),
        ("", "{samples}\t1318.51", "44100"),
    ],
)
def test_every_form_of_multi_f0_gives_its_frames_and_notes(tmp_path, header, row, time_unit):
    rows = [row.format(index=index, s=index / 100, ms=10 * index, samples=441 * index) for index in range(20)]
    performance = read_performance(saved(tmp_path, "a.f0.txt", "\n".join([header, *rows])), time_unit=time_unit)
    np.testing.assert_allclose(performance.frames.times_s, np.arange(20) / 100)
    np.testing.assert_allclose(performance.frames.pitch, [88] * 20, atol=1e-3)
    np.testing.assert_allclose(as_rows(performance.notes), [(0, 0.2, 88, 0, 0)])


def test_unvoiced_frames_are_silent(tmp_path):
    path = saved(tmp_path, "a.f0.txt", "time,f0,voiced_flag\n0,440,1\n0.01,440,0\n0.02,440,False\n")
    assert read_notes(path) == Notes([(0, 0.01, 69)])
