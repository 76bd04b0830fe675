"""Fit the weights by which keys are named, and score them: `python -m amt.training.key_profiles SCORES`.

SCORES is a folder as for `data=rendered`. Every fifth score is held out. The fit is a logistic regression over the 24
keys, on whole sections and on excerpts with a note model's mistakes. It takes about a minute.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from amt.data.cache import cache_folder
from amt.data.mishearing import misheard
from amt.data.scores.folder import list_scores
from amt.files.atomic import write_text
from amt.music.events import Beats, Keys
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.signatures import Key
from amt.stages import key as stage
from amt.stages.key.cues import CUES, Harmony
from amt.stages.key.profiles import KEYS, TEXTURES, in_every_key, number_of
from amt.synthesis.composing.repertoire import Genre

PROFILES = Path(stage.__file__).with_name("profiles.json")

_HELD_OUT = 5
_EXCERPT_S = 30.0
_LEAST_NOTES = 20
_LAST_CHORD_S = 1.5
_WEIGHT_DECAY = 2e-3

# The pop songs lack the modes of rock and funk, so those in minor keys are also heard with these degrees raised.
_TO_MIXOLYDIAN = (3, 8)
_TO_DORIAN = (8,)
_DORIAN_SHARE = 1 / 3

type Example = tuple[np.ndarray, np.ndarray]
"""Cues, and which of `KEYS` are right."""


def examples(rng: np.random.Generator, score: Performance, genre: Genre) -> Iterator[tuple[str, list[Example]]]:
    """With the texture that they teach."""
    is_pop = genre == Genre.POP_SONG
    downbeats_s = (score.beats or Beats()).downbeats_s

    def taught(notes: Notes, keys: list[Key]) -> list[Example]:
        right = np.isin(np.arange(len(KEYS)), list(map(number_of, keys)))
        return [(Harmony.of(one).cues(downbeats_s, end_s).ravel(), right) for one, end_s in _passages(rng, notes)]

    for notes, keys in _sections(score, is_pop):
        whole = taught(notes, keys)
        yield "chords", whole
        if genre in (Genre.ART_SONG, Genre.POP_SONG):
            yield "line", taught(notes[notes.part == 1], keys)
        if is_pop:
            yield "band", whole
        if is_pop and keys[0].minor:
            yield "band", taught(_sharpened(notes, keys[0], _TO_MIXOLYDIAN), [KEYS[keys[0].tonic]])
            if rng.random() < _DORIAN_SHARE:
                yield "band", taught(_sharpened(notes, keys[0], _TO_DORIAN), keys)


def _sections(score: Performance, states_mode: bool) -> Iterator[tuple[Notes, list[Key]]]:
    """With the keys that each may be in. Of a signature's two, the last bass note chooses, if it is a tonic."""
    keys = score.keys or Keys()
    notes = score.notes.sustained(score.pedals.down_s, score.pedals.up_s) if score.pedals else score.notes
    for key, start_s, stop_s in zip(keys, keys.time_s, [*keys.time_s[1:], score.end_s], strict=False):
        own = notes[(notes.onset_s >= start_s) & (notes.onset_s < stop_s)]
        if stop_s - start_s >= _EXCERPT_S and own:
            both = [key] if states_mode else [key._replace(minor=False), key._replace(minor=True)]
            bass = own.key[own.onset_s > own.onset_s[-1] - _LAST_CHORD_S].min() % 12
            yield own, [one for one in both if one.tonic == bass] or both


def _passages(rng: np.random.Generator, notes: Notes) -> list[tuple[Notes, float]]:
    """The whole, its beginning, and two misheard excerpts. Each has the time at which it ends."""
    if len(notes) < _LEAST_NOTES:
        return []
    first_s = notes.onset_s[0]
    stop_s = first_s + rng.uniform(20, 90)
    passages = [(notes, notes.end_s + _LAST_CHORD_S), (notes[notes.onset_s < stop_s], stop_s)]
    for start_s in rng.uniform(first_s, max(notes.end_s - _EXCERPT_S, first_s), 2):
        if excerpt := notes[(notes.onset_s >= start_s) & (notes.onset_s < start_s + _EXCERPT_S)]:
            passages.append((Notes(misheard(rng, excerpt).notes), start_s + _EXCERPT_S))
    return [passage for passage in passages if len(passage[0]) >= _LEAST_NOTES]


