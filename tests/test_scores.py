"""Folders of scores for `data=rendered`, and the collections that `amt render --pack` makes of them."""

import lzma
import shutil
import tarfile
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from conftest import tune
from test_musicxml import DUET

from amt import read_notes
from amt.cli import main
from amt.data.cache import cache_folder
from amt.data.scores.collection import read_collection, write_collection
from amt.data.scores.folder import list_scores
from amt.errors import AmtError
from amt.formats import save_performance
from amt.music.events import Beats, Hits, Keys, Metres, Pedals, Tempos
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.synthesis.composing.repertoire import POP_TRACKS, Genre


def played_by(*programs, names=None):
    lines = [tune(seed=n).replace(instrument=program, part=n) for n, program in enumerate(programs, 1)]
    return Performance(Notes.join(lines), parts=tuple(map(Part, names or [""] * len(programs), programs)))


def save(performance, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    save_performance(performance, path, **options)


def listed(folder):
    return list_scores(folder, cache_folder(None))


def digests(folder):
    return [(entry.name, entry.digest) for entry in listed(folder)]


@pytest.fixture
def scores(tmp_path):
    folder = tmp_path / "scores"
    save(played_by(1), folder / "prelude.mid")
    save(played_by(41, 42, 43), folder / "strings/trio.mid")
    save(played_by(54, 1), folder / "lied.mid")
    (folder / "duet.xml").write_text(DUET)
    (folder / "settings.xml").write_text("<settings/>")
    (folder / "README.txt").write_text("Not a score.")
    with lzma.open(folder / "table.csv.xz", "wt") as file:
        file.write("id,start_ms,end_ms,instrument,note\n7,0,500,43,48\n7,500,900,43,50\n9,0,250,1,60\n")
    return folder


GENRES = {
    "duet.xml": Genre.SONATA,
    "lied.mid": Genre.ART_SONG,
    "prelude.mid": Genre.KEYBOARD,
    "strings/trio.mid": Genre.CHAMBER,
    "table.csv.xz/7": Genre.CHAMBER,
    "table.csv.xz/9": Genre.KEYBOARD,
}


def test_each_score_of_a_folder_has_its_genre(scores):
    entries = {entry.name: entry for entry in listed(scores)}
    assert {name: entry.genre for name, entry in entries.items()} == GENRES
    assert entries["table.csv.xz/7"].load().notes == Notes([(0, 0.5, 48, 0, 43), (0.5, 0.9, 50, 0, 43)])


def test_a_folder_is_read_again_only_when_it_changes(scores, monkeypatch):
    before = digests(scores)
    with monkeypatch.context() as patch:
        patch.delattr("amt.data.scores.folder.read_performance")
        assert digests(scores) == before
    save(played_by(1, 1), scores / "prelude.mid")
    assert [name for name, _ in set(digests(scores)) - set(before)] == ["prelude.mid"]


@pytest.mark.parametrize("kind", ["zip", "xztar"])
def test_an_archive_is_read_as_its_folder_is(kind, scores, tmp_path):
    archive = shutil.make_archive(tmp_path / "packed/all", kind, scores).rpartition("/")[2]
    assert digests(tmp_path / "packed") == [(f"{archive}/{name}", digest) for name, digest in digests(scores)]


def test_a_bad_archive_is_named_and_so_is_a_bad_score_in_it(tmp_path, monkeypatch):
    archive = tmp_path / "all.zip"
    archive.write_text("not an archive")
    with pytest.raises(AmtError, match=r"all\.zip: cannot be unpacked"):
        listed(tmp_path)
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("recording.wav", 100 * "x")
        zipped.writestr("inner/cut.mid", "MThd")
    with pytest.raises(AmtError, match=r"all\.zip/inner/cut\.mid: "):
        listed(tmp_path)
    monkeypatch.setattr("amt.data.scores.folder.MAX_LABEL_BYTES", 3)
    with pytest.raises(AmtError, match=r"all\.zip: inner/cut\.mid is larger than the limit"):
        listed(tmp_path)


def test_an_archive_writes_nothing_outside_its_own_folder(scores):
    with tarfile.open(scores / "all.tar", "w") as tarred:
        tarred.add(scores / "lied.mid", "../outside.mid")
    with pytest.raises(AmtError, match=r"all\.tar: cannot be unpacked.*outside"):
        listed(scores)


def test_a_pop_song_takes_the_beats_and_key_beside_it_and_its_drafts_are_passed_over(tmp_path):
    song = played_by(1, 1, 1, names=POP_TRACKS)
    save(song, tmp_path / "001/001.mid")
    save(song, tmp_path / "001/versions/001-v1.mid")
    (tmp_path / "001/beat_midi.txt").write_text("".join(f"{0.3 + n / 2} 0.0 {n % 3 == 1:.1f}\n" for n in range(8)))
    (tmp_path / "001/key_audio.txt").write_text("0.3\t4.0\tBb:min\n")
    (entry,) = listed(tmp_path)
    score = entry.load()
    assert entry.genre is Genre.POP_SONG
    assert score.beats.place.tolist() == [0, 1, 2, 3, 1, 2, 3, 1]
    assert score.metres == Metres([(0, 3, 4)])
    assert score.keys == Keys([(0, -5, True)])


def test_a_groove_is_on_its_click_and_on_general_midis_keys(tmp_path):
    hits = Hits.from_columns(0.6 * np.arange(20), np.tile([36, 22, 38, 26], 5), 90)
    save(Performance(drums=hits), tmp_path / "1_rock_100_beat_4-4.mid", tempo_bpm=100)
    save(Performance(drums=hits.select(hits.time_s < 2)), tmp_path / "2_rock_100_fill_4-4.mid", tempo_bpm=100)
    groove, fill = listed(tmp_path)
    assert (groove.genre, fill.genre) == (Genre.GROOVE, Genre.FILL)
    assert groove.load().drums.key[:4].tolist() == [36, 42, 38, 46]
    np.testing.assert_allclose(groove.load().beats.downbeats_s[:3], [0, 2.4, 4.8])


def test_a_collection_keeps_every_table_to_the_millisecond(tmp_path):
    score = replace(
        played_by(41, 1, names=["Geige", "Flügel"]),
        drums=Hits([(0.251, 38, 99)]),
        pedals=Pedals([(0.5, 1.234)]),
        beats=Beats([(0.3, 1), (0.8, 2)]),
        tempos=Tempos([(0, 97.125)]),
        metres=Metres([(0, 6, 8)]),
        keys=Keys([(0, -3, True)]),
    )
    with open(tmp_path / "a.scores.zip", "wb") as file:
        write_collection([("one", score)], file)
    (entry,) = read_collection(tmp_path / "a.scores.zip")
    loaded = entry.load()
    assert loaded.parts == score.parts and loaded.tables().keys() == score.tables().keys()
    for name, table in score.tables().items():
        np.testing.assert_allclose(list(loaded.tables()[name].columns.values()), list(table.columns.values()))


def test_pack_makes_one_file_that_stands_for_the_folder(scores, tmp_path, refused):
    expected = digests(scores)
    assert main(["render", str(scores), "--pack", "-o", str(tmp_path / "small")]) == 0
    assert digests(tmp_path / "small") == expected
    assert "scores.scores.zip" in refused("render", scores, "--pack", "-o", tmp_path / "small")
    assert "is not a folder" in refused("render", scores / "lied.mid", "--pack", "-o", tmp_path / "small")
    shutil.copy(tmp_path / "small/scores.scores.zip", scores)
    assert digests(scores) == expected


def test_a_folder_without_scores_and_a_damaged_collection_are_refused(tmp_path):
    with pytest.raises(AmtError, match="holds no scores"):
        listed(tmp_path)
    (tmp_path / "a.scores.zip").write_bytes(b"PK, and no more")
    with pytest.raises(AmtError, match=r"a\.scores\.zip: is not a collection of scores"):
        listed(tmp_path)


def test_render_plays_musicxml(tmp_path):
    (tmp_path / "duet.musicxml").write_text(DUET)
    assert main(["render", str(tmp_path / "duet.musicxml"), "-o", str(tmp_path / "out")]) == 0
    assert (
        read_notes(tmp_path / "out/duet.notes.tsv").pitch.tolist()
        == read_notes(tmp_path / "duet.musicxml").pitch.tolist()
    )
