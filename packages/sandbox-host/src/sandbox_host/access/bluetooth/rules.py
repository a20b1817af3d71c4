"""Values that are the address of a Bluetooth device, or `*` for every one."""

from collections.abc import Collection
import re

from homeassistant.core import HomeAssistant
from homeassistant.helpers import device_registry as dr

from sandbox_protocol.tables.grants import EVERYTHING

from ...util.phrases import Phrase
from ..grants.rule import Rule

_ADDRESS = re.compile(r"[0-9A-Fa-f]{2}([:-]?)(?:[0-9A-Fa-f]{2}\1){4}[0-9A-Fa-f]{2}")


def as_address(text: str) -> str | None:
    """Return an address as scanners write it, however an entry does."""
    if not _ADDRESS.fullmatch(text):
        return None
    return bytes.fromhex(text.replace(":", "").replace("-", "")).hex(":").upper()


def devices_at(hass: HomeAssistant, address: str) -> list[dr.DeviceEntry]:
    """Return the devices of the home that have an address."""
    spellings = {(dr.CONNECTION_BLUETOOTH, e) for e in (address, address.lower())}
    return dr.async_get(hass).async_get_devices(connections=spellings)


def _check(value: str) -> str:
    if checked := value if value == EVERYTHING else as_address(value):
        return checked
    raise ValueError(f"give an address such as A4:C1:38:12:34:56, or {EVERYTHING}")


def _covers(hass: HomeAssistant, granted: Collection[str], wanted: str) -> bool:
    return EVERYTHING in granted or wanted in granted


def _wording(hass: HomeAssistant, value: str) -> Phrase:
    if value == EVERYTHING:
        return Phrase("everything")
    # Each name is given, since a sandbox can make a device with any address and name.
    names = sorted({e.name_by_user or e.name or "" for e in devices_at(hass, value)})
    shown = ", ".join(filter(None, names))
    return Phrase("value", {"value": f"{value} ({shown})" if shown else value})


def _scan_warning(hass: HomeAssistant, value: str) -> Phrase | None:
    return Phrase("warning.hears_all_bluetooth") if value == EVERYTHING else None


SCAN = Rule(check=_check, covers=_covers, wording=_wording, warning=_scan_warning)
CONNECT = Rule(
    check=_check,
    covers=_covers,
    wording=_wording,
    warning=lambda hass, value: Phrase("warning.operates_bluetooth"),
)
