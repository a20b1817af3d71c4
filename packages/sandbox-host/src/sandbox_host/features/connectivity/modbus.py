"""Makes a child's requests on main's shared Modbus connections.

Many devices take one connection, and a serial line has one master. So the connection
is main's, whoever else uses it. A child on another machine makes its own, since its
lines and its network are that machine's.
"""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
import sys
from typing import Any, TypeGuard
from weakref import WeakValueDictionary

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.connectivity import modbus_pb2 as pb
from sandbox_protocol.tables.grants import Facility, Kind
from sandbox_protocol.tables.modbus import REQUESTS, SERIAL_SERVER, TIMINGS
from sandbox_protocol.text import one_line

from ...access.network.resolver import HAS_ZONES, resolver_of
from ...access.network.targets import Target, address_of, host_of, port_of
from ...ha.components import modbus as seam
from ...model import limits
from ...model.settings import SERIAL
from ..base import Feature, require_size

# The component has imported it by the time that there is a unit.
_LIBRARY = "modbus_connection"


@dataclass(slots=True)
class _Hold:
    """A unit that the child has asked for. Main takes it at the first request."""

    asked: pb.Hold
    place: Target | str
    """A host and a port, or the path of a serial port."""
    turns: asyncio.Semaphore
    in_order: asyncio.Lock = field(default_factory=asyncio.Lock)
    timings: dict[str, float | None] = field(default_factory=dict)
    unit: Any = None
    params: Any = None
    """Those with which the unit was taken."""
    failures: int = 0
    """How often it could not connect. Each time, a name's next address is tried."""
    undo: AsyncExitStack = field(default_factory=AsyncExitStack)
    is_connected: bool = False

    @property
    def facility(self) -> Facility:
        is_serial = isinstance(self.place, str)
        return Facility.MODBUS_SERIAL if is_serial else Facility.MODBUS


