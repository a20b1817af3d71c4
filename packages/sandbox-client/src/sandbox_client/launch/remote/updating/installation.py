"""What this client is installed with, found out without importing Home Assistant."""

from importlib import metadata
from importlib.util import find_spec
import json
import os
from pathlib import Path
import platform

from packaging.requirements import Requirement

from sandbox_protocol.messages.remote.releases_pb2 import Installation
from sandbox_protocol.releases import PACKAGES, digest, read_package
from sandbox_protocol.tables.components import FACADES
from sandbox_protocol.tables.entities import ENTITY_DOMAINS

# Main serves the pages, and this is the largest package of all.
_ONLY_ON_MAIN = frozenset({"home-assistant-frontend"})


def describe() -> Installation:
    """Return what this interpreter has. This blocks."""
    return Installation(
        home_assistant=metadata.version("homeassistant"),
        code=own_code(),
        python=platform.python_version(),
        kind=_kind(),
        is_bare=bool(lacking_requirements()),
    )


def own_code() -> dict[str, str]:
    """Return the digest of each of Sandbox's packages. This blocks."""
    return {name: digest(read_package(folder_of(name))) for name in PACKAGES}


def folder_of(package: str) -> Path:
    """Return where a package is installed."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"{package} is not installed")
    return Path(spec.origin).parent


def lacking_requirements() -> list[str]:
    """Return those of `default_requirements` that are not installed."""
    return [each for each in default_requirements() if _is_lacking(Requirement(each))]


def default_requirements() -> list[str]:
    """Return what those of Home Assistant's default components need that a child uses.

    Main has these, so integrations import `camera` or `usb` without declaring it.
    """
    defaults = _listed("default_config", "dependencies")
    pending, seen, wanted = {*ENTITY_DOMAINS, *FACADES & defaults}, set(), set[str]()
    while pending:
        seen.add(domain := pending.pop())
        wanted |= _listed(domain, "requirements")
        pending |= _listed(domain, "dependencies") - seen
    return sorted(
        each for each in wanted if Requirement(each).name not in _ONLY_ON_MAIN
    )


def _listed(domain: str, key: str) -> set[str]:
    """Return a list in a component's manifest. Not every release has the component."""
    path = folder_of("homeassistant") / "components" / domain / "manifest.json"
    return {*json.loads(path.read_bytes()).get(key, ())} if path.exists() else set()


def _is_lacking(wanted: Requirement) -> bool:
    return not any(
        wanted.specifier.contains(each.version, prereleases=True)
        for each in metadata.distributions(name=wanted.name)
    )


def _kind() -> Installation.Kind.ValueType:
    if "KUBERNETES_SERVICE_HOST" in os.environ:
        return Installation.KUBERNETES
    if any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))):
        return Installation.CONTAINER
    if "INVOCATION_ID" in os.environ:
        return Installation.SYSTEMD
    return Installation.ENVIRONMENT
