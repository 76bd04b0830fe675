"""The parts model: what it is given, what it should answer, and how a recording is put to it."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from conftest import play, tune
from hypothesis import given
from hypothesis import strategies as st

from amt.data.mishearing import heard_rightly, misheard
from amt.data.part_targets import PartTargets
from amt.data.targets import Excerpt
from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.timbres import INDEX, STRAY, TIMBRES, first_seat, timbre_of
from amt.runtime.model_file import build_model
from amt.stages.parts.hearing import MOST_NOTES, hear

FRONTEND = {"name": "cqt", "sample_rate": 16000, "hop_samples": 512, "lowest_hz": 26.9756, "bins": 294}
FRONTEND |= {"bins_per_octave": 36, "max_kernel_samples": 2048}


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return build_model(FRONTEND, {"name": "parts", "channels": 8, "width": 8, "layers": 1}).eval()


def answers_of(model, samples, rows):
    with torch.no_grad():
        answers = model.of_notes(torch.from_numpy(samples)[None], torch.tensor(rows, dtype=torch.float32)[None])
    return torch.cat(list(answers.values()), dim=2)[0]


def rows_of(notes):
    return np.stack([notes.onset_s, notes.offset_s, notes.pitch], axis=1)


def test_every_program_is_one_timbre():
    assert sorted(program for timbre in TIMBRES for program in timbre.alike) == list(range(1, 129))
    assert timbre_of(np.array([timbre.program for timbre in TIMBRES])).tolist() == list(range(len(TIMBRES)))


def test_answers_depend_on_neither_the_order_of_the_notes_nor_filling_nor_gain(model):
    notes = tune(4)
    samples = play(notes)
    rows = rows_of(notes)
    expected = answers_of(model, samples, rows)
    filled = np.concatenate([rows[::-1], np.zeros((5, 3))])
    torch.testing.assert_close(
        answers_of(model, samples / 50, filled)[: len(rows)].flip(0), expected, atol=2e-3, rtol=0
    )
    assert (answers_of(model, play(notes.transposed(1)), rows) - expected).abs().max() > 0.02


def test_a_unison_is_heard_as_one_note_that_stands_for_both():
    true = Notes.from_columns([0.0, 0.02, 0.5], [1.0, 0.8, 1.2], [60, 60, 64])
    notes, played = heard_rightly(true)
    assert notes.tolist() == [[0.0, 1.0, 60], [0.5, 1.2, 64]]
    assert played.tolist() == [[True, True, False], [False, False, True]]


@given(st.integers(0, 1000))
def test_a_misheard_note_stands_only_for_true_notes_near_it(seed):
    true = tune(20, seed)
    notes, played = misheard(np.random.default_rng(seed), true)
    heard, meant = np.nonzero(played)
    assert (notes[:, 1] > notes[:, 0]).all()
    assert np.abs(notes[heard, 2] - true.pitch[meant]).max() <= 1
    assert np.abs(notes[heard, 0] - true.onset_s[meant]).max() < 0.5


def test_targets_name_each_notes_instrument_and_seat(model):
    notes = tune(8)
    is_high = np.arange(len(notes)) % 2
    labels = Performance(notes.replace(part=2 - is_high, instrument=np.where(is_high, 74, 43)))
    targets = PartTargets(model.signature)
    excerpts = [Excerpt(labels, 0.0, 1.0, 0, np.random.default_rng(seed)) for seed in range(20)]
    named = targets.by_name(torch.from_numpy(targets.of(excerpts, 150)))

    instrument = named["instrument"].argmax(2)
    played = (named["notes"][:, :, 2] > 0) & (instrument != STRAY)
    assert set(instrument[played].tolist()) == {INDEX["flute"], INDEX["cello"]}
    assert (named["lines"].argmax(2)[played] == 2).all()
    duo = named["seat_known"].sum(2) == 2  # some ensembles are given a third player, who rests
    assert (named["seat"].argmax(2)[duo] == first_seat(2) + (instrument[duo] == INDEX["cello"])).all()
    assert played[duo].all() and duo.sum() > played.sum() / 2


@given(seed=st.integers(0, 1000), count=st.integers(1, 600), length_s=st.sampled_from([0.5, 8, 60]))
def test_each_note_is_heard_at_its_own_place_in_bounded_pieces(seed, count, length_s):
    rng = np.random.default_rng(seed)
    onset_s = rng.uniform(0, length_s, count)
    notes = Notes.from_columns(onset_s, onset_s + rng.exponential(2, count), rng.integers(21, 109, count))
    clock = np.arange(round((length_s + 1) * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE

    class Echo:
        """Gives each note's pitch, and the sample at its onset, which tells the time."""

        signature = SimpleNamespace(dtype=[("pitch", float), ("time_s", float)])

        def __call__(self, samples, shown):
            assert len(shown) <= MOST_NOTES and len(samples) < 8 * SAMPLE_RATE
            at = np.rint(shown[:, 0] * SAMPLE_RATE).astype(int).clip(0, len(samples) - 1)
            return np.rec.fromarrays([shown[:, 2], samples[at]], dtype=self.signature.dtype)

    with Tape.of(clock) as tape:
        answers = hear(Echo(), Performance(notes), tape)
    assert answers["pitch"].tolist() == notes.pitch.tolist()
    assert answers["time_s"] == pytest.approx(notes.onset_s, abs=0.005)
