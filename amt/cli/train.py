"""`amt train` and `python train.py`."""

from collections.abc import Sequence
from typing import Any

from amt.cli.config import DATA_SETTING_NAMES, Configs, key_of, parser_for, show
from amt.errors import AmtError

SETTING_NAMES = DATA_SETTING_NAMES
_GROUPS = (
    *("model", "data", "frontend", "loss", "decoder", "augment", "optimizer", "scheduler"),
    *("logger", "callbacks", "debug", "experiment"),
)


def main(arguments: Sequence[str]) -> int:
    parser = parser_for(
        "train",
        "model=deepcomplex_lstm_cqt data=maps data.root=MAPS trainer.max_time=00:00:30:00",
        "-m model=harmonic optimizer.lr=3e-3,1e-2 seed=1,2",
        groups=_GROUPS,
    )
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over the keys with several values")
    parser.add_force()
    options = parser.parse(arguments, "overrides")
    configs = Configs(options.config_dir, options.code)
    if options.multirun and not options.cfg:
        from amt.cli.sweep import sweep

        return sweep(options.overrides, configs, options.force)
    config = _compose(configs, options.overrides, to_run=not options.cfg)
    if options.cfg:
        show(config)
        return 0

    from amt.cli.settings import train_settings
    from amt.training.run import train
    from amt.training.run_folder import RunFolder

    train_settings(config)  # so that a slip is named as one, and not as another run's setting
    run = RunFolder(config, [key_of(override) for override in options.overrides], options.force)
    train(train_settings(run.config), run)
    return 0


def _compose(configs: Configs, overrides: Sequence[str], to_run: bool) -> dict[str, Any]:
    """`init_from` without a choice of model takes the file's network and frontend, and a gentler recipe."""
    config = configs.compose("train", overrides, to_run)
    keys = [key_of(override) for override in overrides]
    if not config["init_from"] or "model" in keys or "experiment" in keys:
        return config

    from amt.runtime.model_file import ModelFile

    if fixed := [key for key in keys if key.startswith(("model.", "frontend")) and key != "model.heads"]:
        raise AmtError(
            f"{fixed[0]}: init_from alone keeps the file's network and frontend; add model=NAME to change them"
        )
    file = ModelFile.read(config["init_from"])
    recipe = file.task
    if recipe == "notes":
        recipe = "fine_tune" if "onset" in file.build().heads else "fine_tune_frames"
    config = configs.compose("train", [f"experiment={recipe}", *overrides], to_run)
    heads = {"heads": config["model"]["heads"]} if "model.heads" in keys else {}
    return config | {"frontend": file.frontend, "model": file.network | heads}
