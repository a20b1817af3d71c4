"""What main can do without, when a release of Home Assistant has changed it.

Nothing essential imports a capability's modules. They are imported here, by name.
"""

from functools import cache
from importlib import import_module
import logging
from typing import Any

from homeassistant.const import __version__

from sandbox_protocol.outages import Outages
from sandbox_protocol.tables.capabilities import CAPABILITIES, OF_FEATURE

from ..ha.check import lacking

_LOGGER = logging.getLogger(__name__)

_CHILD_ONLY = (
    "assist.ai_tasks",
    "assist.requests",
    "registries.lookups",
    "registries.searches",
)
# Each with its capability.
MODULES = {
    **{k: v for k, v in OF_FEATURE.items() if k not in _CHILD_ONLY},
    "actions.intent_outcomes": "intents",
    "configuration.configuration_check": "yaml_check",
    "connectivity.broker.discovery": "mqtt",
    "media.media_players": "media_players",
    "media.pictures": "pictures",
    "shared_home.statistics_changes": "statistics",
    "web.resource_book": "resources",
    "web.routes": "web",
}

_warned: set[str] = set()


def warn(capability: str, cause: str) -> None:
    """Log that a capability is off, once for all the sandboxes."""
    if capability not in _warned:
        _warned.add(capability)
        _LOGGER.warning(
            "Until Sandbox is updated for Home Assistant %s, sandboxed integrations do"
            " without %s. A repair issue names each that uses it. The cause: %s",
            __version__,
            CAPABILITIES[capability].label,
            cause,
        )


@cache
def survey() -> Outages:
    """Import all that is optional, and return what is off. The first call blocks."""
    off = Outages(warn)
    off.survey(lacking, __package__, MODULES)
    return off


def member(module: str, name: str) -> Any:
    """Return something from one of the modules, whose capability must be on."""
    return getattr(import_module(f"{__package__}.{module}"), name)


def attempt(off: Outages, module: str, function: str, *args: Any) -> None:
    """Call a function of one of the modules, unless that is off or turns out to be."""
    off.attempt(MODULES[module], lambda: member(module, function)(*args))
