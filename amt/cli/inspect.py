"""`amt inspect`."""

from collections.abc import Sequence

import amt
from amt.cli.config import DATA_SETTING_NAMES, Configs, parser_for, show

SETTING_NAMES = DATA_SETTING_NAMES


def main(arguments: Sequence[str]) -> int:
    parser = parser_for("inspect", "data=folder data.root=LABELLED", groups=("data",))
    options = parser.parse(arguments, "overrides")
    config = Configs(options.config_dir, options.code).compose("inspect", options.overrides)
    if options.cfg:
        show(config)
        return 0

    from amt.data.sources import load_pieces
    from amt.evaluation.inspection import InspectSettings, inspect
    from amt.settings import convert

    table, faults = inspect(load_pieces(convert(InspectSettings, config).data), amt.load("fast"))
    print(table, "", *[str(fault.naming(SETTING_NAMES)) for fault in faults] or ["No faults found."], sep="\n")
    return 0
