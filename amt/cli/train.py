"""`amt train` and `python train.py`."""

from collections.abc import Sequence
from typing import Any

from amt.cli.config import compose, key_of, new_run_dir, parser_for, show
from amt.errors import AmtError


def main(arguments: Sequence[str]) -> int:
    parser = parser_for(
        "train",
        "model=deepcomplex_lstm_cqt data=maps data.root=MAPS trainer.max_time=00:00:30:00",
        "-m model=harmonic optimizer.lr=3e-3,1e-2 seed=1,2",
        groups=("model", "data", "frontend", "loss", "decoder", "augment", "experiment"),
    )
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over the keys with several values")
    parser.add_force()
    options = parser.parse(arguments, "overrides")
    if options.multirun and not options.cfg:
        from amt.cli.sweep import sweep

        return sweep(options.overrides, options.config_dir, options.force)
    config = compose("train", options.overrides, options.config_dir)
    if config["init_from"] and not any(
        override.startswith(("model=", "experiment=")) for override in options.overrides
    ):
        config = _fine_tuning(config["init_from"], options.overrides, options.config_dir)
    if options.cfg:
        show(config)
        return 0
    config["run_dir"] = config["run_dir"] or new_run_dir(config["model"]["name"])

    from amt.training.run import train

    train(config, [key_of(override) for override in options.overrides], options.force)
    return 0


def _fine_tuning(start: str, overrides: Sequence[str], config_dir: str | None) -> dict[str, Any]:
    """With no model chosen, the network and frontend are the trained model's, and the recipe is a gentler one."""
    from amt.runtime.model_file import ModelFile

    if fixed := next(
        (override for override in overrides if override.lstrip("+").startswith(("model.", "frontend"))), None
    ):
        raise AmtError(f"{fixed}: init_from alone keeps the file's network and frontend; add model=NAME to change them")
    file = ModelFile.read(start)
    recipe = "fine_tune" if "onset" in file.build().signature.heads else "fine_tune_frames"
    config = compose("train", [f"experiment={recipe}", *overrides], config_dir)
    return config | {"frontend": file.frontend, "model": file.network}
