"""Which files main's YAML reads, whether or not they exist."""

from collections.abc import Iterator
import os
from pathlib import Path

import yaml  # type: ignore[import-untyped, unused-ignore]


def included_paths(config_dir: Path) -> set[Path]:
    """Return their real paths. Raise ValueError, with its path, for invalid YAML."""
    found: set[Path] = set()
    todo = [config_dir / "configuration.yaml"]
    while todo:
        path = todo.pop()
        if (real := Path(os.path.realpath(path))) in found:
            continue
        if path.is_dir():
            todo += path.rglob("*.yaml")
        elif path.is_file():
            todo += _includes(path, config_dir)
        found.add(real)
    return found | {
        folder / "secrets.yaml" for each in found for folder in each.parents
    }


def _includes(path: Path, config_dir: Path) -> Iterator[Path]:
    """Give what a YAML file includes, and the dashboards that it names."""
    previous = None
    try:
        for event in yaml.parse(path.read_bytes(), yaml.SafeLoader):
            if not isinstance(event, yaml.ScalarEvent):
                continue
            if (event.tag or "").startswith("!include"):
                yield path.parent / event.value
            elif previous == "filename" and event.value.endswith(".yaml"):
                yield config_dir / event.value
            previous = event.value
    except yaml.YAMLError as err:
        raise ValueError(path) from err
