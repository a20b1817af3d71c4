"""Where `usb`, `ssdp` and `cloud` keep the object that does their work.

Their public functions only pass each call to that object, so the child puts its own
there.
"""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.web.cloud_pb2 import Status

SIGNAL_CONNECTION = "CLOUD_CONNECTION_STATE"
SIGNAL_CLOUDHOOKS = "CLOUDHOOKS_UPDATED"


def open_usb(hass: HomeAssistant, discovery: object) -> None:
    """Put an object in the place of `USBDiscovery`."""
    hass.data["usb"] = discovery


def idle_usb_discovery(
    hass: HomeAssistant, usb: Any, matchers: Iterable[object], devices: set[Any]
) -> Any:
    """Return a real `USBDiscovery` that has seen these devices, and watches none."""
    discovery = usb.USBDiscovery(hass, list(matchers))
    discovery._last_processed_devices = devices
    return discovery


def open_ssdp(hass: HomeAssistant, scanner: object) -> None:
    """Put an object in the place of `Scanner`."""
    hass.data["ssdp"] = {"scanner": scanner}


def open_cloud(
    hass: HomeAssistant, status: Status, cloudhooks: dict[str, Any], keeper: object
) -> None:
    """Put as much of a `Cloud` in its place as the public functions read."""
    aliases = [url.removeprefix("https://") for url in status.remote_urls]
    domain = aliases.pop() if aliases else None
    hass.data["cloud"] = SimpleNamespace(
        is_logged_in=status.logged_in,
        subscription_expired=not status.subscribed,
        iot=SimpleNamespace(connected=status.connected),
        cloudhooks=keeper,
        client=SimpleNamespace(
            cloudhooks=cloudhooks,
            prefs=SimpleNamespace(remote_enabled=bool(domain), remote_domain=domain),
        ),
        remote=SimpleNamespace(
            instance_domain=domain,
            alias=aliases,
            certificate=SimpleNamespace(common_name=domain, alternative_names=aliases),
        ),
    )
