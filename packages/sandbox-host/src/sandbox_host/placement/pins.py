"""The git source that each domain was last given.

Resolvers come with other integrations, long after the loader needs an answer. So
each start goes by what is stored here, which also needs no network.
"""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
import re

from ..model.const import PINS_FILE, SOURCES_FOLDER
from ..model.git_sources import GitSource
from ..model.stores import reading_store, save_store

VERSION = 1

# Git's two kinds of hash.
FULL_SHA = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
DOMAIN_NAME = re.compile(r"[a-z0-9_]{1,64}")

type Pins = dict[str, GitSource | None]
"""With None, a source was named but none could be used, so no code may run."""


def load_pins(config_dir: Path) -> Pins:
    """Return the stored sources."""
    with reading_store(config_dir / PINS_FILE, VERSION) as data:
        stored = data["domains"] if data else {}
        for domain, each in stored.items():
            if not DOMAIN_NAME.fullmatch(domain) or (
                each and not FULL_SHA.fullmatch(each["commit"])
            ):
                raise ValueError(f"{domain!r} has no valid source")
        return {domain: each and GitSource(**each) for domain, each in stored.items()}


def save_pins(config_dir: Path, pins: Mapping[str, GitSource | None]) -> None:
    """Store the sources, whole or not at all."""
    domains = {domain: each and asdict(each) for domain, each in sorted(pins.items())}
    save_store(config_dir / PINS_FILE, VERSION, {"domains": domains})


def code_folder(config_dir: Path, domain: str, source: GitSource) -> Path:
    """Return where a source's code is cached. Its name is the domain, as Python's."""
    return config_dir / SOURCES_FOLDER / domain / source.commit / domain
