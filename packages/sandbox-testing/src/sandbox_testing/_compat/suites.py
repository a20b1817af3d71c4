"""Turning the command line's folders and domains into suites."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
import re

from .errors import CompatError

_DOMAIN = re.compile(r"[a-z0-9_]+")
# By Home Assistant's convention, the home of a suite's mock platforms.
_MOCK_DOMAIN = "test"


@dataclass(frozen=True, kw_only=True)
class Suite:
    """Tests to run in `folder`, and the integrations that they are about.

    It is named after those, so that a baseline holds wherever it is checked out.
    """

    name: str
    folder: Path
    domains: tuple[str, ...]
    paths: tuple[str, ...] = ()


def find_suites(targets: Sequence[str], core: Path | None) -> list[Suite]:
    """Return a suite for each target, each with a name of its own."""
    suites = []
    seen: Counter[str] = Counter()
    for suite in dict.fromkeys(_find(target, core) for target in targets):
        seen[suite.name] += 1
        if (number := seen[suite.name]) > 1:
            suites.append(replace(suite, name=f"{suite.name}-{number}"))
        else:
            suites.append(suite)
    return suites


def _find(target: str, core: Path | None) -> Suite:
    if core is not None:
        return _built_in(target, core)
    if _DOMAIN.fullmatch(target) and Path("tests/components", target).is_dir():
        return _built_in(target, Path())
    if not Path(target).is_dir():
        raise CompatError(
            f"{target} is not a folder. If it is a domain, name the checkout that has"
            " its tests with --core"
        )
    return _custom(Path(target).resolve())


def _built_in(domain: str, core: Path) -> Suite:
    if not _DOMAIN.fullmatch(domain):
        raise CompatError(f"{domain!r} is not a domain")
    tests = f"tests/components/{domain}"
    if not (core / tests).is_dir():
        raise CompatError(f"{core} has no folder {tests}")
    return Suite(name=domain, folder=core.resolve(), domains=(domain,), paths=(tests,))


def _custom(folder: Path) -> Suite:
    found = sorted(
        manifest.parent.name
        for manifest in folder.glob("custom_components/*/manifest.json")
        if _DOMAIN.fullmatch(manifest.parent.name)
    )
    if not found:
        raise CompatError(f"{folder} has no custom_components/DOMAIN/manifest.json")
    domains = tuple(domain for domain in found if domain != _MOCK_DOMAIN) or (*found,)
    return Suite(name="+".join(domains)[:100], folder=folder, domains=domains)
