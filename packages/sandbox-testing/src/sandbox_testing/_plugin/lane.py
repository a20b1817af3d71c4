"""Installs the host in a test's Home Assistant. What runs the child is left open."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import Any

from google.protobuf.message import Message
from homeassistant import loader
from homeassistant.core import HomeAssistant
from homeassistant.setup import async_setup_component
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.json import load_json_object
import pytest

import sandbox_host
from sandbox_host.access.grants.asks import DATA_ASKS
from sandbox_host.access.grants.kinds import Grant
from sandbox_host.access.grants.store import DATA_GRANTS
from sandbox_host.access.network.resolver import Resolver
from sandbox_host.features.web.http import HttpBridge
from sandbox_host.ha.entries import open_entries
from sandbox_host.loading.stand_in import DATA_STAND_INS, StandIns
from sandbox_host.model.const import DOMAIN
from sandbox_host.model.errors import SandboxUnavailableError
from sandbox_host.placement.placer import Placer
from sandbox_host.session.bridge import SandboxBridge
from sandbox_host.supervision.manager import SandboxManager
from sandbox_host.supervision.needs.proposing import Proposer
from sandbox_host.supervision.supervisor import Supervisor
from sandbox_protocol.messages.flows.flows_pb2 import RunStep
from sandbox_protocol.messages.lifecycle.entries_pb2 import RunEntry
from sandbox_protocol.messages.lifecycle.integrations_pb2 import SetUpIntegration
from sandbox_protocol.network import Address, Zone
from sandbox_protocol.seams import intercept
from sandbox_protocol.tables.grants import Kind

from .catching_up import CatchUp
from .tally import Usage

_LANE: HassKey[Lane] = HassKey("sandbox_testing.lane")
_HOST = Path(sandbox_host.__file__).parent
# Without its dependencies, which would give every test a web server.
_MANIFEST: Any = load_json_object(_HOST / "manifest.json") | {"dependencies": []}
_HOST_FILES = {each.name for each in _HOST.iterdir()}
# A test's servers are there, and no user types their ports.
_LOOPBACK = Grant(Kind.CONNECT_LOCAL, "localhost:*")


def lane_of(hass: HomeAssistant) -> Lane | None:
    """Return the lane of a test's Home Assistant. A child's has none."""
    return dict.get(hass.data, _LANE)


def prepare() -> None:
    """Count what each child answers, and do without a web server or a network."""
    intercept(Resolver, "_async_ask", _async_ask_dns)
    intercept(Resolver, "_async_ask_kernel", _async_ask_kernel)
    intercept(SandboxBridge, "call", _async_call)
    # A test answers no proposal, and must not be left with a scan that runs.
    intercept(Proposer, "_look_soon", _look_soon)
    intercept(HttpBridge, "_on_route", _on_route)
    intercept(SandboxManager, "_let_clients_in", _let_clients_in)


async def _async_ask_dns(
    original: Callable[..., Any], resolver: Resolver, name: str
) -> Any:
    """Find no name, since the harness fails a test that looks one up."""
    return [] if lane_of(resolver.hass) else await original(resolver, name)


async def _async_ask_kernel(
    original: Callable[..., Any], resolver: Resolver, address: Address
) -> Any:
    """Take a made-up address for a device's, since the harness allows no socket."""
    return Zone.HOME if lane_of(resolver.hass) else await original(resolver, address)


def _look_soon(original: Callable[..., Any], proposer: Proposer, domain: str) -> Any:
    return None if lane_of(proposer.hass) else original(proposer, domain)


def _let_clients_in(original: Callable[..., None], manager: SandboxManager) -> None:
    if not lane_of(manager._hass):
        original(manager)


def _on_route(
    original: Callable[..., None], feature: HttpBridge, route: Message
) -> None:
    """Drop a route if the test has no web server, which a home never lacks."""
    if feature.hass.http is not None:
        original(feature, route)


async def _async_call(
    original: Callable[..., Awaitable[Message]],
    bridge: SandboxBridge,
    message: Message,
    *args: Any,
) -> Message:
    lane = lane_of(bridge.hass)
    if lane is None or not isinstance(message, RunEntry | RunStep | SetUpIntegration):
        return await original(bridge, message, *args)
    try:
        result = await original(bridge, message, *args)
    except Exception as err:
        # An error of the integration's own is an answer too.
        lane.routed |= not isinstance(err, SandboxUnavailableError)
        raise
    lane.routed = True
    return result


