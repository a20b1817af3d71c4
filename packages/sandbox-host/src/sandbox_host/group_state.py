"""Where a group is in its life.

    stopped → starting → running → restarting → running …
                  ↘ failed ↙   (all its integrations are in quarantine)

A process that is idle is stopped. Any exit that main did not ask for is a crash,
and so is a start that fails. A group is waiting while its external client is late, or
while the machine lacks what a start takes.
"""

from enum import StrEnum

from homeassistant.util.signal_type import SignalType


class GroupState(StrEnum):
    """These values are public."""

    STOPPED = "stopped"
    STARTING = "starting"
    RUNNING = "running"
    RESTARTING = "restarting"
    WAITING = "waiting"
    FAILED = "failed"


DOWN = (GroupState.FAILED, GroupState.STOPPED, GroupState.WAITING)
"""In these no process is on its way, so a caller need not wait for one."""

SIGNAL_GROUP: SignalType[str] = SignalType("sandbox.group")
"""A group's state or its members have changed."""
