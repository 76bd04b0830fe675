import pickle
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import torch
from conftest import as_rows, pieces_of, play, tune, write_piece

from amt import AmtError, Notes, Result
from amt.data.augmentation import Augmentation
from amt.data.batches import Batches, BatchSettings
from amt.data.cache import Cache
from amt.data.mixture import Mixture
from amt.data.pieces import file_piece
from amt.data.sets.folder import folder
from amt.data.sets.maps import maps
from amt.data.sets.synthetic import synthetic
from amt.data.sources import DataSettings, training_sources
from amt.data.splits import complete_splits
from amt.frontends.cqt import CQT
from amt.inference.scorer import Signature
from amt.models.heads import Frame, Onset
from amt.music.pitch import midi_to_hz


def model_of(hop_samples=128, margin_frames=10):
    """All that batches need to know of one."""
    signature = Signature(11025, hop_samples, 21, 104, ("frame", "onset"), 0, 0, True)
    return SimpleNamespace(
        signature=signature, margin_frames=margin_frames, heads={"frame": Frame("frame"), "onset": Onset("onset")}
    )


def batches_of(sources, cache, augmentation, excerpts, frames, seed=0, new_clips=None):
    mixture = Mixture(sources, Cache(cache, 11025))
    return Batches(mixture, model_of(), augmentation, BatchSettings(excerpts, frames, new_clips), seed)


def splits(pieces):
    return {piece.name: piece.split for piece in pieces}


def test_subfolders_set_the_split_and_the_parent_is_the_group(tmp_path):
    for name in ("train/piano/a.wav", "Valid/b.flac", "test/guitar/c.WAV"):
        write_piece(tmp_path / name)
    assert {(piece.name, piece.split, piece.group) for piece in folder(tmp_path)} == {
        ("a", "train", "piano"),
        ("b", "valid", "Valid"),
        ("c", "test", "guitar"),
    }


def test_three_pieces_make_three_splits_and_two_are_refused(tmp_path):
    config = DataSettings("folder", {"root": tmp_path})
    write_piece(tmp_path / "a.wav"), write_piece(tmp_path / "b.wav")
    with pytest.raises(AmtError, match="split is empty"):
        training_sources(config, {})
    write_piece(tmp_path / "c.wav")
    assert sorted(splits(training_sources(config, {})[0].pieces).values()) == ["test", "train", "valid"]


@pytest.mark.parametrize("suffix", [".notes.txt", ".MID", ".f0.txt", ".tsv"])
def test_each_label_format_gives_the_same_notes(tmp_path, suffix):
    soundfile.write(tmp_path / "take 1.5.wav", play(tune()), 16000)
    Result(tune(), tune(), 5.0).save(tmp_path / f"take 1.5{suffix}")
    np.testing.assert_allclose(as_rows(folder(tmp_path)[0].notes())[:, :3], as_rows(tune())[:, :3], atol=0.011)


def test_only_colliding_stems_take_their_folders_name(tmp_path):
    for name in ("x/a.wav", "y/A.wav", "y/b.wav"):
        write_piece(tmp_path / name)
    pieces = pieces_of("folder", tmp_path)
    assert [piece.name for piece in pieces] == ["x_a", "y_A", "b"]


def test_one_stem_is_one_work_only_with_the_same_labels(tmp_path):
    for name, seed in (("a", 0), ("b", 1), ("c", 2), ("c_far", 2)):
        write_piece(tmp_path / name / "mix.wav", tune(2, seed))
    found = splits(training_sources(DataSettings("folder", {"root": tmp_path}), {})[0].pieces)
    assert found["c_mix"] == found["c_far_mix"] and len(set(found.values())) == 3


