"""Run a command in this checkout's own environment, which is made from `requirements.txt` when first needed.

python run.py train.py model=deepcomplex_lstm_cqt
python run.py amt transcribe song.mp3
python run.py pytest
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(SCRIPTS / "python")


def base_python() -> str:
    """The version that the pins have builds for, which need not be the one that runs this script."""
    version = (ROOT / ".python-version").read_text().strip()
    found = sys.executable if sys.version.startswith(f"{version}.") else shutil.which(f"python{version}")
    return found or sys.exit(f"amt needs Python {version}, and python{version} is not on the PATH.")


def install() -> None:
    stamp = ENVIRONMENT / "installed.txt"
    pins = (".python-version", "requirements.txt", "pyproject.toml")
    wanted = str(ROOT) + "".join((ROOT / name).read_text() for name in pins)
    if stamp.exists() and stamp.read_text() == wanted:
        return
    create = [base_python(), "-m", "venv", "--clear", str(ENVIRONMENT)]
    print(f"Installing into {ENVIRONMENT}; this happens once and takes a few minutes.", file=sys.stderr, flush=True)
    pip = [PYTHON, "-m", "pip", "install", "-qq", "--disable-pip-version-check", "--no-compile"]
    for step in (create, [*pip, "-r", "requirements.txt", "-e", ".[dev]"]):
        if subprocess.call(step, cwd=ROOT):
            sys.exit("The installation failed; the reason is above.")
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
