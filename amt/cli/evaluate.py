"""`amt evaluate` and `python evaluate.py`."""

from collections.abc import Sequence

from amt.cli.config import compose, new_run_dir, parser_for, show


def main(arguments: Sequence[str]) -> int:
    parser = parser_for(
        "evaluate",
        "checkpoint=RUN/model.pt data=maps data.root=MAPS",
        "estimates=OUTPUTS data=folder data.root=LABELLED",
        "'checkpoint=[fast,accurate]' data=folder data.root=LABELLED",
        groups=("data", "decoder"),
    )
    parser.add_force()
    options = parser.parse(arguments, "overrides")
    config = compose("evaluate", options.overrides, options.config_dir)
    if options.cfg:
        show(config)
        return 0
    config["run_dir"] = config["run_dir"] or new_run_dir("evaluation")

    from amt.evaluation.run import evaluate

    evaluate(config, options.force)
    return 0
