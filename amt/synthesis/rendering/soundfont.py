"""Playing gestures through a sound font, with FluidSynth."""

import contextlib
import ctypes
import io
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from numpy.typing import ArrayLike

from amt.errors import AmtError
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng
from amt.synthesis.performing.fonts import Preset
from amt.synthesis.performing.gestures import CONTROL_RATE, Gesture

BEND_RANGE = 24
"""In semitones."""

_OVERSAMPLING = 2  # FluidSynth does not filter before it resamples, so high partials would fold down
_RATE = _OVERSAMPLING * SAMPLE_RATE
_STEP = _RATE // CONTROL_RATE
_CHANNELS = 64
_EXPRESSION_CONTROLLER = 11
_SET_BEND_RANGE = {101: 0, 100: 0, 6: BEND_RANGE}  # controllers and their values
_SETTINGS = {"synth.reverb.active": 0, "synth.chorus.active": 0, "synth.lock-memory": 0, "synth.min-note-length": 0}

_Messages = dict[int, list[Callable[[], object]]]
"""What to tell FluidSynth at each point of the control rate."""


def play(preset: Preset, gestures: list[Gesture], samples: int, shifts: ArrayLike = 0) -> np.ndarray:
    """`shifts` play each gesture on a key that many semitones away and bend it back, which changes its timbre.

    Where the font has no sample for that key, the nearest that has one is bent instead.
    """
    synth = _ready(preset)
    pitches = np.array([gesture.note.pitch for gesture in gestures])
    messages = _messages(synth, gestures, preset.nearest_keys(np.rint(pitches) + shifts).tolist())
    points = -(-_OVERSAMPLING * samples // _STEP)
    stereo = np.zeros((2, points * _STEP), dtype=np.float32)
    write = partial(_write, synth, stereo[0].ctypes.data, stereo[1].ctypes.data)
    done = 0
    for point in sorted(point for point in messages if point < points):
        write(done, point)
        done = point
        for send in messages[point]:
            send()
    write(done, points)
    return soxr.resample(stereo.mean(axis=0), _RATE, SAMPLE_RATE)[:samples]


def play_varied(rng: Rng, preset: Preset, gestures: list[Gesture], samples: int) -> np.ndarray:
    """A font's notes are all alike, so each gets a timbre, and each key a tuning, a little of its own."""
    shifts = np.rint(rng.normal(0, 1.5) + rng.normal(0, rng.uniform(0, 1.5), len(gestures)))
    detuning = rng.normal(0, rng.uniform(0, 0.08), 128)
    detuned = []
    for gesture in gestures:
        pitch = gesture.note.pitch + detuning[round(gesture.note.pitch)]
        detuned.append(replace(gesture, note=gesture.note._replace(pitch=pitch)))
    return play(preset, detuned, samples, shifts)


def _messages(synth: Any, gestures: list[Gesture], keys: list[int]) -> _Messages:
    messages: _Messages = defaultdict(list)
    free_at = np.zeros(_CHANNELS)
    for gesture, key in zip(gestures, keys, strict=True):
        note = gesture.note
        start = round(note.onset_s * CONTROL_RATE)
        stop = max(round(note.offset_s * CONTROL_RATE), start + 1)
        channel = int(free_at.argmin())  # a channel each, since bend and expression act on a whole channel
        free_at[channel] = stop

        # Every second point of a curve is enough.
        bend = note.pitch - key + (np.zeros(1) if gesture.bend is None else gesture.bend[::2])
        for index, value in enumerate(np.rint(bend / BEND_RANGE * 8192).astype(int).tolist()):
            messages[start + 2 * index].append(partial(synth.pitch_bend, channel, value))
        # Expression acts as the square of the controller's value; 100 leaves room to swell.
        expression = 100 * np.sqrt(np.ones(1) if gesture.gain is None else gesture.gain[::2])
        for index, value in enumerate(expression.clip(1, 127).astype(int).tolist()):
            messages[start + 2 * index].append(partial(synth.cc, channel, _EXPRESSION_CONTROLLER, value))
        messages[start].append(partial(synth.noteon, channel, key, note.velocity))
        messages[stop].append(partial(synth.noteoff, channel, key))
    return messages


def _write(synth: Any, left_address: int, right_address: int, start_point: int, stop_point: int) -> None:
    start = start_point * _STEP
    count = (stop_point - start_point) * _STEP
    _library().write_float(synth.synth, count, left_address, start, 1, right_address, start, 1)


def _ready(preset: Preset) -> Any:
    """The font's synthesiser, silent, with the preset on every channel."""
    synth, font_id = _load(preset.font)
    for channel in range(_CHANNELS):  # a reset alone lets the last part's notes ring out into this one
        synth.all_sounds_off(channel)
    synth.get_samples(2 * _STEP)
    synth.system_reset()
    for channel in range(_CHANNELS):
        synth.program_select(channel, font_id, preset.bank, preset.program - 1)
        for controller, value in _SET_BEND_RANGE.items():
            synth.cc(channel, controller, value)
    return synth


@cache
def _load(font: Path) -> tuple[Any, int]:
    synth = _library().Synth(gain=0.5, samplerate=_RATE, channels=_CHANNELS, **_SETTINGS)
    font_id = synth.sfload(str(font))
    if font_id < 0:
        raise AmtError(f"{font}: is not a sound font")
    return synth, font_id


@cache
def _library() -> Any:
    """pyfluidsynth, made quiet, and with the function that writes floats, which it lacks."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints where it found FluidSynth
            import fluidsynth
    except ImportError as error:
        raise AmtError('sound fonts need FluidSynth and the "render" extra: pip install ".[render]"') from error

    def declare(name: str, result: Any, *arguments: Any) -> Any:
        return fluidsynth.cfunc(name, result, *((f"a{index}", kind, 1) for index, kind in enumerate(arguments)))

    pointer = ctypes.c_void_p
    integer = ctypes.c_int
    set_log_function = declare("fluid_set_log_function", pointer, integer, pointer, pointer)
    for level in range(1, 5):  # it reports every quirk of a font, and failures come back as return values anyway
        set_log_function(level, None, None)
    buffer = (pointer, integer, integer)  # its address, offset and stride
    fluidsynth.write_float = declare("fluid_synth_write_float", integer, pointer, integer, *buffer, *buffer)
    return fluidsynth
