"""Run a command in this checkout's own environment, which is made from `requirements.txt` when first needed.

python run.py train.py model=deepcomplex_lstm_cqt
python run.py amt transcribe song.mp3
python run.py pytest
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(SCRIPTS / "python")


def install() -> None:
    stamp = ENVIRONMENT / "installed.txt"
    wanted = str(ROOT) + (ROOT / "requirements.txt").read_text() + (ROOT / "pyproject.toml").read_text()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}; this happens once and takes a few minutes.", file=sys.stderr, flush=True)
    venv.create(ENVIRONMENT, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "-qq", "--disable-pip-version-check", "--no-compile"]
    if subprocess.call([*pip, "-r", "requirements.txt", "-e", ".[dev]"], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(wanted)


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] in ("-h", "--help"):
        print(__doc__)
        return 0
    install()
    program, *arguments = sys.argv[1:]
    command = (
        [PYTHON, program, *arguments]
        if program.endswith(".py") or program == "-m"
        else [str(SCRIPTS / program), *arguments]
    )
    if not Path(command[0]).exists() and not Path(f"{command[0]}.exe").exists():
        sys.exit(f"{program}: no such command in {SCRIPTS}")
    if os.name != "nt":  # so that signals reach the command itself
        os.execv(command[0], command)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
