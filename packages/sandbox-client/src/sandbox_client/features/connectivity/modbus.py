"""The child's `modbus`: on main's machine, each unit is on a connection of main's."""

from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from itertools import count
import logging
import sys
from typing import Any

from sandbox_protocol.messages.connectivity import modbus_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.modbus import REQUESTS, SERIAL_SERVER, TIMINGS

from ...ha.components.objects import open_modbus
from ..base import Feature
from ..reporting.gaps import GapReporter

_LOGGER = logging.getLogger(__name__)

# Only code that has imported the library gets here, and no other child pays for it.
_LIBRARY = "modbus_connection"


class ModbusFacade(Feature):
    """Keeps the holds that main has for this process."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Wait for the component to be imported."""
        self._units: dict[int, Unit] = {}
        self._numbers = count(1)
        self.channel.on_push(pb.LinkState, self._on_state)
        open_modbus(self.hass, self._hold)

    def _hold(
        self, params: Any, entry_id: str | None, unit_id: int
    ) -> tuple[Unit, Callable[[], Awaitable[None]]] | None:
        """Return a unit and what releases it, unless the link is the child's own."""
        if not (link := _link_of(params)):
            return None
        entry = self.hass.config_entries.async_get_entry(entry_id or "")
        number = next(self._numbers)
        hold = pb.Hold(
            hold=number,
            integration=entry.domain if entry else self.gaps.beneficiary(),
            entry_id=entry_id or "",
            unit_id=int(unit_id),
            **link,
        )
        if self.context.start.is_elsewhere:
            if hold.serial.device.startswith("/"):
                self.channel.push(hold)
            return None
        self.channel.push(hold)
        unit = self._units[number] = Unit(self, number)

        async def async_release() -> None:
            if self._units.pop(number, None):
                unit.connected, unit.is_released = False, True
                await self.channel.call(pb.Release(hold=number))

        return unit, async_release

    def _on_state(self, message: pb.LinkState) -> None:
        if unit := self._units.get(message.hold):
            unit.connected = message.connected
            for listener in list(unit.listeners.values()) if message.is_lost else ():
                try:
                    listener()
                except Exception:
                    _LOGGER.exception("Error in a callback for a lost connection")


def _link_of(params: Any) -> dict[str, Any]:
    """Return the field for a link, or none if main would need files or options."""
    library = sys.modules[_LIBRARY]
    if isinstance(params, library.ModbusTcpParams | library.ModbusUdpParams):
        socket = pb.Socket(host=params.host, port=int(params.port))
        return {"tcp" if isinstance(params, library.ModbusTcpParams) else "udp": socket}
    if isinstance(params, library.ModbusSerialParams) and (
        params.device.startswith("/") or SERIAL_SERVER.fullmatch(params.device)
    ):
        line = pb.Serial(
            device=params.device,
            baudrate=int(params.baudrate),
            bytesize=int(params.bytesize),
            parity=params.parity,
            stopbits=int(params.stopbits),
            framer=params.framer,
        )
        return {"serial": line}
    return {}


def _with_methods[T: type](cls: T) -> T:
    """Give the class each method that crosses. A check of the protocol looks there."""
    for name in REQUESTS:
        setattr(cls, name, _request(name))
    for name in TIMINGS:
        setattr(cls, name, _timing(name))
    return cls


def _request(name: str) -> Callable[..., Awaitable[Any]]:
    async def request(self: Unit, *args: Any, **kwargs: Any) -> Any:
        return await self.async_request(name, args, kwargs)

    return request


def _timing(name: str) -> Callable[..., None]:
    def timing(self: Unit, seconds: float | None) -> None:
        self.set_timing(name, seconds)

    return timing


@_with_methods
class Unit:
    """A `ModbusUnit` whose requests main makes."""

    def __init__(self, feature: Feature, hold: int) -> None:
        """Start unconnected, as a connection does."""
        self._channel = feature.channel
        self._values = feature.values
        self._hold = hold
        self.connected = False
        self.is_released = False
        self.listeners: dict[object, Callable[[], None]] = {}

    def on_connection_lost(self, callback: Callable[[], None]) -> Callable[[], Any]:
        """Call back when the device drops the connection."""
        self.listeners[key := object()] = callback
        return partial(self.listeners.pop, key, None)

    def set_timing(self, method: str, seconds: float | None) -> None:
        """Have main call one of the methods that take seconds."""
        if seconds is not None and seconds < 0:
            raise ValueError(f"{method} takes no negative time")
        self._channel.push(
            pb.SetTiming(hold=self._hold, method=method, seconds=seconds)
        )

    async def async_request(
        self, method: str, args: Iterable[Any], kwargs: dict[str, Any]
    ) -> Any:
        """Have main make a request, and return or raise as the library does."""
        library = sys.modules[_LIBRARY]
        if self.is_released:
            if method == "disconnect":
                return None
            raise library.ClientClosedError("connection is closed")
        request = pb.Request(
            hold=self._hold,
            method=method,
            args=self._values.encode([_plain(each) for each in args]),
            kwargs=self._values.encode({k: _plain(v) for k, v in kwargs.items()}),
        )
        outcome = await self._channel.call(request, pb.Outcome)
        if outcome.HasField("exception_code"):
            code = outcome.exception_code
            raise library.ModbusExceptionError.from_code(code, outcome.message)
        if outcome.error:
            raise getattr(library, outcome.error, library.ModbusError)(outcome.message)
        return self._values.decode(outcome.result)


def _plain(value: Any) -> Any:
    """Return an argument without the integration's own types, such as its enums."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(each) for each in value]
    return int(value) if isinstance(value, int) and type(value) is not bool else value
