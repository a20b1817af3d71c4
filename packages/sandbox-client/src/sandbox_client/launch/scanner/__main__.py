"""The process that scans one folder."""

import argparse
import json
from pathlib import Path
import sys

from ..keeper import Lifeline, become_child
from .signs import scan


def main() -> None:
    """Write the findings to the standard output, as JSON."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--lifeline", type=int, required=True)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    give_way = become_child(Lifeline(arguments.lifeline))
    give_way()
    json.dump(scan(arguments.folder), sys.stdout)


if __name__ == "__main__":
    main()