def _sharpened(notes: Notes, key: Key, degrees: tuple[int, ...]) -> Notes:
    return notes.replace(pitch=notes.pitch + np.isin((notes.key - key.tonic) % 12, degrees))


def fit(listed: list[Example]) -> tuple[np.ndarray, float]:
    """The weights, as `[major and minor, cues, degrees]`, and the bias towards minor."""
    cues, right = map(np.array, zip(*listed, strict=True))
    places = in_every_key(np.arange(2 * len(CUES) * 12).reshape(2, -1, 12))  # of each weight, in each key

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights = values[:-1]
        odds = cues @ weights[places].T + values[-1] * (np.arange(len(KEYS)) >= 12)
        right_odds = np.where(right, odds, -np.inf)
        loss = np.mean(logsumexp(odds, axis=1) - logsumexp(right_odds, axis=1)) + _WEIGHT_DECAY / 2 * weights @ weights
        errors = (softmax(odds, axis=1) - softmax(right_odds, axis=1)) / len(cues)
        gradient = np.bincount(places.ravel(), (errors.T @ cues).ravel()) + _WEIGHT_DECAY * weights
        return loss, np.append(gradient, errors[:, 12:].sum())

    values = minimize(loss_and_gradient, np.zeros(places.max() + 2), jac=True, method="L-BFGS-B").x.round(2) + 0.0
    return values[:-1].reshape(2, -1, 12), float(values[-1])


def _as_json(fitted: dict[str, tuple[np.ndarray, float]]) -> str:
    """A line for each cue, with a weight for each degree from the tonic."""
    stored: dict[str, Any] = {}
    for texture, (weights, minor_bias) in fitted.items():
        major, minor = (dict(zip(CUES, map(str, mode.tolist()), strict=True)) for mode in weights)
        stored[texture] = {"minor_bias": minor_bias, "major": major, "minor": minor}
    return json.dumps(stored, indent=1).replace('"[', "[").replace(']"', "]") + "\n"


def agreement(score: Performance) -> tuple[float, float]:
    """The shares of a score's notes that get its own signature, however spelled, and its own key."""
    keys = [score.keys, stage.with_keys(replace(score, keys=None)).keys]
    (sharps, minor), (found_sharps, found_minor) = (_at(one or Keys(), score.notes.onset_s) for one in keys)
    is_right = (sharps - found_sharps) % 12 == 0
    return is_right.mean(), (is_right & (minor == found_minor)).mean()


def _at(keys: Keys, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    row = (keys.time_s.searchsorted(times_s, side="right") - 1).clip(min=0)
    return keys.sharps[row], keys.minor[row]


def main() -> None:
    parser = argparse.ArgumentParser("python -m amt.training.key_profiles", description=__doc__)
    parser.add_argument("scores", type=Path)
    rng = np.random.default_rng(0)
    by_texture: dict[str, list] = defaultdict(list)
    held_out = defaultdict(list)
    entries = ((entry.genre, entry.load()) for entry in list_scores(parser.parse_args().scores, cache_folder(None)))
    for number, (genre, score) in enumerate((genre, score) for genre, score in entries if score.keys and score.notes):
        if number % _HELD_OUT:
            for texture, listed in examples(rng, score, genre):
                by_texture[texture] += listed
        else:
            held_out[genre].append(score)
    write_text(PROFILES, _as_json({texture: fit(by_texture[texture]) for texture in TEXTURES}))
    for genre, scores in held_out.items():
        signature, key = np.mean(list(map(agreement, scores)), axis=0)
        modes = f", key {key:.3f}" if genre == Genre.POP_SONG else ""
        print(f"{genre}: {len(scores)} held-out scores, signature {signature:.3f}{modes}")


if __name__ == "__main__":
    main()
