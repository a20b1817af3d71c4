"""Compare the first step of config flows in a plain home and a sandboxed one.

Run it through scripts/compare-flows, which installs requirements and cuts the network.
"""

import argparse
import asyncio
from collections import defaultdict
from contextlib import suppress
from enum import StrEnum
from importlib.metadata import PackageNotFoundError, version
from itertools import batched
import json
from pathlib import Path
import re
import sys
from tempfile import TemporaryDirectory
import time
from typing import Any
from zoneinfo import ZoneInfo

from manifest_requirements import requirements_of
from packaging.requirements import Requirement

from sandbox_host.model.const import MAIN
from sandbox_host.placement.placer import Placer
from sandbox_testing import CommandError, Home, compare
from sandbox_testing._masking import Masker

# Flows in one pair of homes. More would make one child hold too many libraries.
BATCH = 40
# Some first steps search the network until they time out, so several run at once.
AT_ONCE = 8
STEP_SECONDS = 180
# The versions that the tests use where the package index lacks a release's own.
INSTEAD = {
    line
    for each in (Path(__file__).parents[2] / "requirements").glob("instead-*.in")
    for line in each.read_text().splitlines()
}
# A sign-in link has these, and they are random by design.
RANDOM = re.compile(r"([?&](?:\w*challenge|device_id|nonce|state)=)[^&\"]+")


class Outcome(StrEnum):
    """What became of one integration. Only the first counts as compared and alike."""

    SAME = "same"
    DIFFERS = "differs"
    NOT_RUN = "not run"


def sandboxed_domains() -> list[str]:
    """Return the built-in integrations that a new home places in a sandbox."""
    with TemporaryDirectory() as empty:
        placer = Placer(Path(empty))
        folders = filter(None, map(placer.find, sorted(placer.domains)))
        return [f.name for f in folders if placer.place_folder(f).group != MAIN]


def is_installed(requirement: str) -> bool:
    """Return whether this environment has a requirement, or what stands in for it."""
    wanted = Requirement(requirement)
    with suppress(PackageNotFoundError):
        found = version(wanted.name)
        return f"{wanted.name}=={found}" in INSTEAD or wanted.specifier.contains(
            found, prereleases=True
        )
    return False


async def first_step(home: Home, domain: str) -> dict[str, Any]:
    """Return the step that a user sees first, or the error."""
    try:
        async with asyncio.timeout(STEP_SECONDS):
            [step] = await home.flow(domain)
    except CommandError as err:
        return {"error": err.error}
    except TimeoutError:
        return {"error": f"no answer within {STEP_SECONDS} s"}
    return dict(json.loads(RANDOM.sub(r"\1…", json.dumps(step))))


async def observe(home: Home, domains: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    """Return each domain's first step, and anything that the sandbox lacked for it."""
    started = time.time()
    turns = asyncio.Semaphore(AT_ONCE)

    async def observe_one(domain: str) -> dict[str, Any]:
        async with turns:
            seen = {"step": await first_step(home, domain)}
            if home.sandboxed:
                try:
                    await home.sandbox_pid(domain)
                except AssertionError as err:
                    seen["not sandboxed"] = str(err)
            return seen

    async with home:
        zone = ZoneInfo((await home.ws("get_config"))["time_zone"])
        results = await asyncio.gather(*map(observe_one, domains))
        seen = dict(zip(domains, results, strict=True))
        for issue in (await home.ws("repairs/list_issues"))["issues"]:
            if issue["domain"] == "sandbox" and issue["issue_domain"] in seen:
                seen[issue["issue_domain"]]["lacks"] = issue["translation_placeholders"]
    return {
        domain: Masker(home.config_dir, home.port, zone, started, time.time()).mask(it)
        for domain, it in seen.items()
    }


def judge(plain: dict[str, Any], sandboxed: dict[str, Any]) -> tuple[Outcome, str]:
    """Return the outcome for one integration, and what explains it."""
    try:
        compare(plain, sandboxed)
    except AssertionError as err:
        return Outcome.DIFFERS, str(err).partition("\n")[2]
    if "error" in plain["step"]:
        return Outcome.NOT_RUN, f"  It fails in both homes: {plain['step']['error']}"
    return Outcome.SAME, ""


async def compare_all(domains: list[str], folder: Path) -> bool:
    """Print each outcome and a summary, and return whether nothing differs."""
    outcomes: dict[Outcome, list[str]] = defaultdict(list)

    def report(domain: str, outcome: Outcome, detail: str) -> None:
        outcomes[outcome].append(domain)
        print(f"{domain}: {outcome}\n{detail}".strip())

    installed = []
    for domain in domains:
        if lacking := sorted(
            each for each in requirements_of([domain]) if not is_installed(each)
        ):
            report(domain, Outcome.NOT_RUN, f"  Not installed: {', '.join(lacking)}")
        else:
            installed.append(domain)

    options: dict[str, Any] = {
        "env": {"PYTHONHASHSEED": "0"},
        "configuration": "recorder:",
    }
    for batch in batched(installed, BATCH, strict=False):
        here = folder / batch[0]
        groups = dict.fromkeys(batch, "compared")
        plain, sandboxed = await asyncio.gather(
            observe(Home(here / "plain", **options), batch),
            observe(Home(here / "sandboxed", sandboxes=groups, **options), batch),
        )
        for domain in batch:
            report(domain, *judge(plain[domain], sandboxed[domain]))

    print(f"\nOf {len(domains)} integrations:")
    for outcome in Outcome:
        names = "" if outcome is Outcome.SAME else " ".join(outcomes[outcome])
        print(f"{len(outcomes[outcome]):5} {outcome}  {names}".rstrip())
    return bool(outcomes[Outcome.SAME]) and not outcomes[Outcome.DIFFERS]


def main() -> int:
    """Run the command, and return its exit code."""
    parser = argparse.ArgumentParser(prog="scripts/compare-flows", description=__doc__)
    parser.add_argument("domains", nargs="*")
    parser.add_argument("--keep", type=Path, help="a folder to keep the homes in")
    parser.add_argument("--requirements", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    domains = arguments.domains or sandboxed_domains()
    try:
        wanted = requirements_of(domains)
    except FileNotFoundError as err:
        parser.error(f"{Path(err.filename).parent.name} is no built-in integration")
    if arguments.requirements:
        print(*sorted(each for each in wanted if not is_installed(each)), sep="\n")
        return 0
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        return 0 if asyncio.run(compare_all(domains, folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
