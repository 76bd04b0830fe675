"""`amt inspect`."""

from collections.abc import Sequence

import amt
from amt.cli.config import compose, parser_for, show


def main(arguments: Sequence[str]) -> int:
    parser = parser_for("inspect", "data=folder data.root=LABELLED", groups=("data",))
    options = parser.parse(arguments, "overrides")
    config = compose("inspect", options.overrides, options.config_dir)
    if options.cfg:
        show(config)
        return 0

    from amt.data.sources import load_pieces
    from amt.evaluation.inspection import inspect

    table, faults = inspect(load_pieces(config["data"]), amt.load("fast"))
    print(table, "", *faults or ["No faults found."], sep="\n")
    return 0
