"""A data set as a torch `Dataset`."""

import numpy as np
import pytest
import soundfile
import torch
from conftest import play, write_piece

import amt
from amt import AmtError, Notes


@pytest.fixture
def one_note(tmp_path):
    """Middle C from 1 s to 2.5 s, in a recording of 3 s."""
    write_piece(tmp_path / "c.wav", Notes.from_columns([1.0], [2.5], [60]))
    return tmp_path


def test_excerpts_cover_a_piece_and_the_last_is_padded(one_note):
    data = amt.load_data("folder", one_note, excerpt_s=2.0)
    assert len(data) == 2
    assert [item["start_s"] for item in data] == [0, 2]
    joined = torch.cat([item["samples"] for item in data]).numpy()
    recording, _ = soundfile.read(one_note / "c.wav")
    assert joined == pytest.approx(np.pad(recording, (0, 16000)), abs=1e-3)


def test_targets_lie_on_the_excerpts_own_frames(one_note):
    first, second = amt.load_data("folder", one_note, excerpt_s=2.0, hop_samples=160, heads=["frame", "offset"])
    assert first["frame"].nonzero().tolist() == [[frame, 60 - 21] for frame in range(100, len(first["frame"]))]
    assert second["frame"][48:53, 60 - 21].tolist() == pytest.approx([1, 1, 0.5, 0, 0])
    assert not first["offset"].any()
    assert second["offset"][:, 60 - 21].argmax() == 50


def test_a_data_loader_batches_excerpts_in_workers(one_note):
    data = amt.load_data("folder", one_note, excerpt_s=1.0, sample_rate=8000, hop_samples=400)
    (batch,) = torch.utils.data.DataLoader(data, batch_size=3, num_workers=1)
    assert batch["name"] == ["c"] * 3
    assert batch["samples"].shape == (3, 8000)
    assert batch["frame"].shape == batch["onset"].shape == (3, 21, 88)


def test_whole_pieces_come_with_their_labels(one_note):
    data = amt.load_data("folder", one_note)
    assert len(data) == 1
    assert data[0]["samples"].numpy() == pytest.approx(play(data.labels(0).notes), abs=1e-3)


def test_a_piece_whose_notes_are_unknown_is_not_given_silent_targets(one_note):
    soundfile.write(one_note / "song.wav", np.ones(8000) / 4, 16000)
    (one_note / "song.beats").write_text("0.1\n0.3\n")
    assert [item["name"] for item in amt.load_data("folder", one_note)] == ["c"]


def test_the_splits_are_those_of_training(tiny_run):
    settings = {"clips": {"train": 6, "valid": 2, "test": 2}, "clip_s": 2.0}
    recorded = (tiny_run / "splits.csv").read_text()
    for split, count in settings["clips"].items():
        names = [item["name"] for item in amt.load_data("synthetic", split=split, **settings)]
        assert len(names) == count
        assert all(f"{name},{split}" in recorded for name in names)


@pytest.mark.parametrize(
    ("options", "named"),
    [({"split": "dev"}, "dev"), ({"heads": ["colour"]}, "colour"), ({"excerpt_s": 0}, "excerpt_s"), ({"x": 1}, "x")],
)
def test_a_wrong_argument_is_named(one_note, options, named):
    with pytest.raises(AmtError, match=rf"\b{named}\b"):
        amt.load_data("folder", one_note, **options)