def test_maps_tests_on_real_pianos_and_keeps_each_piece_in_one_split(tmp_path):
    played = {"ENSTDkCl": ["a_1"], "AkPnBcht": ["a_1", "b_2", "c", "d"], "SptkBGAm": ["b_2", "c", "d"]}
    for piano, works in played.items():
        for work in works:
            path = tmp_path / piano / "MUS" / f"MAPS_MUS-{work}_{piano}.flac"
            write_piece(path)
            path.with_suffix(".notes.tsv").rename(path.with_suffix(".txt"))
    pieces = maps(tmp_path)
    assert [piece.group for piece in pieces if piece.work == "a_1"] == ["ENSTDkCl"]
    assert len({(piece.work, piece.split) for piece in pieces}) == 4
    assert {piece.split for piece in pieces} == {"train", "valid", "test"}


def test_the_real_maps_has_no_piece_in_two_splits(shared):
    pieces = complete_splits(maps(shared / "maps"))
    assert len({(piece.work, piece.split) for piece in pieces}) == len({piece.work for piece in pieces})
    assert sum(piece.split == "test" for piece in pieces) == 7


def test_the_cache_decodes_once_and_notices_changes(tmp_path):
    write_piece(tmp_path / "set/a.wav", tune(2))
    cache, (piece,) = Cache(tmp_path / "cache", 11025), folder(tmp_path / "set")
    cache.prepare([piece])
    (tmp_path / "set/a.wav").unlink()
    assert len(cache.samples(piece)) == pytest.approx(1.7 * 11025, abs=1)
    write_piece(tmp_path / "set/a.wav", tune(4))
    (piece,) = folder(tmp_path / "set")
    assert (len(cache.samples(piece)), len(cache.labels(piece).notes)) == pytest.approx((2.7 * 11025, 8), abs=0.6)
    assert len(Cache(tmp_path / "cache", 8000).samples(piece)) == 2.7 * 8000


def test_an_interrupted_cache_entry_is_made_again(tmp_path, monkeypatch):
    write_piece(tmp_path / "set/a.wav", tune(2))
    cache, (piece,) = Cache(tmp_path / "cache", 16000), folder(tmp_path / "set")

    def dying(*_):
        yield np.ones(100)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("amt.data.cache.read_blocks", dying)
        cache.samples(piece)
    np.testing.assert_allclose(cache.samples(piece), play(tune(2)), atol=1e-3)


@pytest.mark.parametrize("rate", [8000, 11000, 16000, 22050, 44100, 48000, 96000])
def test_labels_line_up_at_both_ends_of_a_long_file(tmp_path, rate):
    notes = Notes([(0.5, 0.6, 96), (299.0, 299.1, 96)])
    write_piece(tmp_path / "a.wav", notes, rate)
    cache, (piece,) = Cache(tmp_path / "cache", 11025), folder(tmp_path)
    frontend = CQT(lowest_hz=float(midi_to_hz(96)), bins=1, bins_per_octave=12)
    sizes = frontend(torch.tensor(cache.samples(piece)).float()[None])[0].norm(dim=2).flatten()
    rises = np.flatnonzero(np.diff((sizes > sizes.max() / 2).int()) > 0) + 0.5
    np.testing.assert_allclose(rises, cache.labels(piece).notes.onset_s / frontend.frame_s, atol=1)


def make_batches(tmp_path, augmentation, notes=None, seed=0, rank=0):
    write_piece(tmp_path / "set/a.wav", notes or tune(12))
    batches = batches_of([(folder(tmp_path / "set"), 1.0)], tmp_path / "cache", augmentation, 6, 100, seed)
    batches.rank = rank
    return batches


def test_a_batch_depends_on_seed_step_and_rank_alone(tmp_path):
    def samples(step, **settings):
        return make_batches(tmp_path, Augmentation(pitch_shift=2), **settings)[step].samples

    assert torch.equal(samples(5), samples(5))
    assert not any(torch.equal(samples(5), other) for other in (samples(6), samples(5, seed=1), samples(5, rank=1)))