class ModbusBridge(Feature):
    """Keeps one process's holds."""

    def register(self) -> None:
        """Take the child's holds and requests."""
        self._holds: dict[int, _Hold] = {}
        self._turns = WeakValueDictionary[Target | str, asyncio.Semaphore]()
        self._lacks_lines = False
        is_far = self.group.network.far is not None
        self.peer.on_push(pb.Hold, self._on_own_line if is_far else self._on_hold)
        self.peer.on_push(pb.SetTiming, self._on_timing)
        self.peer.on_call(pb.Request, self._async_request)
        self.peer.on_call(pb.Release, self._async_release)

    def grants_changed(self) -> None:
        """Let go of the connections that the child may no longer use."""
        self._follow_lines()
        for hold in self._holds.values():
            if hold.unit and not self.authority.allows(Kind.USE, hold.facility):
                self.hass.async_create_task(self._async_take_away(hold))

    async def async_close(self) -> None:
        """Let go of all connections."""
        holds, self._holds = self._holds, {}
        await asyncio.gather(*map(self._async_take_away, holds.values()))

    def _on_own_line(self, message: pb.Hold) -> None:
        """See to it that a child on another machine can open a serial line there."""
        if not {SERIAL, message.serial.device} & set(self.group.settings.devices):
            self._lacks_lines = True
            if not self.group.network.may_open_modbus_lines:
                self.authority.ask(
                    message.integration, Kind.USE, Facility.MODBUS_SERIAL
                )
            self._follow_lines()

    def _follow_lines(self) -> None:
        """Replace the process, whose devices are fixed, once the permission differs."""
        network = self.group.network
        has = network.opens_modbus_lines
        matters = network.far and (has or self._lacks_lines)
        if matters and has != network.may_open_modbus_lines:
            self.group.restart()

    def _on_hold(self, message: pb.Hold) -> None:
        require_size("A Modbus link", message.ByteSize(), limits.MAX_URL_CHARS)
        if message.hold in self._holds or len(self._holds) >= limits.MAX_MODBUS_HOLDS:
            raise ProtocolError(
                f"A sandbox may hold {limits.MAX_MODBUS_HOLDS} Modbus units, each once"
            )
        if message.unit_id > limits.MAX_MODBUS_UNIT_ID:
            raise ProtocolError(f"No Modbus unit has the id {message.unit_id}")
        try:
            place = _place_of(message)
        except ValueError as err:
            raise ProtocolError(f"A Modbus link is unclear: {err}") from err
        turns = self._turns.setdefault(place, asyncio.Semaphore(limits.MODBUS_TURNS))
        self._holds[message.hold] = _Hold(message, place, turns)

    def _on_timing(self, message: pb.SetTiming) -> None:
        method = message.method
        if method not in TIMINGS or not message.seconds >= 0:
            raise ProtocolError(f"{one_line(method)} is no timing of a Modbus unit")
        if hold := self._holds.get(message.hold):
            seconds = min(message.seconds, limits.MAX_MODBUS_SECONDS)
            is_set = message.HasField("seconds")
            hold.timings[method] = seconds if is_set else TIMINGS[method]
            if hold.unit:
                getattr(hold.unit, method)(hold.timings[method])

    async def _async_release(self, request: pb.Release) -> None:
        if hold := self._holds.pop(request.hold, None):
            await self._async_let_go(hold)

    async def _async_request(self, request: pb.Request) -> pb.Outcome:
        args, kwargs = self._arguments(request)
        try:
            if (hold := self._holds.get(request.hold)) is None:
                raise ProtocolError("This sandbox holds no such Modbus unit")
            # That is how one gets out from behind requests that are stuck.
            if request.method == "disconnect":
                return await self._async_perform(hold, request.method, args, kwargs)
            async with hold.turns:
                async with hold.in_order:
                    await self._async_take(hold)
                return await self._async_perform(hold, request.method, args, kwargs)
        except ProtocolError as err:
            # Every integration knows what to do about this one.
            return pb.Outcome(error="ModbusConnectionError", message=str(err))

    def _arguments(self, request: pb.Request) -> tuple[list[Any], dict[str, Any]]:
        require_size("A Modbus request", request.ByteSize(), limits.MAX_MODBUS_BYTES)
        args = self.values.decode(request.args)
        kwargs = self.values.decode_dict(request.kwargs)
        if not (
            request.method in REQUESTS
            and isinstance(args, list)
            and all(isinstance(each, str) for each in kwargs)
            and all(map(_is_numbers, (*args, *kwargs.values())))
        ):
            raise ProtocolError(f"{one_line(request.method)} is no such Modbus request")
        return args, kwargs

    async def _async_perform(
        self, hold: _Hold, method: str, args: list[Any], kwargs: dict[str, Any]
    ) -> pb.Outcome:
        if (unit := hold.unit) is None:
            return pb.Outcome(result=self.values.encode(None))
        try:
            result = await getattr(unit, method)(*args, **kwargs)
        except sys.modules[_LIBRARY].ModbusError as err:
            hold.failures += not (hold.is_connected or unit.connected)
            code = getattr(err, "exception_code", None)
            name = type(err).__name__
            return pb.Outcome(error=name, message=str(err), exception_code=code)
        finally:
            self._send_state(hold)
        return pb.Outcome(result=self.values.encode(result))

    async def _async_take(self, hold: _Hold) -> None:
        """Raise unless the child may use a link now. Any request may open it anew."""
        asked, place = hold.asked, hold.place
        self._require_permission(hold)
        if isinstance(place, str):
            self.authority.require_serial_port(place)
        else:
            await self._async_require_host(asked, place)
        if hold.unit and not _is_named(place):
            return
        modbus = await seam.async_component(self.hass)
        try:
            params = await self._async_params(hold)
            if hold.unit and params != hold.params:
                await self._async_take_away(hold)
            if self._holds.get(asked.hold) is not hold:
                raise ProtocolError("This sandbox holds no such Modbus unit")
            self._require_permission(hold)
            if hold.unit:
                return
            if asked.entry_id:
                entry = seam.entry_until(hold.undo, asked.entry_id)
                unit = modbus.async_get_unit(self.hass, entry, params, asked.unit_id)
            else:
                unit = await hold.undo.enter_async_context(
                    modbus.async_get_temporary_unit(self.hass, params, asked.unit_id)
                )
        except (HomeAssistantError, ValueError) as err:
            raise ProtocolError(str(err)) from err
        hold.unit, hold.params = unit, params
        hold.undo.callback(
            unit.on_connection_lost(lambda: self._send_state(hold, is_lost=True))
        )
        for method, seconds in hold.timings.items():
            getattr(unit, method)(seconds)

    async def _async_params(self, hold: _Hold) -> Any:
        """Return a link to an address that has been checked.

        The library would look a name up again, and could get another answer. So a link
        by name is only ever joined, when an integration on main has made it.
        """
        place, params = hold.place, _params(hold.asked)
        if not _is_named(place) or seam.has_connection(self.hass, params):
            return params
        known = resolver_of(self.hass).known(place.host)
        if not (addresses := sorted(known, key=lambda each: (each.version, int(each)))):
            raise ProtocolError(f"The host {place.host} cannot be found")
        checked = Target(str(addresses[hold.failures % len(addresses)]), place.port)
        await self._async_require_host(hold.asked, checked)
        if hold.asked.HasField("serial"):
            scheme = params.device.partition("://")[0]
            return replace(params, device=f"{scheme}://{checked}")
        return type(params)(host=checked.host, port=checked.port)

    async def _async_require_host(self, asked: pb.Hold, place: Target) -> None:
        if fault := await self.authority.async_fault_of_url(
            asked.integration,
            f"{'udp' if asked.HasField('udp') else 'tcp'}://{place}",
            is_harmless_on_main=False,
        ):
            raise ProtocolError(f"This sandbox may not reach a Modbus device {fault}")

    def _require_permission(self, hold: _Hold) -> None:
        if not self.authority.allows(Kind.USE, hold.facility):
            self.authority.ask(hold.asked.integration, Kind.USE, hold.facility)
            raise ProtocolError(
                "This sandbox has no permission for Home Assistant's Modbus"
                " connections. An administrator can give one under Repairs"
            )

    def _send_state(self, hold: _Hold, *, is_lost: bool = False) -> None:
        connected = bool(hold.unit and hold.unit.connected)
        if is_lost or connected != hold.is_connected:
            hold.is_connected = connected
            self.peer.push(
                pb.LinkState(hold=hold.asked.hold, connected=connected, is_lost=is_lost)
            )

    async def _async_take_away(self, hold: _Hold) -> None:
        """Let go, and leave the link's other users without the child's timings."""
        for method in hold.timings if hold.unit else ():
            getattr(hold.unit, method)(TIMINGS[method])
        await self._async_let_go(hold)

    async def _async_let_go(self, hold: _Hold) -> None:
        hold.unit = None
        self._send_state(hold)
        # The child may end while it waits for this.
        await asyncio.shield(self.hass.async_create_task(hold.undo.pop_all().aclose()))


def _is_numbers(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return all(isinstance(each, int | float) for each in items)


def _is_named(place: Target | str) -> TypeGuard[Target]:
    """Return whether the network's rules judge a place by what DNS says."""
    return HAS_ZONES and isinstance(place, Target) and not address_of(place.host)


def _place_of(hold: pb.Hold) -> Target | str:
    """Return where a link leads. Raise `ValueError` if that is open to doubt."""
    if not hold.HasField("serial"):
        socket = hold.udp if hold.HasField("udp") else hold.tcp
        return Target(host_of(socket.host), port_of(socket.port))
    if server := SERIAL_SERVER.fullmatch(hold.serial.device):
        return Target(host_of(server["host"]), port_of(server["port"]))
    return hold.serial.device


def _params(hold: pb.Hold) -> Any:
    library = sys.modules[_LIBRARY]
    if hold.HasField("tcp"):
        return library.ModbusTcpParams(host=hold.tcp.host, port=hold.tcp.port)
    if hold.HasField("udp"):
        return library.ModbusUdpParams(host=hold.udp.host, port=hold.udp.port)
    names = hold.serial.DESCRIPTOR.fields_by_name
    return library.ModbusSerialParams(**{e: getattr(hold.serial, e) for e in names})
