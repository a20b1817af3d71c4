"""What a scan of an integration's source can find. The host stores these names."""

from collections.abc import Mapping
from enum import StrEnum
import re
from typing import Final

REVISION: Final = 4
"""Raise this when the scan changes, so that all code is scanned again."""

ANY: Final = "*"
"""Stands for a value, or for its last part, that the source does not spell out."""

# Of one sign. A user could not take in more.
MAX_VALUES: Final = 100
# JSON escapes none of these characters, which bounds the size of the whole.
_VALUE = re.compile(r"[ !#-\[\]-~]{1,100}")


class Sign(StrEnum):
    """Something that the code does, to which each of its values is the object."""

    CALLS = "calls"
    """An action."""
    TARGETS = "targets"
    """An entity of such a call, or all of a domain."""
    READS = "reads"
    """The state of an entity, those of a domain, or any."""
    LISTENS = "listens"
    FIRES = "fires"
    SUBSCRIBES = "subscribes"
    PUBLISHES = "publishes"
    ACCOUNTS = "accounts"
    """The name of a system user that it creates."""
    USES = "uses"
    """One of `Use`."""
    IMPORTS = "imports"
    """A built-in integration."""
    PLATFORMS = "platforms"
    """One of its files that Home Assistant would load as a platform."""
    PATCHES = "patches"
    """A name in Home Assistant's code, which it replaces."""
    ACTIONS = "actions"
    """An action of a built-in integration's domain, or any, which it registers."""
    COMMANDS = "commands"
    """One of Home Assistant's own WebSocket commands, which it replaces."""
    REACHES = "reaches"
    """What Home Assistant keeps private, or a key of another's in `hass.data`."""


class Use(StrEnum):
    """What the code does that has no object."""

    ASSIST = "assist"
    """It has a voice satellite, or runs pipelines."""
    BACKUPS = "backups"
    """It has a backup agent."""
    BLUETOOTH_PROXY = "bluetooth_proxy"
    """It registers a remote scanner."""
    CAMERAS = "cameras"
    """It asks for the stream source of a camera that it has by its id."""
    DASHBOARDS = "dashboards"
    """It goes through the dashboards."""
    DEVICES = "devices"
    """It goes from an entity to the others of its device."""
    ENTITIES = "entities"
    """It has a platform of its own."""
    FRONTEND = "frontend"
    HISTORY = "history"
    INSTALLING = "installing"
    """It puts other integrations into `custom_components`."""
    TOOLS = "tools"
    """It adds tools to Home Assistant's own, for language models."""
    SPEECH = "speech"
    """It has a text-to-speech engine speak, other than by an action."""
    THREAD = "thread"
    """It takes the credentials of a Thread network."""
    MODBUS = "modbus"
    """It takes a unit on a shared connection."""
    MODBUS_HUB = "modbus_hub"
    """It takes a hub from the YAML of `modbus`, which does not cross."""


type Findings = Mapping[Sign, list[str]]


def checked(data: object) -> Findings:
    """Return what is well formed of a scan's output, or raise `ValueError`."""
    if not isinstance(data, dict):
        raise ValueError("it is no object")
    lists = {sign: data.get(sign) for sign in Sign}
    return {
        sign: [*filter(_is_value, each)][:MAX_VALUES] if isinstance(each, list) else []
        for sign, each in lists.items()
    }


def _is_value(value: object) -> bool:
    return isinstance(value, str) and _VALUE.fullmatch(value) is not None