class Lane(ABC):
    """One test's sandbox, which starts when the test first needs it."""

    def __init__(
        self,
        item: pytest.Item,
        hass: HomeAssistant,
        placer: Placer,
        grants: Collection[Grant],
    ) -> None:
        """Make the integrations that `placer` has in a sandbox resolve to stand-ins."""
        self.item = item
        self.hass = hass
        self.placer = placer
        self.domains = _with_dependencies(placer)
        self.routed = False
        self.lent: set[str] = set()
        self.skip_reason: str | None = None
        self.is_ending = False
        self.bridge: SandboxBridge | None = None
        self.catch_up: CatchUp | None = None
        self._grants = {*grants, _LOOPBACK}
        self._asks: set[str] = set()
        self._stand_ins = StandIns(placer, new_supervisor=self.new_supervisor)
        self._async_await_main = hass.async_block_till_done

        hass.data[_LANE] = self
        hass.data[DATA_STAND_INS] = self._stand_ins
        hass.data[loader.DATA_INTEGRATIONS][DOMAIN] = loader.Integration(
            hass, sandbox_host.__name__, _HOST, _MANIFEST.copy(), _HOST_FILES
        )
        open_entries(hass, self._stand_ins.by_domain)
        vars(hass)["async_block_till_done"] = self.async_block_till_done

    @abstractmethod
    def supervisor_class(self) -> type[Supervisor]:
        """Return what runs the child."""

    @abstractmethod
    async def async_settle(self, wait_background_tasks: bool) -> None:
        """Wait until main, the child and the wire have nothing left to do."""

    def new_supervisor(self, *args: Any) -> Supervisor:
        """Return the group's supervisor. The host is set up, so it can take grants."""
        for domain in self.domains:
            self.hass.data[DATA_GRANTS].book.change(domain, add=self._grants)
        return self.supervisor_class()(*args)

    def on_ready(self, bridge: SandboxBridge) -> None:
        """Take the bridge to a child that has started."""
        self.bridge = bridge
        self.catch_up = CatchUp(bridge, self.on_change)

    async def async_load(self, domain: str) -> None:
        """Have a child with an integration's code loaded, and set nothing of it up."""
        await loader.async_get_integration(self.hass, domain)
        await async_setup_component(self.hass, DOMAIN, {})
        await self._stand_ins.by_domain[domain].async_loaded_peer()
        await self.async_drain()

    def on_change(self) -> None:  # noqa: B027
        """Follow something that the test has changed on main without an event."""

    async def async_drain(self) -> None:  # noqa: B027
        """Wait for what would have run at once locally, such as an update listener."""

    async def async_block_till_done(self, wait_background_tasks: bool = False) -> None:
        """Stand in for the method of the test's Home Assistant."""
        await self._async_await_main(wait_background_tasks)
        if self.bridge and not self.bridge.channel.is_closed:
            await self.async_settle(wait_background_tasks)

    def on_test_end(self) -> None:
        """Note that the test has returned. Its fixtures are still in place."""
        self.is_ending = True

    def usage(self) -> Usage:
        """Return what the test has made of the sandbox so far."""
        stand_ins = self._stand_ins.by_domain
        if self.bridge:
            asks = self.hass.data[DATA_ASKS]
            self._asks.update(
                " ".join(e) for name in stand_ins for e in asks.open(name)
            )
        gaps = (gap for each in stand_ins.values() for gap in each.gaps.found)
        return Usage(
            routed=self.routed,
            lent=sorted(self.lent),
            asks=sorted(self._asks),
            gaps=sorted(map(" ".join, gaps)) if self.bridge else [],
        )

    def close(self) -> None:  # noqa: B027
        """Clear up after a test whose Home Assistant has stopped."""


def _with_dependencies(placer: Placer) -> set[str]:
    """Return the assigned integrations, and those that must share their group."""
    domains = {each for members in placer.groups().values() for each in members}
    waiting = list(domains)
    while waiting:
        if folder := placer.find(waiting.pop()):
            together = set(placer.needs(folder).together) - domains
            domains |= together
            waiting += together
    return domains
