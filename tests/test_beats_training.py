"""What the beats stage learns from, and its recipe."""

import json
import lzma

import numpy as np
import pytest
import torch

import amt
from amt.cli import main
from amt.data.batches import BatchSettings
from amt.data.beats.composed import composed
from amt.data.beats.examples import BeatBatches
from amt.data.beats.library import Library, LibrarySettings
from amt.data.beats.playing import played
from amt.data.scores.published import musicnet_table
from amt.music.events import Beats, Metres
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.stages.beats.clock import BEAT_FRAMES, Clock
from amt.stages.beats.outputs import PERIODS

TINY = ["model.channels=8", "model.slow_channels=8", "batch.excerpts=2", "batch.frames=128", "validation_s=60"]


def crotchets(count=64, per_bar=4):
    time_s = np.arange(count) / 2
    return Performance(
        Notes.from_columns(time_s, time_s + 0.5, 60 + np.arange(count) % 12),
        beats=Beats.from_columns(time_s, np.arange(count) % per_bar + 1),
        metres=Metres([(0, per_bar, 4)]),
    )


@pytest.mark.parametrize("seed", range(5))
def test_beats_move_with_the_notes_that_are_played_on_them(seed):
    take = played(np.random.default_rng(seed), crotchets(), freedom=1.5)
    assert take.notes.onset_s == pytest.approx(take.beats.time_s, abs=0.07)
    assert np.log(np.diff(take.beats.time_s)).std() > 0.08


def test_a_hymns_beats_all_have_notes_that_start_or_are_held():
    hymn = composed(np.random.default_rng(0), "hymn", ())
    chords_s = np.unique(hymn.notes.onset_s)
    assert np.isin(hymn.beats.time_s.round(6), chords_s.round(6)).mean() > 0.6
    assert np.diff(hymn.beats.time_s).max() > np.median(np.diff(hymn.beats.time_s))


def test_a_clock_that_follows_the_tempo_gives_every_beat_as_many_frames():
    beats_s = np.array([1, 1.5, 2.5, 2.75])
    clock = Clock.following(beats_s[:-1], np.diff(beats_s), start_s=1)
    assert clock.frames(beats_s) == pytest.approx(BEAT_FRAMES * np.arange(4), abs=1e-6)
    assert clock.seconds(clock.frames(beats_s + 7)) == pytest.approx(beats_s + 7)


def test_a_batch_depends_on_its_step_alone_and_its_targets_agree():
    def batches():
        return BeatBatches(Library([], LibrarySettings(None, {}, {"hymn": 1}, 4), 0), BatchSettings(6, 384), seed=0)

    used = batches()
    used[0]
    batch = used[1]
    assert all(map(torch.equal, batch, batches()[1]))
    for cues, beat, period in zip(batch.cues.numpy(), batch.beat.numpy(), batch.period.numpy(), strict=True):
        frames = np.flatnonzero((beat > 0.6) & (beat >= np.roll(beat, 1)) & (beat > np.roll(beat, -1)))
        assert cues[frames, 0].mean() > 2 * cues[:, 0].mean()
        assert PERIODS[period[frames[:-1] + 2].argmax(axis=1)] == pytest.approx(np.diff(frames), rel=0.15)


@pytest.mark.parametrize(("lengths", "quarters"), [([1, 0.5, 0.5], 1), ([1, 0.5], 1.5)])
def test_places_in_the_score_give_beats_in_simple_and_compound_time(tmp_path, lengths, quarters):
    places = np.append(0, np.cumsum(lengths * 100))
    ms = np.rint(500 * places + 300 * np.sin(places / 5)).astype(int)
    rows = [f"7,{start},{stop},1,60,{place}" for start, stop, place in zip(ms, ms[1:], places, strict=False)]
    (tmp_path / "a.csv.xz").write_bytes(lzma.compress("\n".join(["header", *rows]).encode()))
    beats = musicnet_table(tmp_path / "a.csv.xz")[7].beats
    assert beats.time_s[:90] == pytest.approx(np.interp(quarters * np.arange(90), places, ms) / 1000)


def test_the_recipe_trains_on_a_folder_of_midi_and_its_model_takes_the_stages_place(tmp_path):
    (tmp_path / "scores").mkdir()
    for number in range(6):
        amt.save_performance(crotchets(64 + number, per_bar=3), tmp_path / f"scores/{number}.mid")
    run = tmp_path / "run"
    recipe = ["experiment=beats", f"data.root={tmp_path / 'scores'}", f"run_dir={run}", "trainer.max_steps=3"]
    assert main(["train", *recipe, *TINY, "logger=none"]) == 0
    assert set(json.loads((run / "metrics.json").read_text())["test"]) == {"beat_f1", "downbeat_f1", "score"}
    assert main(["export", str(run), "-o", str(tmp_path / "beats.onnx")]) == 0
    own = amt.load("fast", stages=tmp_path / "beats.onnx").stages_for(amt.Options())["beats"]
    assert own.scorer.signature.other_heads["period"] == len(PERIODS)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["data=synthetic"], "use experiment=beats"),
        (["+data.styles.polka=1"], "data.styles needs"),
        (["task=notes"], "frontend=cues hears no audio"),
    ],
)
def test_other_data_is_refused(tmp_path, refused, overrides, message):
    assert message in refused("train", "experiment=beats", f"run_dir={tmp_path / 'run'}", *overrides)
