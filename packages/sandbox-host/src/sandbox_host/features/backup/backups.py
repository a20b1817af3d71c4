"""The `backup` platform of a sandboxed integration, and the process's part in it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
import logging
from typing import Any

from homeassistant.components.backup import (
    BackupAgent,
    BackupAgentError,
    BackupNotFound,
    async_get_manager,
)
from homeassistant.core import HomeAssistant

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.backup import backups_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Facility, Kind
from sandbox_protocol.text import one_line

from ...model import limits
from ...model.errors import SandboxUnavailableError
from ..base import Feature
from ..hosted import HostedIntegration
from ..lifecycle.payloads import PayloadReceiver
from ..storage.mirrors import mirror_of
from .locations import is_unencrypted, locations_of
from .transfers import Upload

_LOGGER = logging.getLogger(__name__)

_FAILED_HOOK = "failed backup step"


def backup_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the platform."""

    async def async_get_agents(hass: HomeAssistant, **_: Any) -> list[BackupAgent]:
        # The manager does without all of an integration's agents while it waits here.
        return [*locations_of(hosted).by_id.values()]

    def register_listener(
        hass: HomeAssistant, *, listener: Callable[[], None], **_: Any
    ) -> Callable[[], None]:
        return locations_of(hosted).listen(listener)

    return {
        "async_get_backup_agents": async_get_agents,
        "async_register_backup_agents_listener": register_listener,
        "async_pre_backup": partial(_async_run_hook, hosted, True),
        "async_post_backup": partial(_async_run_hook, hosted, False),
    }


async def _async_run_hook(
    hosted: HostedIntegration, is_before: bool, hass: HomeAssistant
) -> None:
    """Run a hook. Whatever comes of it, the home is backed up.

    A hook needs no permission, and can prepare only the sandbox's own files.
    """
    if not hosted.is_out_of_reach:
        await _async_call_hook(hosted, is_before)
        # Home Assistant runs all hooks at once, so Sandbox's own has not waited.
        if is_before and (mirror := mirror_of(hass, hosted.group)):
            await mirror.async_fetch_for_backup()
    elif not is_before and hosted.running_peer:
        # It may have paused its work before the cut.
        hass.async_create_background_task(
            _async_call_hook(hosted, is_before), "sandbox backup hook"
        )


async def _async_call_hook(hosted: HostedIntegration, is_before: bool) -> None:
    name = "async_pre_backup" if is_before else "async_post_backup"
    try:
        async with asyncio.timeout(limits.BACKUP_ANSWER_SECONDS):
            await hosted.presence.async_wait()
            if peer := hosted.running_peer:
                hook = pb.RunHook(integration=hosted.domain, is_before=is_before)
                await peer.call(hook)
    except SandboxUnavailableError:
        # Without a process, its files are at rest.
        return
    except Exception as err:  # noqa: BLE001
        _LOGGER.warning(
            "The backup goes ahead, although %s of %s has failed: %s",
            name,
            hosted.domain,
            one_line(str(err)) or type(err).__name__,
        )
        hosted.gaps.async_add(_FAILED_HOOK, name)
    else:
        hosted.gaps.async_remove(_FAILED_HOOK, name)


class BackupBridge(Feature):
    """Shows the child's agents as locations, and serves their uploads."""

    payloads = needs(PayloadReceiver)

    def register(self) -> None:
        """Follow the child's agents."""
        self._offered: dict[str, dict[str, str]] = {}
        self._uploads: dict[int, Upload] = {}
        self.numbers = count(1)
        # No other of the manager's errors, since some fail every location at once.
        self.peer.codec.errors.allow(BackupAgentError, BackupNotFound)
        self.peer.on_push(pb.Agents, self._on_agents)
        self.peer.on_push(pb.RenameAgent, self._on_rename)
        self.peer.on_push(pb.UploadProgress, self._on_progress)
        self.peer.on_call(pb.OpenUpload, self._async_open)

    def grants_changed(self) -> None:
        """Show or hide the locations."""
        for domain in self._offered:
            self._show(domain)

    def _on_agents(self, message: pb.Agents) -> None:
        domain = message.integration
        if len(message.names) > limits.MAX_BACKUP_AGENTS:
            raise ProtocolError(f"{domain} may have {limits.MAX_BACKUP_AGENTS} agents")
        self._offered[domain] = {
            _own_id(domain, agent_id): one_line(name, limits.MAX_NAME_CHARS)
            for agent_id, name in sorted(message.names.items())
        }
        self._show(domain)

    def _show(self, domain: str) -> None:
        if self.peer.has_left:
            return
        names = self._offered[domain]
        # Now, and not in the night, when a backup would fail for it.
        if any(
            is_unencrypted(self.hass, each)
            and not self.authority.may_take_backup(is_encrypted=False, is_chosen=True)
            for each in names
        ):
            self.authority.ask(domain, Kind.USE, Facility.UNENCRYPTED_BACKUPS)
        if names and not self.authority.may_take_backup(is_encrypted=True):
            self.authority.ask(domain, Kind.USE, Facility.BACKUPS)
            names = {}
        locations_of(self.integrations[domain]).replace(self.peer, names)

    def _on_rename(self, message: pb.RenameAgent) -> None:
        domain = message.integration
        old, new = _own_id(domain, message.old_id), _own_id(domain, message.new_id)
        manager: Any = async_get_manager(self.hass)
        try:
            manager.async_rename_agent(
                old,
                new,
                overwrite_orphaned_settings=message.overwrite_orphaned_settings,
            )
        except (AttributeError, ValueError) as err:
            raise ProtocolError(str(err)) from err

    @contextmanager
    def serving(self, upload: Upload) -> Iterator[int]:
        """Give the number under which the child may open a backup."""
        self._uploads[number := next(self.numbers)] = upload
        try:
            yield number
        finally:
            del self._uploads[number]

    async def _async_open(self, request: pb.OpenUpload) -> pb.Opened:
        if (upload := self._uploads.get(request.upload)) is None:
            raise ProtocolError("No such backup is being sent to this sandbox")
        return pb.Opened(source=await upload.async_open())

    def _on_progress(self, message: pb.UploadProgress) -> None:
        if upload := self._uploads.get(message.upload):
            upload.note_progress(message.bytes_uploaded)


def _own_id(domain: str, agent_id: str) -> str:
    if not (
        agent_id.startswith(f"{domain}.")
        and len(agent_id) <= limits.MAX_NAME_CHARS
        and agent_id.isprintable()
    ):
        raise ProtocolError(f"{one_line(agent_id)} is no id for an agent of {domain}")
    return agent_id
