"""Nothing leaves the machine, and nothing is stored to be sent later."""

import os
import subprocess
import sys

import pytest
from conftest import ROOT, TINY, write_piece

# This sees Python's sockets only. ONNX Runtime's native uploader shows in the files that it keeps.
FORBID_NETWORK = """
import os, sys

def forbid_network(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print("network use:", event, arguments, file=sys.stderr, flush=True)
        os._exit(1)  # an exception could be swallowed

sys.addaudithook(forbid_network)
"""


def command_line(*arguments):
    return f"import amt.cli; assert amt.cli.main({list(arguments)!r}) == 0"


PROGRAMS = {
    "transcribe": command_line("transcribe", "labelled/a.wav", "--model", "fast", "--format", "midi,png"),
    "train": command_line("train", *TINY, "trainer.max_steps=2"),
    "evaluate": command_line("evaluate", "checkpoint=fast", "data=folder", "data.root=labelled"),
    "export": command_line("export", "fast", "-o", "fast.onnx"),
    "load": "import amt; amt.load('fast').transcribe('labelled/a.wav')",
    "onnxruntime after amt": "import amt, onnxruntime; amt.load('fast')",
}


def files_left_at_home(program, folder, **variables):
    """Run it as a new user. The environment is bare, since ONNX Runtime keeps quiet where it sees a CI's variables."""
    home = folder / "home"
    home.mkdir()
    environment = {
        **{name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT") if name in os.environ},
        **dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA"], str(home)),
        "AMT_CACHE": str(folder / "cache"),
        "MPLCONFIGDIR": str(folder / "fonts"),
        "OMP_NUM_THREADS": "1",
        "PYTHONPATH": str(ROOT),
        **variables,
    }
    subprocess.run([sys.executable, "-c", FORBID_NETWORK + program], cwd=folder, env=environment, check=True)
    return [str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", PROGRAMS)
def test_no_connection_is_made_and_no_telemetry_is_stored(name, tmp_path):
    write_piece(tmp_path / "labelled/a.wav")
    assert files_left_at_home(PROGRAMS[name], tmp_path) == []


def test_events_are_turned_off_where_onnxruntime_was_imported_first(tmp_path):
    program = """
from unittest import mock
import onnxruntime

with mock.patch("onnxruntime.disable_telemetry_events") as disable:
    import amt
    amt.load("fast")
disable.assert_called()
"""
    # The variable keeps this test's own early import from starting the uploader.
    assert files_left_at_home(program, tmp_path, ORT_DISABLE_TELEMETRY="1") == []
