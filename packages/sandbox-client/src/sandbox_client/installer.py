"""Installs requirements into a group's folder. A build runs code, so it is confined.

The host runs this as `python -m sandbox_client.installer`. An external client, which
is confined as a whole, calls `install` itself.
"""

import argparse
from collections.abc import Sequence
from importlib.resources import files
import os
import re
import subprocess
import sys
import tempfile
from urllib.parse import urlsplit

from .keeper import Lifeline, become_child

_PLANNED = re.compile(r"^ \+ (.+)$", re.MULTILINE)
_EXTRA_INDEXES = "UV_EXTRA_INDEX_URL"


class InstallerError(Exception):
    """uv has failed, for the reason in the message."""


def main() -> None:
    """Install into the home folder of main's policy. On failure, print the reason."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--lifeline", type=int, required=True)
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
        install(target, arguments.requirements)
    except InstallerError as err:
        sys.exit(str(err))


def install(target: str, wanted: Sequence[str]) -> None:
    """Put in a folder what this interpreter lacks, as Home Assistant constrains it."""
    constraints = str(files("homeassistant") / "package_constraints.txt")
    # Installing into a folder would copy every dependency into it. A dry run against
    # the interpreter's packages tells which ones are really missing.
    plan = _uv("--dry-run", "--constraint", constraints, packages=wanted)
    packages = [*_PLANNED.findall(plan), *wanted]
    _uv("--no-deps", "--compile-bytecode", "--target", target, packages=packages)


def _uv(*options: str, packages: Sequence[str]) -> str:
    """Run `uv pip install` as Home Assistant does, and return its report."""
    command = (
        *(sys.executable, "-m", "uv", "pip", "install", "--color", "never"),
        *("--python", sys.executable, "--index-strategy", "unsafe-first-match"),
        *options,
        "--",
        *packages,
    )
    done = subprocess.run(command, capture_output=True, check=False, errors="replace")
    if not done.returncode:
        return done.stderr
    # Like Home Assistant, go on without an extra index that is down.
    extras = os.environ.pop(_EXTRA_INDEXES, "").split()
    working = [url for url in extras if str(urlsplit(url).hostname) not in done.stderr]
    if working == extras:
        raise InstallerError(" ".join(done.stderr.split()))
    if working:
        os.environ[_EXTRA_INDEXES] = " ".join(working)
    return _uv(*options, packages=packages)


if __name__ == "__main__":
    main()
