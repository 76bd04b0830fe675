"""`amt evaluate` and `python evaluate.py`."""

from collections.abc import Sequence

from amt.cli.config import DATA_SETTING_NAMES, Configs, new_run_dir, parser_for, show

SETTING_NAMES = DATA_SETTING_NAMES


def main(arguments: Sequence[str]) -> int:
    parser = parser_for(
        "evaluate",
        "checkpoint=RUN/model.pt data=maps data.root=MAPS",
        "estimates=OUTPUTS data=folder data.root=LABELLED",
        "'checkpoint=[fast,accurate]' data=folder data.root=LABELLED",
        groups=("data", "decoder", "tolerance"),
    )
    parser.add_force()
    options = parser.parse(arguments, "overrides")
    config = Configs(options.config_dir, options.code).compose("evaluate", options.overrides)
    if options.cfg:
        show(config)
        return 0

    from amt.evaluation.run import evaluate
    from amt.evaluation.settings import EvaluateSettings
    from amt.settings import convert

    config["run_dir"] = config["run_dir"] or new_run_dir("evaluation")
    evaluate(convert(EvaluateSettings, config), options.force)
    return 0
