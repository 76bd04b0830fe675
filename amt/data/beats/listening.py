"""A performance as the stage would be given it: from a keyboard, or as the other stages hear it in a recording."""

import numpy as np

from amt.data.mishearing import misheard
from amt.music.events import DRUMS, Hits
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.stages.beats.attacks import BANDS, FLUX_RATE, Attacks
from amt.stages.beats.cues import Music
from amt.stages.drums.peaks import USUAL_KEYS
from amt.synthesis.chance import Rng, log_uniform, pick, wander

_MOST_NOTES_A_SECOND = 20  # that are made out in a band
_DRUM_BANDS = np.array([[3, 0.8, 0.5], [0.8, 2, 2], [0, 0.2, 1.2], [1.8, 1.2, 0.4], [0, 0.4, 1.2], [0, 0.6, 0.8]])
"""How much each kind stirs each band, and last other percussion."""


def from_midi(rng: Rng, performance: Performance) -> Music:
    notes = performance.notes
    return Music(notes[rng.random(len(notes)) > 0.01], performance.drums or Hits(), Attacks())


def from_recording(rng: Rng, performance: Performance) -> Music:
    notes = performance.notes
    drums = performance.drums or Hits()
    attacks = _attacks(rng, notes, drums, performance.end_s)
    if drums:
        share = rng.uniform(0.1, 1) * _MOST_NOTES_A_SECOND * performance.end_s / (len(notes) + 1)
        notes = notes[rng.random(len(notes)) < share]
        if rng.random() < 0.3:
            notes = Notes.join([notes, _talk(rng, performance.end_s)])
    return Music(_misheard_notes(rng, notes) if notes else notes, _misheard_drums(rng, drums), attacks)


def _talk(rng: Rng, end_s: float) -> Notes:
    """The notes that are heard in a rap or a shout."""
    onset_s = rng.uniform(0, end_s, round(end_s * rng.uniform(0.5, 3)))
    pitch = np.rint(rng.uniform(48, 66) + rng.normal(0, 3, len(onset_s)))
    return Notes.from_columns(onset_s, onset_s + rng.uniform(0.06, 0.3, len(onset_s)), pitch, velocity=65)


def _misheard_notes(rng: Rng, true: Notes) -> Notes:
    heard = misheard(rng, true)
    velocity = np.where(heard.played.any(axis=1), true.velocity[heard.played.argmax(axis=1)], true.velocity.min())
    wrong = (rng.uniform(0.25, 1) - 1) * (velocity - 70) + rng.normal(0, rng.uniform(2, 6), len(velocity))
    velocity = velocity + wrong * (velocity > 0)
    return Notes.from_columns(*heard.notes.T, velocity=velocity.clip(0, 127))


def _misheard_drums(rng: Rng, true: Hits) -> Hits:
    """Whole drums go unheard, or are taken for others, and the band is taken for drums."""
    true = true.select(true.kind >= 0)
    if not true or rng.random() < 0.15:
        return Hits()
    badness = rng.random()
    found = 1 - badness * rng.random(len(DRUMS)) ** 2 * 1.3
    hits = true.select(rng.random(len(true)) < found[true.kind] * np.interp(true.velocity, [30, 70], [0.3, 1]))
    kind = np.where(rng.random(len(hits)) < 0.15 * badness, rng.integers(len(DRUMS), size=len(hits)), hits.kind)
    strays = round(len(true) * 0.1 * badness * rng.random())
    time_s = np.append(hits.time_s, rng.uniform(true.time_s[0], true.time_s[-1], strays))
    key = USUAL_KEYS[np.append(kind, rng.integers(3, size=strays))]
    velocity = np.append(hits.velocity, np.full(strays, 50)) + rng.normal(0, 12, len(key))
    return Hits.from_columns(time_s + rng.normal(0, 0.006, len(key)), key, velocity.clip(10, 127))


def _attacks(rng: Rng, notes: Notes, drums: Hits, end_s: float) -> Attacks:
    """From a made-up flux, to which low notes add in the bass, and all of them above it."""
    count = round(max(end_s, 1) * FLUX_RATE)
    of_notes = np.column_stack([np.interp(notes.pitch, [45, 62], [1, 0.1]), np.ones((len(notes), 2)) * [0.7, 0.4]])
    of_notes *= log_uniform(rng, 0.25, 1.2) * np.where(notes.velocity > 0, notes.velocity / 70, 1)[:, None]
    of_drums = (_DRUM_BANDS * rng.lognormal(0, 0.45, _DRUM_BANDS.shape))[drums.kind] * drums.velocity[:, None] / 90
    stirs = np.concatenate([of_notes, of_drums])
    frame = np.rint(np.append(notes.onset_s, drums.time_s) * FLUX_RATE).astype(int).clip(0, count - 1)
    power = np.zeros((count, BANDS))
    np.add.at(power, frame, (stirs * rng.lognormal(0, 0.4, stirs.shape)) ** 2)
    power[1:] += 0.7 * power[:-1]
    noise = pick(rng, (0.05, 0.1, 0.2, 0.3)) * np.exp(0.4 * wander(rng, count, FLUX_RATE))[:, None]
    return Attacks.among(np.sqrt(power) + noise * rng.exponential(size=power.shape))
