"""Recorded notes and sound fonts whose sound is known, and ways to listen to them."""

import struct

import numpy as np
import pytest
import soundfile

from amt.music.pitch import hz_to_midi, midi_to_hz
from amt.synthesis import SAMPLE_RATE

try:
    import fluidsynth
except ImportError:
    fluidsynth = None

needs_fluidsynth = pytest.mark.skipif(not fluidsynth, reason="no FluidSynth")


def spectrum(samples):
    """Pitches, and the magnitude at each."""
    pitches = hz_to_midi(np.fft.rfftfreq(1 << 16, 1 / SAMPLE_RATE)[1:])
    return pitches, np.abs(np.fft.rfft(samples * np.hanning(len(samples)), 1 << 16))[1:]


def partial_near(samples, pitch, reach=2):
    """The pitch of the strongest partial within some semitones."""
    pitches, magnitudes = spectrum(samples)
    return pitches[(magnitudes * (abs(pitches - pitch) < reach)).argmax()]


def between(samples, start_s, stop_s):
    return samples[round(start_s * SAMPLE_RATE) : round(stop_s * SAMPLE_RATE)]


def write_notes(folder, names, pitch, silence_s=0.1):
    """Each file holds one tone, and the later ones have more of its third harmonic."""
    folder.mkdir(parents=True, exist_ok=True)
    phase = 2 * np.pi * midi_to_hz(pitch) * np.arange(SAMPLE_RATE) / SAMPLE_RATE
    for layer, name in enumerate(names):
        tone = np.pad(np.sin(phase) + layer * np.sin(3 * phase), (round(silence_s * SAMPLE_RATE), 0))
        soundfile.write(folder / name, 0.3 * tone, SAMPLE_RATE)


def write_bank(folder):
    """Sines, over a piano's whole range."""
    for octave in range(1, 8):
        write_notes(folder, [f"C{octave}.wav"], 12 * octave + 12)
        write_notes(folder, [f"Fs{octave}.wav"], 12 * octave + 18)


def write_font(path, harmonics, keys=(0, 127), bank=0):
    """A font in which each program plays nothing but one harmonic of its key, as `harmonics` says, on these keys."""

    def chunk(name, *contents):
        return name + struct.pack("<I", sum(map(len, contents))) + b"".join(contents)

    def table(name, layout, rows):
        return chunk(name, *(struct.pack(layout, *row) for row in rows))

    length = 1000  # ten periods of 440 Hz, at 44 kHz
    waves = [20000 * np.sin(2 * np.pi * number * np.arange(length) / 100) for number in harmonics.values()]
    rows = range(len(harmonics))
    with_end = range(len(harmonics) + 1)
    key_range = (43, keys[0] + 256 * keys[1])
    looped = (54, 1)
    samples = [
        (b"", i * length, (i + 1) * length, i * length + 100, i * length + 900, 44000, 69, 0, 0, 1) for i in rows
    ]
    index = [
        table(b"phdr", "<20s3H12x", [(b"", program - 1, bank, i) for i, program in enumerate([*harmonics, 1])]),
        table(b"pbag", "<2H", [(i, 0) for i in with_end]),
        chunk(b"pmod", bytes(10)),
        table(b"pgen", "<2H", [*((41, i) for i in rows), (0, 0)]),
        table(b"inst", "<20sH", [(b"", i) for i in with_end]),
        table(b"ibag", "<2H", [(3 * i, 0) for i in with_end]),
        chunk(b"imod", bytes(10)),
        table(b"igen", "<2H", [*(setting for i in rows for setting in (key_range, looped, (53, i))), (0, 0)]),
        table(b"shdr", "<20s5IBb2H", [*samples, (b"EOS", *[0] * 9)]),
    ]
    lists = [
        chunk(b"LIST", b"INFO", table(b"ifil", "<2H", [(2, 1)])),
        chunk(b"LIST", b"sdta", chunk(b"smpl", np.concatenate([*waves, np.zeros(46)]).astype("<i2").tobytes())),
        chunk(b"LIST", b"pdta", *index),
    ]
    path.write_bytes(chunk(b"RIFF", b"sfbk", *lists))
    return path
