"""Infrared and radio, the two domains whose entities serve other integrations.

A command is an object of any class that can give its timings, so it crosses as those.
A row imports its domain only when it is used, by which time its side has loaded that.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import islice
from pkgutil import resolve_name
from typing import Any, Final

from ..errors import ProtocolError
from ..messages.connectivity.signals_pb2 import Signal

# With its repeats, which some emitters write out. An air conditioner's command has
# under 1,000, and a radio's has about 100 and up to 50 repeats.
MAX_TIMINGS: Final = 100_000
# Transceivers have up to three.
MAX_BANDS: Final = 100


@dataclass(frozen=True, slots=True)
class SignalDomain:
    """One domain's names. An older release has no radio receiver."""

    name: str
    emitter: str
    receiver: str
    received: str
    command: str
    """The base class of commands, as `module:Class`."""
    is_radio: bool

    @property
    def module(self) -> str:
        """Return the name of the domain's package."""
        return f"homeassistant.components.{self.name}"

    def member(self, name: str) -> Any:
        """Return something from the package, or None if this release lacks it."""
        return getattr(import_module(self.module), name, None)

    def from_command(self, command: Any) -> Signal:
        """Return a command as it crosses."""
        signal = self._signal(command, command.get_raw_timings())
        signal.repeat_count = int(command.repeat_count)
        if self.is_radio and command.symbol_rate is not None:
            signal.symbol_rate = round(command.symbol_rate)
        if self.is_radio and command.output_power is not None:
            signal.output_power = command.output_power
        return signal

    def from_received(self, received: Any) -> Signal:
        """Return what a receiver has picked up as it crosses."""
        return self._signal(received, received.timings)

    def to_command(self, signal: Signal) -> Any:
        """Return a command that every emitter of the domain takes."""
        fields = self._carrier(signal) | {"repeat_count": signal.repeat_count}
        if self.is_radio:
            fields |= {e: _optional(signal, e) for e in ("symbol_rate", "output_power")}
        return _raw_command(self.command)(_timings(signal), **fields)

    def to_received(self, signal: Signal) -> Any:
        """Return what a receiver gives its subscribers."""
        return self.member(self.received)(_timings(signal), **self._carrier(signal))

    def _signal(self, source: Any, timings: Iterable[float]) -> Signal:
        frequency = source.frequency if self.is_radio else source.modulation
        return Signal(
            timings=map(round, timings),
            frequency=None if frequency is None else round(frequency),
            modulation=str(source.modulation) if self.is_radio else "",
        )

    def _carrier(self, signal: Signal) -> dict[str, Any]:
        frequency = _optional(signal, "frequency")
        if not self.is_radio:
            return {"modulation": frequency}
        try:
            modulation = self.member("ModulationType")(signal.modulation)
        except ValueError:
            raise ProtocolError(f"{signal.modulation!r:.50} is no modulation") from None
        return {"frequency": frequency, "modulation": modulation}


SIGNAL_DOMAINS: Final = {
    each.name: each
    for each in (
        SignalDomain(
            "infrared",
            "InfraredEmitterEntity",
            "InfraredReceiverEntity",
            "InfraredReceivedSignal",
            "infrared_protocols.commands:Command",
            is_radio=False,
        ),
        SignalDomain(
            "radio_frequency",
            "RadioFrequencyTransmitterEntity",
            "RadioFrequencyReceiverEntity",
            "RadioFrequencyReceivedSignal",
            "rf_protocols:RadioFrequencyCommand",
            is_radio=True,
        ),
    )
}


def signal_domain(entity_id: str) -> SignalDomain | None:
    """Return the row of an entity, if it is an emitter or a receiver."""
    domain, dot, _ = entity_id.partition(".")
    return SIGNAL_DOMAINS.get(domain) if dot else None


def bands_in(ranges: Any) -> list[tuple[int, int]]:
    """Return a radio's frequency ranges, or none if they are malformed."""
    try:
        bands = [(round(low), round(high)) for low, high in islice(ranges, MAX_BANDS)]
    except ArithmeticError, TypeError, ValueError:
        return []
    return [(low, high) for low, high in bands if 0 <= low <= high < 2**63]


def _optional(signal: Signal, field: Any) -> Any:
    return getattr(signal, field) if signal.HasField(field) else None


def _timings(signal: Signal) -> list[int]:
    if max(len(signal.timings), 1) * (signal.repeat_count + 1) > MAX_TIMINGS:
        raise ProtocolError(f"A signal may have {MAX_TIMINGS} timings with its repeats")
    return list(signal.timings)


class _RawCommand:
    """Comes before a library's base class of commands."""

    def __init__(self, timings: list[int], **fields: Any) -> None:
        super().__init__(**fields)
        self.timings = timings

    def get_raw_timings(self) -> list[int]:
        return self.timings


@cache
def _raw_command(base: str) -> Any:
    return type("RawCommand", (_RawCommand, resolve_name(base)), {})
