"""The states of a group, of its process, and of what the home sees of it.

Entities, actions, routes and listeners belong to the group's integrations, and a
process only serves them. So replacing a process shows in the group's state alone, if
it is quick. Any exit that main did not ask for is a crash, and so is a failed start.
"""

from enum import Enum, StrEnum, auto
from typing import Final, NamedTuple

from homeassistant.util.signal_type import SignalType


class GroupState(StrEnum):
    """These values are public."""

    STOPPED = "stopped"
    STARTING = "starting"
    RUNNING = "running"
    RECONNECTING = "reconnecting"
    RESTARTING = "restarting"
    WAITING = "waiting"
    FAILED = "failed"


class Process(Enum):
    """What there is of a group's process."""

    NONE = auto()
    COMING = auto()
    READY = auto()


class Phase(Enum):
    """What the home sees of one integration.

    It is away from the end of one process until the next has set it up. It is down
    if that takes longer than `GRACE_SECONDS`, or if it is kept out for crashing.
    """

    SERVED = auto()
    """Calls go to the process."""
    AWAY = auto()
    """States stay as they are. Calls wait, and so does what it would have heard."""
    DOWN = auto()
    """Entities are unavailable, and calls fail."""


class Row(NamedTuple):
    """What one state of a group means."""

    process: Process
    absent: Phase
    """The phase of an integration that the last process had, and this has not."""


STATES: Final = {
    # Idle, or between two processes for a move, a new setting or a restart by hand.
    GroupState.STOPPED: Row(Process.NONE, Phase.AWAY),
    GroupState.STARTING: Row(Process.COMING, Phase.AWAY),
    GroupState.RUNNING: Row(Process.READY, Phase.AWAY),
    # Its process is on another machine, and the network is cut. Calls wait.
    GroupState.RECONNECTING: Row(Process.READY, Phase.AWAY),
    # After a crash, a hang or a limit.
    GroupState.RESTARTING: Row(Process.COMING, Phase.AWAY),
    # For a client, or for the machine to have what a start takes.
    GroupState.WAITING: Row(Process.NONE, Phase.AWAY),
    # All its integrations are kept out for crashing.
    GroupState.FAILED: Row(Process.NONE, Phase.DOWN),
}

DOWN: Final = [each for each, row in STATES.items() if row.process is Process.NONE]
"""In these no process is on its way, so a caller need not wait for one."""

UP: Final = [each for each, row in STATES.items() if row.process is Process.READY]

SIGNAL_GROUP: SignalType[str] = SignalType("sandbox.group")
"""A group's state or its members have changed."""
