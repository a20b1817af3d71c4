"""What is shown of a machine. All that its client says of itself is mere text."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from google.protobuf.message import DecodeError

from sandbox_protocol.messages.remote.greeting_pb2 import Hello
from sandbox_protocol.messages.remote.releases_pb2 import Failure, Installation
from sandbox_protocol.text import one_line

from ...model.pairings import Pairing
from ...supervision.remote.machine import RemoteMachine

# As long as a host's name can be on Linux.
_NAME_CHARS = 64


def name_of(hello: Hello | None) -> str:
    """Return a machine's name, if it has told one."""
    return one_line(hello.host_name, _NAME_CHARS) if hello else ""


def stored_name(pairing: Pairing) -> str:
    """Return the name that a machine last had, or else its address."""
    with suppress(DecodeError):
        return name_of(Hello.FromString(pairing.hello)) or pairing.address
    return pairing.address


def label(machine: RemoteMachine) -> str:
    """Return a machine's name with its address."""
    name = name_of(machine.hello)
    return f"{name} ({machine.address})" if name else machine.address


def for_the_panel(machine: RemoteMachine) -> dict[str, Any]:
    """Return a machine's row."""
    return {
        "status": machine.status,
        "name": name_of(machine.hello),
        "address": machine.address,
        "release": one_line(_installation(machine).home_assistant, _NAME_CHARS),
        "last_seen": _time(machine.last_seen),
        "paired_at": _time(machine.paired_at),
    }


def for_diagnostics(machine: RemoteMachine) -> dict[str, Any]:
    """Return what a bug report may have: no name, address, path or error's text."""
    installed = _installation(machine)
    kinds, causes = Installation.Kind.items(), Failure.Cause.items()
    return {
        "status": machine.status,
        "home_assistant": installed.home_assistant,
        "python": installed.python,
        "installed_as": next((k for k, v in kinds if v == installed.kind), None),
        "update_failure": next(
            (k for k, v in causes if v and v == installed.failure.cause), None
        ),
        "has_rival": bool(machine.rival),
        "last_seen": _time(machine.last_seen),
        "paired_at": _time(machine.paired_at),
    }


def _installation(machine: RemoteMachine) -> Installation:
    return machine.hello.installation if machine.hello else Installation()


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None
