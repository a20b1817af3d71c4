"""Values that name actions: `notify.phone`, or `notify.*` for those of a domain."""

from collections.abc import Collection
import re

from homeassistant.core import HomeAssistant, Service

from .._seams.services import is_admin_only
from ..const import DOMAIN
from .rule import Rule

_VALUE = re.compile(r"\w+\.(\*|[\w-]+)")

# Whether or not Home Assistant keeps these for admins, they run code, change the
# system or its records, or reach entities that their data does not name.
_POWERFUL = re.compile(
    r"""
    (backup|cloud|conversation|downloader|ffmpeg|frontend|hassio|homeassistant|logger
        |lovelace|mqtt|pyscript|python_script|recorder|shell_command|sql)\..*
    | .*\.reload
    | ai_task\..*
    | androidtv\.adb_command
    | device_tracker\.see
    | group\.(remove|set)
    | persistent_notification\..*
    | scene\.(create|delete)
    | system_log\.clear
    | update\.install
    """,
    re.VERBOSE,
)

GENERIC = frozenset(
    f"homeassistant.{each}"
    for each in ("toggle", "turn_off", "turn_on", "update_entity")
)
"""The actions that work on entities of any domain, and do nothing else."""


def find(hass: HomeAssistant, action: str) -> Service | None:
    """Return an action by its full name, if it exists."""
    domain, _, name = action.partition(".")
    return hass.services.async_services_for_domain(domain).get(name)


def needs_naming(hass: HomeAssistant, action: str) -> bool:
    """Return whether only a grant of its very name allows an action."""
    service = find(hass, action)
    return (service is not None and is_admin_only(service)) or (
        action not in GENERIC and _POWERFUL.fullmatch(action) is not None
    )


def _check(value: str) -> str:
    if not _VALUE.fullmatch(value := value.lower()):
        raise ValueError("give an action such as notify.phone, or DOMAIN.*")
    if value.startswith(f"{DOMAIN}."):
        raise ValueError("no integration may manage the sandbox")
    return value


def _covers(hass: HomeAssistant, granted: Collection[str], wanted: str) -> bool:
    return wanted in granted or (
        f"{wanted.partition('.')[0]}.*" in granted and not needs_naming(hass, wanted)
    )


def _label(hass: HomeAssistant, value: str) -> str:
    if needs_naming(hass, value):
        return f"{value} (as powerful as an administrator)"
    return value


RULE = Rule(
    check=_check,
    covers=_covers,
    exists=lambda hass, value: find(hass, value) is not None,
    label=_label,
)
