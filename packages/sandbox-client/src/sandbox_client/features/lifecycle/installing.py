"""Installs requirements into a folder with uv, as Home Assistant would."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
import os
import re
import subprocess
import sys
import tempfile
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name

from .conflicts import Hold, find_holds, find_package

_PLANNED = re.compile(r"^ \+ (.+)$", re.MULTILINE)
_PINNED = re.compile(r"^ \+ ([\w.-]+)==(\S+)", re.MULTILINE)
_EXTRA_INDEXES = "UV_EXTRA_INDEX_URL"


class InstallerError(Exception):
    """uv has failed, for the reason in the message."""


def install(
    target: str, domain: str, wanted: Sequence[str], beside: Mapping[str, Sequence[str]]
) -> None:
    """Put in a folder what this interpreter lacks, as Home Assistant constrains it.

    `beside` has the requirements of the others that use the folder, which stay met.
    """
    holds = find_holds(target, beside)
    try:
        plan = _plan(wanted, holds)
    except InstallerError as err:
        if not holds:
            raise
        # If this fails too, the others are not the cause.
        alone = _plan(wanted, ())
        raise InstallerError(_conflict(target, domain, alone, holds, str(err))) from err
    packages = [*_PLANNED.findall(plan), *wanted]
    _uv("--no-deps", "--compile-bytecode", "--target", target, packages=packages)


def _plan(wanted: Sequence[str], holds: Sequence[Hold]) -> str:
    """Return uv's list of what the interpreter's packages lack.

    Installing into a folder without that would copy every dependency into it.
    """
    constraints = str(files("homeassistant") / "package_constraints.txt")
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as held:
        held.writelines(f"{each.package}{each.versions}\n" for each in holds)
        held.flush()
        options = ("--constraint", constraints, "--constraint", held.name)
        return _uv("--dry-run", *options, packages=wanted)


def _conflict(
    target: str, domain: str, plan: str, holds: Sequence[Hold], refusal: str
) -> str:
    """Return who needs which versions, given the plan for the integration alone."""
    planned = {canonicalize_name(k): v for k, v in _PINNED.findall(plan)}
    named = set(map(canonicalize_name, re.findall(r"\w[\w.-]*\w", refusal)))
    path = [each for each in sys.path if each != target]
    for hold in (each for each in holds if each.package in named):
        present = find_package(hold.package, path)
        version = planned.get(hold.package, present.version if present else None)
        if version and not hold.allows(version):
            return (
                f"{domain} needs {hold.package} {version}, but {hold.domain} in the"
                f" same sandbox needs {hold.package}{hold.versions} and has"
                f" {hold.installed}. Move one of them to another sandbox"
            )
    others = {each.domain for each in holds if each.package in named}
    listed = ", ".join(sorted(others or {each.domain for each in holds}))
    return f"{domain} conflicts with {listed} in the same sandbox: {refusal}"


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
