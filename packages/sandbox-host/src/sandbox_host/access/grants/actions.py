"""Values that name actions: `notify.phone`, `notify.*` for a domain's, or `*`."""

from collections.abc import Collection
import re

from homeassistant.core import HomeAssistant, Service

from sandbox_protocol.tables.grants import EVERYTHING

from ...ha.services import is_admin_only
from ...model.const import DOMAIN
from ...util.phrases import Phrase
from .rule import Rule, as_it_is

_VALUE = re.compile(r"\*|\w+\.(\*|[\w-]+)")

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
    domain = wanted.partition(".")[0]
    is_among = f"{domain}.*" in granted or (EVERYTHING in granted and domain != DOMAIN)
    return wanted in granted or (is_among and not needs_naming(hass, wanted))


def _exists(hass: HomeAssistant, value: str) -> bool:
    if value.endswith(".*"):
        return bool(hass.services.async_services_for_domain(value[:-2]))
    return value == EVERYTHING or find(hass, value) is not None


def _wording(hass: HomeAssistant, value: str) -> Phrase:
    if value == EVERYTHING:
        return Phrase("everything")
    domain, _, name = value.partition(".")
    if domain == "notify":
        return Phrase("notify_all" if name == "*" else "notify", {"value": value})
    if name == "*":
        return Phrase("domain", {"domain": domain})
    return as_it_is(hass, value)


def _warning(hass: HomeAssistant, value: str) -> Phrase | None:
    if value == EVERYTHING:
        return Phrase("warning.controls_all")
    if value in ("system_log.write", "system_log.*"):
        return Phrase("warning.writes_log")
    return Phrase("warning.administers") if needs_naming(hass, value) else None


RULE = Rule(
    check=_check, covers=_covers, exists=_exists, wording=_wording, warning=_warning
)