@pytest.mark.parametrize("settings", [{}, {"pitch_shift": 5, "detune_cents": 5}, {"pitch_shift": 2, "mix": 1.0}])
def test_labels_follow_the_augmented_audio(tmp_path, settings):
    onsets = 0.2 + 0.5 * np.arange(20)
    batches = make_batches(tmp_path, Augmentation(**settings), Notes.from_columns(onsets, onsets + 0.25, 84))
    audio, targets = batches.augmented(batches[0])
    frontend = CQT(lowest_hz=float(midi_to_hz(79)), bins=11, bins_per_octave=12, filter_scale=2)
    heard = frontend(audio)[:, 10:-10, 0].norm(dim=2)
    truth = targets["frame"][:, :, 79 - 21 : 90 - 21]
    assert truth.sum() == targets["frame"].sum() > 100
    assert torch.corrcoef(torch.stack([heard.flatten(), truth.flatten()]))[0, 1] > 0.93


@pytest.mark.parametrize("effect", ["gain_db", "equaliser_db", "bandwidth", "reverb", "noise"])
def test_each_effect_changes_the_sound_and_not_the_labels(effect):
    augmentation = Augmentation(**{effect: 1.0})
    lead, length = augmentation.span(4000, 11025)
    audio, targets = torch.randn(8, length), torch.rand(8, 5, 3)
    changed, same = augmentation(audio, torch.ones(8), targets, 4000, 11025)
    similarity = torch.cosine_similarity(changed, audio[:, lead : lead + 4000])
    assert torch.equal(same, targets) and similarity.min() > 0.3
    assert (changed - audio[:, lead : lead + 4000]).abs().max() > 0.01


def test_shifting_up_does_not_alias():
    augmentation = Augmentation(pitch_shift=5)
    tone = torch.sin(2 * torch.pi * 5000 / 11025 * torch.arange(augmentation.span(4000, 11025)[1]))[None]
    assert augmentation(tone, torch.tensor([1.3]), torch.zeros(1), 4000, 11025)[0].abs().max() < 0.01


def test_sources_are_mixed_by_weight(tmp_path):
    write_piece(tmp_path / "low/a.wav", Notes([(0, 9, 40)])), write_piece(tmp_path / "high/b.wav", Notes([(0, 1, 80)]))
    sources = [(folder(tmp_path / "low"), 1.0), (folder(tmp_path / "high"), 3.0)]
    targets = batches_of(sources, tmp_path / "cache", Augmentation(), 400, 2)[0].targets
    assert targets[:, 0, 40 - 21].mean() == pytest.approx(0.25 * 9 / 9.5, abs=0.06)


def test_new_clips_come_into_play_step_by_step(tmp_path):
    pieces = synthetic({"scatter": 1}, {"train": 1000, "valid": 0, "test": 0}, 0.3, 0.0)
    batches = batches_of([(pieces, 1.0)], tmp_path, Augmentation(), 4, 8, new_clips=0.5)
    for steps, least, most in ((2, 2, 4), (40, 15, 23)):
        drawn = [batches[step] for step in range(steps)]
        assert least <= len(list(tmp_path.rglob("*.f16"))) <= most
    assert torch.equal(drawn[7].samples, batches[7].samples)


def test_a_batch_passes_between_processes_unchanged(tmp_path):
    pieces = synthetic({"scatter": 1}, {"train": 2, "valid": 0, "test": 0}, 1.0, 0.0)
    batch = batches_of([(pieces, 1.0)], tmp_path, Augmentation(pitch_shift=2), 3, 50)[0]
    torch.testing.assert_close(pickle.loads(pickle.dumps(batch)), batch, atol=0, rtol=0)


def test_labels_from_a_users_reader_are_never_served_stale(tmp_path):
    write_piece(tmp_path / "a.wav")
    cache = Cache(tmp_path / "cache", 11025)
    for pitch in (60, 61):
        piece = file_piece(tmp_path / "a.wav", tmp_path / "a.notes.tsv", read=lambda _, key=pitch: Notes([(0, 1, key)]))
        assert cache.labels(piece).notes[0].pitch == pitch


def test_the_cache_keeps_all_that_labels_hold(tmp_path):
    (piece,) = synthetic({"band": 1}, {"train": 1, "valid": 0, "test": 0}, 4.0, 1.0)
    assert Cache(tmp_path, 11025).labels(piece) == piece.labels() and piece.labels().drums
