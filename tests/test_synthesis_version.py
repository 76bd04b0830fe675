"""Cached clips are named by `amt.synthesis.VERSION`, so it must rise whenever a seed's labels or sound change.

Some seeds are described coarsely enough for any processor, and compared with `amt/synthesis/digest.json`.
Run this file to write that anew.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from sounds import fluidsynth, needs_fluidsynth, write_bank, write_font

from amt import synthesis
from amt.music.events import Beats, Keys, Metres, Pedals
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis.composing.styles import STYLES
from amt.synthesis.performing.banks import find_banks
from amt.synthesis.performing.casting import Sources
from amt.synthesis.studio import Studio

DIGEST = Path(synthesis.__file__).with_name("digest.json")
HOW_TO_UPDATE = "raise VERSION in amt/synthesis/__init__.py, and run `python tests/test_synthesis_version.py`"
CASES = (*STYLES, "recorded", "font")
CLIP_S = 2.0
HEARD_SEEDS = 6
LABELLED_SEEDS = 24  # labels cost less, so more of them reach the rarer turns
TOLERANCES_DB = {"font": 1.5}  # FluidSynth's envelopes differ a little between its versions
TOLERANCE_DB = 0.2


def studio_for(case, folder):
    if case == "recorded":
        write_bank(folder / "piano/sines")
        write_bank(folder / "voice/sines")
        return Studio({"piano": 1, "song": 2}, CLIP_S, sources=Sources(banks=find_banks(folder)), room=True)
    if case == "font":
        font = write_font(folder / "font.sf2", {1: 1, 2: 2, 25: 1, 26: 2, 53: 1, 54: 2})
        return Studio({"piano": 1, "guitar": 1, "song": 2}, CLIP_S, sources=Sources([font]))
    times_s = np.arange(60) * 0.25
    pitches = 55 + np.arange(60) * 7 % 24
    score = Performance(
        Notes.from_columns(times_s, times_s + 0.4, pitches, instrument=np.resize([1, 41, 72], 60)),
        pedals=Pedals([(1, 3), (5, 9)]),
        beats=Beats.from_columns(times_s[::2]),
        metres=Metres([(0, 4, 4)]),
        keys=Keys([(0, -1)]),
    )
    return Studio({case: 1}, CLIP_S, scores=[score] if case in ("piano", "ensemble", "song") else [])


def describe_labels(labelled):
    """The sum of the sizes in each column of each table."""
    sums = {}
    for labels in labelled:
        for name, table in labels.tables().items():
            for column in table.COLUMNS:
                values = getattr(table, column)
                if name == "bends":  # rounding may add or drop a row, so each counts for as long as it holds
                    values = values * np.diff(table.time_s, append=CLIP_S)
                sums[f"{name}.{column}"] = sums.get(f"{name}.{column}", 0) + float(np.abs(values).sum())
    return {name: round(total, 3) for name, total in sorted(sums.items()) if total}


def describe_sound(samples):
    """The share of the power, in dB and down to -40, in each of 6 bands and then in each of 6 stretches."""
    power = np.abs(np.fft.rfft(samples.astype(float))) ** 2
    bands = np.add.reduceat(power, [round(hz * CLIP_S) for hz in (0, 150, 300, 600, 1200, 3000)])
    stretches = np.array([np.sum(stretch**2) for stretch in np.array_split(samples.astype(float), 6)])
    shares = np.append(bands / bands.sum(), stretches / stretches.sum())
    return (10 * np.log10(shares + 1e-4)).round(2).tolist()


def describe(case, folder):
    studio = studio_for(case, folder)
    return {
        "labels": describe_labels(studio.labels((seed,)) for seed in range(LABELLED_SEEDS)),
        "sound": [describe_sound(studio.audio((seed,))[0]) for seed in range(HEARD_SEEDS)],
    }


def agree(case, found, stored):
    same_labels = found["labels"] == pytest.approx(stored["labels"], rel=1e-3, abs=0.01)
    return same_labels and np.allclose(found["sound"], stored["sound"], 0, TOLERANCES_DB.get(case, TOLERANCE_DB))


@pytest.mark.parametrize("case", [pytest.param(one, marks=[needs_fluidsynth] * (one == "font")) for one in CASES])
def test_seeds_are_as_they_were_at_this_version(case, tmp_path):
    stored = json.loads(DIGEST.read_text())
    assert stored["version"] == synthesis.VERSION, "run `python tests/test_synthesis_version.py`"
    unchanged = case in stored and agree(case, describe(case, tmp_path), stored[case])
    assert unchanged, f"clips have changed, so caches hold stale ones: {HOW_TO_UPDATE}"


def write_digest():
    if DIGEST.exists() and json.loads(DIGEST.read_text())["version"] >= synthesis.VERSION:
        raise SystemExit(f"{DIGEST} already describes version {synthesis.VERSION}; {HOW_TO_UPDATE}")
    if not fluidsynth:
        raise SystemExit("this needs FluidSynth; see data/README.md")
    with tempfile.TemporaryDirectory() as folder:
        digest = {"version": synthesis.VERSION} | {case: describe(case, Path(folder)) for case in CASES}
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in digest.items()]
    DIGEST.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write_digest()
