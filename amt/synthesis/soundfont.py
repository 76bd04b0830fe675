"""Playing gestures through a sound font, with FluidSynth."""

import contextlib
import ctypes
import io
import os
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from numpy.typing import ArrayLike

from amt.errors import AmtError
from amt.files.folders import user_path
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.gestures import CONTROL_RATE, Gesture

_RATE = 2 * SAMPLE_RATE  # FluidSynth does not filter before it resamples, so high partials would fold down
_STEP = _RATE // CONTROL_RATE
_CHANNELS = 64
_BEND_RANGE = 24
_DRUM_BANK = 128
_SEARCH = ("/usr/share/sounds/sf2", "/usr/share/sounds/sf3", "/usr/share/soundfonts")


def find_font(name: str, *folders: Path) -> Path:
    """A path, or the name of a sound font in these folders or the system's."""
    for path in (
        user_path(name),
        *(
            Path(folder, f"{name}{suffix}")
            for folder in (*map(str, folders), *_SEARCH)
            for suffix in ("", ".sf2", ".sf3")
        ),
    ):
        if os.path.isfile(path):
            return path.resolve()
    raise AmtError(f"{name}: no such sound font; data/README.md says which packages hold them")


@cache
def _library() -> Any:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints where it found FluidSynth
            import fluidsynth
    except ImportError as error:
        raise AmtError('sound fonts need FluidSynth and the "render" extra: pip install ".[render]"') from error
    set_log = fluidsynth.cfunc(
        "fluid_set_log_function",
        ctypes.c_void_p,
        ("level", ctypes.c_int, 1),
        ("function", ctypes.c_void_p, 1),
        ("data", ctypes.c_void_p, 1),
    )
    for level in range(1, 5):  # it reports every quirk of a font, and failures come back as return values anyway
        set_log(level, None, None)
    pointer, integer = ctypes.c_void_p, ctypes.c_int
    arguments = (pointer, integer, pointer, integer, integer, pointer, integer, integer)
    fluidsynth.write_float = fluidsynth.cfunc(
        "fluid_synth_write_float", integer, *((f"a{i}", kind, 1) for i, kind in enumerate(arguments))
    )
    return fluidsynth


@cache
def _load(font: Path) -> tuple[Any, int]:
    settings = {"synth.reverb.active": 0, "synth.chorus.active": 0, "synth.lock-memory": 0, "synth.min-note-length": 0}
    synth = _library().Synth(gain=0.5, samplerate=_RATE, channels=_CHANNELS, **settings)
    font_id = synth.sfload(str(font))
    if font_id < 0:
        raise AmtError(f"{font}: is not a sound font")
    return synth, font_id


def play(
    font: Path, program: int, gestures: list[Gesture], samples: int, drums: bool = False, shifts: ArrayLike = 0
) -> np.ndarray:
    """`shifts` play each gesture on a key that many semitones away and bend it back, which changes its timbre."""
    synth, font_id = _load(font)
    # A reset alone lets the last part's notes ring out into this one.
    for channel in range(_CHANNELS):
        synth.all_sounds_off(channel)
    synth.get_samples(2 * _STEP)
    synth.system_reset()
    for channel in range(_CHANNELS):
        if synth.program_select(channel, font_id, _DRUM_BANK * drums, program - 1) < 0:
            synth.program_select(channel, font_id, _DRUM_BANK * drums, 0)
        for control, value in ((101, 0), (100, 0), (6, _BEND_RANGE)):
            synth.cc(channel, control, value)

    messages: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
    free_at = np.zeros(_CHANNELS)
    for gesture, shift in zip(gestures, np.broadcast_to(shifts, len(gestures)), strict=True):
        note = gesture.note
        start = round(note.onset_s * CONTROL_RATE)
        stop = max(round(note.offset_s * CONTROL_RATE), start + 1)
        channel = int(free_at.argmin())  # a channel each, since bend and expression act on a whole channel
        free_at[channel] = stop
        key = int(np.clip(round(note.pitch) + shift, 0, 127))
        bend = note.pitch - key + (np.zeros(1) if gesture.bend is None else gesture.bend)
        # Expression acts as the square of the controller's value; 100 leaves room to swell.
        expression = 100 * np.sqrt(np.ones(1) if gesture.gain is None else gesture.gain)
        for point, value in enumerate(np.rint(bend[::2] / _BEND_RANGE * 8192).astype(int).tolist()):
            messages[start + 2 * point].append((synth.pitch_bend, channel, value))
        for point, value in enumerate(expression[::2].clip(1, 127).astype(int).tolist()):
            messages[start + 2 * point].append((synth.cc, channel, 11, value))
        messages[start].append((synth.noteon, channel, key, note.velocity or 80))
        messages[stop].append((synth.noteoff, channel, key))

    points = -(-2 * samples // _STEP)
    stereo, done = np.zeros((2, points * _STEP), dtype=np.float32), 0
    left, right = stereo[0].ctypes.data, stereo[1].ctypes.data
    for point in [*sorted(point for point in messages if point < points), points]:
        _library().write_float(synth.synth, (point - done) * _STEP, left, done * _STEP, 1, right, done * _STEP, 1)
        done = point
        for function, *arguments in messages[point] if point < points else ():
            function(*arguments)
    return soxr.resample(stereo.mean(axis=0), _RATE, SAMPLE_RATE)[:samples]
