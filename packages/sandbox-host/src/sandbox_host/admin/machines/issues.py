"""The repair issues about other machines. Each lasts as long as its cause."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Final, NamedTuple

from homeassistant.components.repairs import ConfirmRepairFlow
from homeassistant.core import CALLBACK_TYPE, HassJob, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.event import async_call_later
from homeassistant.helpers.start import async_at_started

from sandbox_protocol.messages.keeper_pb2 import Started
from sandbox_protocol.messages.remote.releases_pb2 import Installation

from ...model.const import DOMAIN
from ...model.group_state import SIGNAL_GROUP, GroupState
from ...model.issues import async_raise_issue
from ...model.limits import AWAY_ISSUE_SECONDS
from ...supervision.manager import SandboxManager
from ...supervision.processes.levels import shortfall
from ...supervision.remote.machine import SIGNAL_MACHINE, RemoteMachine, Status
from ...supervision.remote.machines import DATA_MACHINES
from ...supervision.supervisor import Supervisor
from ...util.markdown import code
from . import releases
from .description import label

UNPAIRED: Final = "remote_unpaired"


class _Issue(NamedTuple):
    key: str
    words: dict[str, str]
    severity: ir.IssueSeverity


class MachineIssues:
    """Keeps each remote group's issues in step with its machine."""

    def __init__(self, hass: HomeAssistant, manager: SandboxManager) -> None:
        """Start with none raised."""
        self._hass = hass
        self._manager = manager
        self._watches: dict[str, _Watch] = {}

    @callback
    def async_start(self) -> None:
        """Begin once the home has started, as no client is late before that."""
        async_at_started(self._hass, self._async_follow)

    @callback
    def _async_follow(self, hass: HomeAssistant) -> None:
        for signal in (SIGNAL_MACHINE, SIGNAL_GROUP):
            async_dispatcher_connect(hass, signal, self._on_change)
        for machine in hass.data[DATA_MACHINES]:
            self._on_change(machine.group)

    @callback
    def _on_change(self, group: str) -> None:
        machine = self._hass.data[DATA_MACHINES].get(group)
        watch = self._watches.get(group)
        if watch and not (machine and machine.paired_at == watch.paired_at):
            self._watches.pop(group).async_end()
        if machine:
            if group not in self._watches:
                supervisor = self._manager.async_supervisor(group)
                self._watches[group] = _Watch(self._hass, machine, supervisor)
            self._watches[group].async_update()


class _Watch:
    """The issues of one pairing, or of the wait for one."""

    def __init__(
        self, hass: HomeAssistant, machine: RemoteMachine, supervisor: Supervisor
    ) -> None:
        self.paired_at = machine.paired_at
        self._hass = hass
        self._machine = machine
        self._supervisor = supervisor
        self._started: Started | None = None
        self._failure = ""
        self._cancel: CALLBACK_TYPE | None = None
        self._is_overdue = False
        self._shown: set[str] = set()

    @callback
    def async_update(self) -> None:
        supervisor = self._supervisor
        # Both causes outlast a process, so they are kept until the next one runs.
        if supervisor.state is GroupState.RUNNING:
            self._started, self._failure = supervisor.started, ""
        elif supervisor.state is GroupState.FAILED and (it := supervisor.crashes.last):
            self._failure = it.cause
        if not self._is_silent:
            self._stop_waiting()
        elif self._cancel is None:
            job = HassJob(self._on_overdue, cancel_on_shutdown=True)
            self._cancel = async_call_later(self._hass, AWAY_ISSUE_SECONDS, job)
        self._show([*self._issues()])

    @property
    def _is_silent(self) -> bool:
        """Return whether a client is due, as one is that has set out to update."""
        machine = self._machine
        if machine.status is Status.OUTDATED and machine.hello:
            return not releases.needs_help(machine.hello.installation)
        return machine.status is Status.AWAY

    @callback
    def async_end(self) -> None:
        self._stop_waiting()
        self._show([])

    def _stop_waiting(self) -> None:
        if self._cancel:
            self._cancel()
        self._cancel, self._is_overdue = None, False

    @callback
    def _on_overdue(self, _: datetime) -> None:
        self._is_overdue = True
        self.async_update()

    def _issues(self) -> Iterator[_Issue]:
        machine, severity = self._machine, ir.IssueSeverity
        if machine.status is Status.UNPAIRED:
            yield _Issue(UNPAIRED, {}, severity.WARNING)
        elif self._is_overdue:
            yield _Issue("remote_away", {}, severity.ERROR)
        elif machine.hello and machine.status in (Status.OUTDATED, Status.UPDATING):
            yield from self._mismatch(machine.hello.installation)
        elif machine.link and self._failure and not self._supervisor.integrations:
            # An integration that cannot start has an issue of its own.
            cause = {"cause": code(self._failure)}
            yield _Issue("remote_cannot_start", cause, severity.ERROR)
        if paths := ", ".join(map(code, self._supervisor.paths_left_behind)):
            yield _Issue("remote_paths", {"paths": paths}, severity.WARNING)
        if machine.rival:
            yield _Issue("remote_rival", {"rival": code(machine.rival)}, severity.ERROR)
        if self._started and (lack := shortfall(self._started)):
            key = (
                "remote_network_open" if lack == "network_open" else "remote_unconfined"
            )
            yield _Issue(key, {"reason": code(self._started.reason)}, severity.WARNING)

    def _mismatch(self, theirs: Installation) -> Iterator[_Issue]:
        if releases.is_only_completed(theirs):
            return
        both = releases.async_both(self._hass, theirs)
        if releases.needs_help(theirs):
            step = "\n\n".join(
                e.in_markdown(self._hass) for e in releases.steps(theirs)
            )
            yield _Issue(
                "remote_outdated", both | {"step": step}, ir.IssueSeverity.ERROR
            )
        else:
            yield _Issue("remote_updating", both, ir.IssueSeverity.WARNING)

    def _show(self, issues: list[_Issue]) -> None:
        group = self._machine.group
        wanted = {f"{each.key}_{group}": each for each in issues}
        for issue_id in self._shown.difference(wanted):
            ir.async_delete_issue(self._hass, DOMAIN, issue_id)
        self._shown = {*wanted}
        for issue_id, (key, words, severity) in wanted.items():
            async_raise_issue(
                self._hass,
                key,
                {"group": group, "machine": code(label(self._machine)), **words},
                issue_id=issue_id,
                is_fixable=key == UNPAIRED,
                severity=severity,
                data={"group": group},
            )


class RunHereFlow(ConfirmRepairFlow):
    """Makes a group local again that waits for a pairing."""

    def __init__(self, group: str) -> None:
        """Ask about one group."""
        self._group = group

    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        """Ask, and then run it here, unless it has been paired meanwhile."""
        machines = self.hass.data[DATA_MACHINES]
        machine = machines.get(self._group)
        if user_input is not None and machine and machine.status is Status.UNPAIRED:
            try:
                await machines.async_unpair(self._group, run_here=True)
            except OSError as err:
                return self.async_abort(
                    reason="cannot_run_here",
                    description_placeholders={"cause": code(str(err))},
                )
        return await super().async_step_confirm(user_input)
