"""The same as `amt evaluate`; see `python evaluate.py --help`."""

import sys

from amt.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
