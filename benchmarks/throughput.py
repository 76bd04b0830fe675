"""How many times faster than real time the shipped note models are, from an array of music at 16 kHz to its notes."""

import argparse
import tempfile
import time
from pathlib import Path

import soundfile

import amt
from benchmarks.material import NOTES_ALONE, write_music
from benchmarks.timing import add_device_option


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.throughput", description=__doc__)
    add_device_option(parser)
    parser.add_argument("--seconds", type=int, default=1800, help="of music")
    options = parser.parse_args()
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "music.wav")
        write_music(path, options.seconds, 16000, channels=1)
        audio = soundfile.read(path, dtype="float32")
    for name, target in (("accurate", " (target 2,000 on a GPU)"), ("fast", "")):
        model = amt.load(name, str(options.device))
        model.transcribe(audio, find=NOTES_ALONE)
        start = time.perf_counter()
        model.transcribe(audio, find=NOTES_ALONE)
        print(f"{name}: {options.seconds / (time.perf_counter() - start):,.0f}x real time{target}", flush=True)


if __name__ == "__main__":
    main()
