"""The addresses by which other machines know main's."""

import asyncio
from contextlib import suppress
import socket
from typing import Final

from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.singleton import singleton
from homeassistant.util.signal_type import SignalType
import ifaddr

from sandbox_protocol.network import Address, canonical
from sandbox_protocol.network.zones import is_inner_interface

from .resolver import HAS_ZONES

SIGNAL_OWN_ADDRESSES: Final = SignalType[()]("sandbox.own_addresses")

# The netlink groups that hear of each address that comes or goes, in IPv4 and IPv6.
_ADDRESS_NEWS: Final = 0x10 | 0x100


class OwnAddresses:
    """Follows the kernel, since IPv6 takes a new address every day."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with none."""
        self._hass = hass
        self.now: frozenset[Address] = frozenset()
        self._reading = asyncio.Lock()

    async def async_start(self) -> None:
        """Read them, and again at each change until Home Assistant stops."""
        if HAS_ZONES:
            self._listen()
        await self._async_read()

    def _listen(self) -> None:
        hass = self._hass
        kernel = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)
        kernel.setblocking(False)
        kernel.bind((0, _ADDRESS_NEWS))

        def on_news() -> None:
            with suppress(OSError):
                while kernel.recv(1):
                    pass
            hass.async_create_background_task(self._async_read(), "sandbox addresses")

        @callback
        def stop(_: Event) -> None:
            hass.loop.remove_reader(kernel)
            kernel.close()

        hass.loop.add_reader(kernel, on_news)
        hass.bus.async_listen_once(EVENT_HOMEASSISTANT_STOP, stop)

    async def _async_read(self) -> None:
        async with self._reading:
            found = await self._hass.async_add_executor_job(outer_addresses)
        if found != self.now:
            self.now = found
            async_dispatcher_send(self._hass, SIGNAL_OWN_ADDRESSES)


@singleton("sandbox.own_addresses")
async def async_own_addresses(hass: HomeAssistant) -> OwnAddresses:
    """Return the home's, which only a home with a remote group follows."""
    own = OwnAddresses(hass)
    await own.async_start()
    return own


def outer_addresses() -> frozenset[Address]:
    """Return this machine's addresses, but those that each machine has for itself."""
    found = (
        canonical(each.ip if isinstance(each.ip, str) else each.ip[0])
        for adapter in ifaddr.get_adapters()
        if not (HAS_ZONES and is_inner_interface(adapter.index or 0))
        for each in adapter.ips
    )
    return frozenset(each for each in found if not each.is_loopback)
