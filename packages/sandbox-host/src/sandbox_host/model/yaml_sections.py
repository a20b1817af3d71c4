"""Cuts out of `configuration.yaml` what is one integration's own.

Only an integration's schema tells how its packages merge, so they are left apart.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
import os
from pathlib import Path
from typing import Any

from homeassistant import config as conf_util
from homeassistant.const import BASE_PLATFORMS, CONF_PACKAGES, CONF_PLATFORM
from homeassistant.core import DOMAIN as CORE_DOMAIN
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import ConfigType
from homeassistant.util.yaml import Input, Secrets

from sandbox_protocol.messages.configuration import configuration_pb2 as pb
from sandbox_protocol.values import ValueCodec

from ..ha.releases import vol


@dataclass(frozen=True, slots=True)
class Section:
    """A copy of some integrations' YAML, and where each piece of it stands."""

    config: ConfigType
    origins: list[pb.Origin]

    def __bool__(self) -> bool:
        """Return whether there is any."""
        return bool(self.config)

    def message(self, values: ValueCodec) -> pb.Section:
        """Return it as it crosses."""
        return pb.Section(config=values.encode(self.config), origins=self.origins)


def read_config(config_dir: str) -> ConfigType:
    """Return the home's YAML, with its secrets and includes in place. This blocks."""
    folder = Path(config_dir)
    path = str(folder / conf_util.YAML_CONFIG_FILE)
    return conf_util.load_yaml_config_file(path, Secrets(folder))


def named_in(config: ConfigType) -> set[str]:
    """Return the integrations that have a key or a platform in some YAML."""
    named: set[str] = set()
    for each in (config, *_packages(config).values()):
        named.update(filter(None, map(_domain, each)))
        named.update(
            *conf_util.extract_platform_integrations(each, BASE_PLATFORMS).values()
        )
    return named


def parts_named(config: ConfigType, key: str) -> list[Any]:
    """Return what the top of the YAML and each package have under a key."""
    return [each[key] for each in (config, *_packages(config).values()) if key in each]


def section_of(
    config: ConfigType, integrations: Collection[str], config_dir: str
) -> Section:
    """Return their keys and their platforms, at the top and in each package."""
    own = dict(_own_items(config, integrations))
    if packages := {
        name: items
        for name, package in _packages(config).items()
        if (items := dict(_own_items(package, integrations)))
    }:
        own[CORE_DOMAIN] = {CONF_PACKAGES: packages}
    origins: list[pb.Origin] = []
    names: dict[str, str] = {}

    def copy(node: Any) -> Any:
        if isinstance(node, Input):
            node = node.name
        if not isinstance(node, (dict, list, str)):
            return node
        if (path := getattr(node, "__config_file__", "")) not in names:
            names[path] = path and os.path.relpath(path, config_dir)
        origins.append(pb.Origin(file=names[path], line=getattr(node, "__line__", 0)))
        if isinstance(node, dict):
            return {copy(key): copy(value) for key, value in node.items()}
        return list(map(copy, node)) if isinstance(node, list) else str(node)

    return Section(copy(own), origins)


def _own_items(
    config: ConfigType, integrations: Collection[str]
) -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if (domain := _domain(key)) in BASE_PLATFORMS:
            if platforms := [
                each
                for each in (value if isinstance(value, list) else [value])
                if isinstance(each, dict)
                and isinstance(name := each.get(CONF_PLATFORM), str)
                and name in integrations
            ]:
                yield key, platforms
        # The core's key has every package, so no integration gets it by its name.
        elif domain in integrations and domain != CORE_DOMAIN:
            yield key, value


def _packages(config: ConfigType) -> dict[str, ConfigType]:
    """Return those that Home Assistant would merge. It reports the others."""
    core = config.get(CORE_DOMAIN)
    packages = core.get(CONF_PACKAGES) if isinstance(core, dict) else None
    if not isinstance(packages, dict):
        return {}
    return {
        name: package
        for name, package in packages.items()
        if isinstance(package, dict) and _is_slug(name)
    }


def _is_slug(name: Any) -> bool:
    try:
        cv.slug(name)
    except vol.Invalid:
        return False
    return True


def _domain(key: Any) -> str:
    try:
        return cv.domain_key(key)
    except vol.Invalid:
        return ""
