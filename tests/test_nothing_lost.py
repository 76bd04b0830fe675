"""No command replaces a file without --force, and a slip gets one line."""

import os
import sys
from functools import partial

import pytest
import soundfile
from conftest import TINY, TINY_NETWORK, command, play, tune, write_piece

from amt import AmtError, Result, Transcriber
from amt.cli import main
from amt.files.locks import exclusive

TRAIN = ["train", *TINY, "trainer.max_steps=1"]
EVALUATE = ["evaluate", "checkpoint=fast", "data.clips={train:1,valid:1,test:1}", "data.clip_s=2"]
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file names and limits")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        *(([*TRAIN, "run_dir=."], name) for name in ("config.yaml", "version.json", "metrics.json", "model.pt")),
        *(([*EVALUATE, "run_dir=."], name) for name in ("report.html", "metrics.json", "pieces.csv")),
        ([*EVALUATE, "run_dir=."], "predictions/test-0000.notes.txt"),
        (["train", "-m", *TRAIN[1:], "run_dir=."], "results.csv"),
        (["export", "fast", "-o", "a.onnx"], "a.onnx"),
        (["export", "fast", "-o", "a.pt"], "a.pt"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_users_file_is_kept(tmp_path, refused, arguments, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert f"{name}: exists; add --force" in refused(*arguments)
    assert (tmp_path / name).read_text() == "mine"
    if name in ("config.yaml", "pieces.csv", "a.onnx"):
        assert main([*arguments, "--force"]) == 0
        assert (tmp_path / name).read_bytes() != b"mine"


def test_an_evaluation_replaces_only_its_own_unchanged_files(tmp_path, refused):
    arguments = [*EVALUATE, "report=false", "run_dir=out"]
    assert main(arguments) == main(arguments) == 0
    assert "--force" in refused(*arguments, "checkpoint=cfp")
    (tmp_path / "out/pieces.csv").write_text("with my remarks")
    assert "pieces.csv: exists" in refused(*arguments)


@pytest.mark.parametrize(
    "arguments", [TRAIN, EVALUATE, ["train", "-m", *TRAIN[1:]]], ids=["train", "evaluate", "sweep"]
)
def test_two_runs_cannot_share_a_folder(tmp_path, refused, arguments):
    with exclusive(tmp_path / "run"):
        assert "run: is in use by another run" in refused(*arguments, "run_dir=run")
    assert not list((tmp_path / "run").glob("[!.]*"))


def test_of_two_transcriptions_with_one_output_the_first_keeps_it(tmp_path, monkeypatch, refused):
    write_piece(tmp_path / "a.wav")
    transcribe = Transcriber.transcribe

    def overtaken(*arguments, **settings):
        (tmp_path / "a.mid").write_text("the other's")
        return transcribe(*arguments, **settings)

    monkeypatch.setattr(Transcriber, "transcribe", overtaken)
    assert "a.mid: exists" in refused("transcribe", "a.wav", "--model", "fast")
    assert (tmp_path / "a.mid").read_text() == "the other's"


def test_a_folder_done_again_gets_only_what_it_lacks(tmp_path, capsys):
    for name in ("one", "two"):
        write_piece(tmp_path / f"takes/{name}.wav")
    assert main(["transcribe", "takes", "--model", "fast"]) == 0
    (tmp_path / "takes/one.mid").write_text("edited")
    write_piece(tmp_path / "takes/three.MTS.wav")
    assert main(["transcribe", "takes", "--model", "fast"]) == 0
    assert "Left 2 recordings alone" in capsys.readouterr().out
    assert (tmp_path / "takes/one.mid").read_text() == "edited" and (tmp_path / "takes/three.MTS.mid").exists()


def limit_files_to(size):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@posix
@pytest.mark.parametrize(
    "arguments", [["render", "a.mid", "-o", "out"], ["export", "fast", "-o", "out/a.pt"]], ids=["render", "export"]
)
def test_a_full_disk_is_one_line_and_leaves_nothing_in_the_way(tmp_path, arguments):
    Result(tune(), tune(), 5).save("a.mid")
    done = command(*arguments, text=True, preexec_fn=partial(limit_files_to, 20_000))
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1 and "cannot be written" in done.stderr
    assert not list((tmp_path / "out").iterdir())


@posix
def test_names_that_are_not_utf_8_work_everywhere(tmp_path, capsys, refused):
    name = os.fsdecode("étude".encode("latin-1"))
    (tmp_path / name).mkdir()
    for seed in range(3):
        with open(tmp_path / name / f"{name}{seed}.wav", "wb") as file:
            soundfile.write(file, play(tune(2, seed)), 16000, format="wav")
        Result(tune(2, seed), tune(2, seed), 2).save(tmp_path / name / f"{name}{seed}.mid")
    data = ["data=folder", f"data.root={name}"]
    training = ["train", *TINY_NETWORK, *data, "run_dir=run"]
    for arguments in (
        ["transcribe", name, "-o", f"out-{name}", "--format", "midi,png"],
        ["convert", f"{name}/{name}0.mid", f"{name}.tsv"],
        ["render", name, "-o", "rendered"],
        ["inspect", *data],
        ["evaluate", f"estimates=out-{name}", *data, "run_dir=scores"],
        [*training, "trainer.max_steps=1"],
        [*training, "trainer.max_steps=2"],
        ["export", "run", "-o", f"{name}.onnx"],
    ):
        assert main(arguments) == 0, capsys.readouterr().err
    assert len(list(tmp_path.glob("out-*/*.mid"))) == 3
    assert "is not UTF-8" in refused(*TRAIN, f"run_dir=run-{name}")


@posix
@pytest.mark.parametrize("path", ["~nobody-here", "x" * 300, "loop", "loop/inside"], ids=["home", "long", "loop", "in"])
def test_a_path_that_cannot_be_is_named(tmp_path, refused, path):
    (tmp_path / "loop").symlink_to("loop")
    write_piece(tmp_path / "a.wav")
    commands = [
        ["transcribe", path, "--model", "fast"],
        ["transcribe", "a.wav", "--model", path],
        ["convert", path, "a.mid"],
        ["render", path, "-o", "out"],
        ["export", path, "-o", "a.onnx"],
        ["inspect", "data=folder", f"data.root={path}"],
        ["inspect", "data=musicnet", f"data.root={path}", "data.download=false"],
        [*EVALUATE, f"estimates={path}"],
        [*TRAIN, f"init_from={path}", "model=deepcomplex_lstm_cqt"],
        [*TRAIN, "--config-dir", path],
    ]
    if not path.startswith("~"):
        commands += [["transcribe", "a.wav", "-o", path], [*TRAIN, f"run_dir={path}"], [*EVALUATE, f"run_dir={path}"]]
    for arguments in commands:
        assert path[:4] in refused(*arguments), arguments


def test_odd_names_are_names(tmp_path):
    write_piece(tmp_path / "-x.flac")
    assert main(["transcribe", "--model", "fast", "--", "-x.flac"]) == 0
    assert main([*EVALUATE, "report=false", "run_dir=[new]"]) == 0
    assert (tmp_path / "-x.mid").exists() and (tmp_path / "[new]/metrics.json").exists()


def test_a_lock_is_let_go_after_a_failure(tmp_path):
    with pytest.raises(AmtError, match="failed"), exclusive(tmp_path):
        raise AmtError("failed")
    assert main([*EVALUATE, "report=false", "run_dir=."]) == 0
