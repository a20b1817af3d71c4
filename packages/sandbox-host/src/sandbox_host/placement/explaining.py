"""What a user is told that a built-in integration would lack in a sandbox.

Each term has its words under `config_panel.detail` in the translations.
"""

from collections.abc import Iterable
from typing import Final

# Their manifests name components that say little to a user, or that come to cross one
# by one. These stay on main even then.
BELONGS_ON_MAIN: Final = {
    "file": "files on main",
    "matter": "control of its add-on",
    "mobile_app": "the whole home for your phone",
    "music_assistant": "control of its add-on",
    "otbr": "the radio firmware that main manages",
    "zha": "the radio firmware that main manages",
    "zwave_js": "control of its add-on",
}

LENT_PORTS: Final = "lending its serial ports"

# By the component that is lacking.
TERMS: Final = {
    "dhcp": "the list of devices on your network",
    "hassio": "the Supervisor",
    "lorawan": "main's LoRaWAN network",
    "mqtt": "grants for MQTT",
    "panel_custom": "a panel with an admin's rights",
}


def in_terms(lacking: Iterable[str]) -> str:
    """Return what is lacking as the detail of a placement."""
    return ", ".join(dict.fromkeys(TERMS.get(each, each) for each in lacking))
