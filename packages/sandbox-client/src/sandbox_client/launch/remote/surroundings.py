"""Tells main what the machine looks like from here: names, zones, ports and time."""

import asyncio
from contextlib import suppress
import socket
from time import time

import psutil
from yarl import URL

from sandbox_protocol.limits import PORT_SCAN_SECONDS
from sandbox_protocol.link.link import Link
from sandbox_protocol.messages.remote import surroundings_pb2 as pb
from sandbox_protocol.network import canonical, is_own_port, zone_of
from sandbox_protocol.network.package_sources import installer_urls, proxy_urls
from sandbox_protocol.processes.environment import (
    child_environment,
    installer_environment,
)
from sandbox_protocol.text import well_formed


class SurroundingsService:
    """Answers for the agent's machine, which it sees as a keeper does."""

    def __init__(self, url: str) -> None:
        """Take the URL that the agent dials."""
        self._url = URL(url)

    async def async_serve(self, link: Link) -> None:
        """Answer main until the link has ended."""
        link.channel.on_call(pb.Survey, self._async_survey)
        link.channel.on_call(pb.Resolve, _async_resolve)
        link.channel.on_call(pb.Locate, lambda e: asyncio.to_thread(_locate, e))
        link.channel.on_call(pb.ReadClock, _async_read_clock)
        link.channel.on_call(pb.ListSerialPorts, _async_list_serial_ports)
        await link.async_wait_ended()

    async def async_stop(self) -> None:
        """Do nothing: it holds nothing."""

    async def _async_survey(self, _: pb.Survey) -> pb.Surroundings:
        dialled = await _async_resolve(pb.Resolve(name=self._url.raw_host or ""))
        return pb.Surroundings(
            dialled=dialled.addresses,
            port=self._url.port or 0,
            proxies=proxy_urls(child_environment()),
            package_sources=await asyncio.to_thread(_package_sources),
        )


def _package_sources() -> set[str]:
    return installer_urls(installer_environment())


async def _async_resolve(request: pb.Resolve) -> pb.Addresses:
    with suppress(OSError, UnicodeError):
        found = await asyncio.get_running_loop().getaddrinfo(
            request.name, None, type=socket.SOCK_STREAM
        )
        return pb.Addresses(addresses=[str(each[4][0]) for each in found])
    return pb.Addresses()


def _locate(request: pb.Locate) -> pb.Place:
    address = canonical(request.address)
    place = pb.Place(zone=zone_of(address))
    if request.port:
        # An agent serves one group, so all below it is that sandbox.
        pids = [each.pid for each in psutil.Process().children(recursive=True)]
        place.is_own = is_own_port(
            address, request.port, pids, is_datagram=request.is_datagram
        )
    return place


async def _async_read_clock(_: pb.ReadClock) -> pb.Clock:
    return pb.Clock(now=time())


async def _async_list_serial_ports(request: pb.ListSerialPorts) -> pb.SerialPorts:
    while True:
        found = await asyncio.to_thread(_serial_ports)
        if not request.HasField("known") or found != request.known:
            return found
        await asyncio.sleep(PORT_SCAN_SECONDS)


def _serial_ports() -> pb.SerialPorts:
    # Only an agent whose main looks for serial ports pays for the library.
    from serialx import list_serial_ports  # noqa: PLC0415

    found = pb.SerialPorts()
    for port in sorted(list_serial_ports(), key=lambda each: each.device):
        given = {e.name: getattr(port, e.name) for e in pb.SerialPort.DESCRIPTOR.fields}
        found.ports.add(
            **{k: well_formed(v) if isinstance(v, str) else v for k, v in given.items()}
        )
    return found
