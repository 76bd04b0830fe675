"""Peak memory and time of `amt transcribe` as recordings get longer: `python -m benchmarks.memory [MODEL]`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_MOST_MB, _MOST_GROWTH = 700, 1.25
# A child's peak counts its parent's memory at the fork, so this process leaves the heavy imports to others.
_WRITE = (
    "import sys, benchmarks.material as m; print(m.write_music(sys.argv[1], int(sys.argv[2]), 22050, 1).onset_s[-1])"
)


def main(model: str = "accurate") -> None:
    peaks_mb = []
    for minutes in (6, 60):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "take.wav")
            last_s = float(subprocess.check_output([sys.executable, "-c", _WRITE, path, str(60 * minutes)]))
            start = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, "-m", "amt", "transcribe", path, "-q", "--model", model, "--format", "midi,f0,tsv"]
            )
            usage = os.wait4(child.pid, 0)[2]
            seconds = time.perf_counter() - start
            peaks_mb.append(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
            error_s = min(
                abs(float(line.split()[0]) - last_s) for line in path.with_suffix(".notes.tsv").read_text().splitlines()
            )
            print(f"{minutes:3} min: {peaks_mb[-1]:.0f} MB, {seconds:.1f} s; last onset {1000 * error_s:.0f} ms off")
    if peaks_mb[1] > min(_MOST_MB, _MOST_GROWTH * peaks_mb[0]):
        sys.exit(f"over the target of {_MOST_MB} MB and {_MOST_GROWTH} times the shorter file's")


if __name__ == "__main__":
    main(*sys.argv[1:])
