"""Installs requirements into a group's folder. A build runs code, so it is confined.

The host runs this module. An external client, which is confined as a whole, calls
`install` itself.
"""

import argparse
import json
import os
import sys
import tempfile

from ..features.lifecycle.installing import InstallerError, install
from .keeper import Lifeline, become_child


def main() -> None:
    """Install into the home folder of main's policy. On failure, print the reason."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--lifeline", type=int, required=True)
    parser.add_argument("--domain", required=True)
    parser.add_argument("--beside", type=json.loads, required=True)
    parser.add_argument("requirements", nargs="+")
    arguments = parser.parse_args()
    give_way = become_child(Lifeline(arguments.lifeline))
    give_way()

    target = os.environ["HOME"]
    # Caches, and whatever else a build leaves at home, must not reach the group.
    temp = tempfile.gettempdir()
    os.environ.update(HOME=temp, UV_CACHE_DIR=f"{temp}/uv")
    os.chdir(temp)
    os.umask(0o022)
    try:
        install(target, arguments.domain, arguments.requirements, arguments.beside)
    except InstallerError as err:
        sys.exit(str(err))


if __name__ == "__main__":
    main()
