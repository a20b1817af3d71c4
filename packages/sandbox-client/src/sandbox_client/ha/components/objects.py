"""Where `backup`, `cloud`, `ssdp` and `usb` keep the object that does their work.

Their public functions only pass each call to that object, so the child puts its own
there. `modbus` and `tag` each have one function, which is replaced as it is imported.
"""

from collections.abc import Awaitable, Callable, Iterable
import sys
from types import SimpleNamespace
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import network
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.messages.web.cloud_pb2 import Status
from sandbox_protocol.seams import intercept

from ..imports.watching import when_imported

SIGNAL_CONNECTION = "CLOUD_CONNECTION_STATE"
SIGNAL_CLOUDHOOKS = "CLOUDHOOKS_UPDATED"

type _Scan = Callable[..., Awaitable[None]]

_CLOUD_URLS: HassKey[list[str]] = HassKey("sandbox_client.cloud_urls")
_SCAN: HassKey[_Scan] = HassKey("sandbox_client.tags")
_HOLD: HassKey[Callable[..., Any]] = HassKey("sandbox_client.modbus")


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


def open_tags(hass: HomeAssistant, scan: _Scan) -> None:
    """Send the arguments of each `async_scan_tag` to `scan`."""
    hass.data[_SCAN] = scan
    when_imported(
        "homeassistant.components.tag",
        lambda tag: intercept(tag, "async_scan_tag", _scan_tag),
    )


def _scan_tag(
    original: _Scan, /, hass: HomeAssistant, *args: Any, **kwargs: Any
) -> Awaitable[None]:
    if scan := hass.data.get(_SCAN):
        return scan(*args, **kwargs)
    return original(hass, *args, **kwargs)


def open_backup(hass: HomeAssistant, manager: object) -> None:
    """Put an object in the place of `BackupManager`."""
    hass.data["backup"] = manager


def open_modbus(hass: HomeAssistant, hold: Callable[..., Any]) -> None:
    """Have `hold` give each unit and what releases it, or None for a link made here."""
    hass.data[_HOLD] = hold
    when_imported(
        "homeassistant.components.modbus.connection",
        lambda module: intercept(module, "_async_acquire", _acquire),
    )


def _acquire(
    original: Callable[..., Any], hass: HomeAssistant, params: Any, *holder: Any
) -> Any:
    # It connects only at a request, and raises now for settings that conflict.
    connection, release = original(hass, params, *holder)
    hold = hass.data.get(_HOLD)
    canonical = sys.modules[original.__module__]._canonical(params)
    if not (held := hold and hold(canonical, *holder)):
        return connection, release
    unit, release_on_main = held

    async def async_release() -> None:
        await release()
        await release_on_main()

    return SimpleNamespace(for_unit=lambda _: unit), async_release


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


def open_cloud_urls(hass: HomeAssistant, urls: Iterable[str]) -> None:
    """Let `get_url` know the cloud's addresses, without its import of 50 MiB."""
    hass.data[_CLOUD_URLS] = [*urls]
    # Before 2026.12, no function gives only these.
    if hasattr(network, "_get_cloud_urls"):
        intercept(network, "_get_cloud_urls", _get_cloud_urls)


def _get_cloud_urls(
    original: Callable[[HomeAssistant], list[str]], hass: HomeAssistant
) -> list[str]:
    if (urls := hass.data.get(_CLOUD_URLS)) is None:
        return original(hass)
    if not urls:
        raise network.NoURLAvailableError
    return urls
