"""The values of `use`: parts of Home Assistant that are given whole, or not at all."""

from collections.abc import Collection

from homeassistant.core import HomeAssistant

from sandbox_protocol.tables.grants import Facility

from ..util.phrases import Phrase
from .grants.rule import Rule

_WARNINGS: dict[str, str] = {
    Facility.ASSIST: "warning.assist",
    Facility.BLUETOOTH_PROXY: "warning.bluetooth_proxy",
    Facility.DASHBOARDS: "warning.dashboards",
    Facility.MODBUS_SERIAL: "warning.serial_ports",
    Facility.THREAD: "warning.thread",
    Facility.UNENCRYPTED_BACKUPS: "warning.unencrypted_backups",
    Facility.WEB_SERVER: "warning.reaches.home_assistant",
}


def _check(value: str) -> str:
    if value not in Facility:
        raise ValueError(f"give one of {', '.join(Facility)}")
    return value


def _covers(hass: HomeAssistant, granted: Collection[str], wanted: str) -> bool:
    return wanted in granted


RULE = Rule(
    check=_check,
    covers=_covers,
    wording=lambda hass, value: Phrase(value),
    warning=lambda hass, value: (
        Phrase(_WARNINGS[value]) if value in _WARNINGS else None
    ),
)
