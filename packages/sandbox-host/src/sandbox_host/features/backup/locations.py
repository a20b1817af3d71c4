"""What main's backup manager gets in place of a sandboxed integration's agents.

A location outlasts a process. While its sandbox is down it fails by name, and so stays
in the user's settings and in the report of a nightly backup.
"""

from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, override

from google.protobuf.message import Message
from homeassistant.components.backup import (
    AgentBackup,
    BackupNotFound,
    OnProgressCallback,
    async_get_manager,
)
from homeassistant.components.backup.manager import BackupManagerState
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.messages.backup import backups_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Empty
from sandbox_protocol.tables.grants import Facility, Kind
from sandbox_protocol.text import one_line
from sandbox_protocol.values.backups import as_message

from ...model import limits
from ..hosted import HostedIntegration
from ..peer import Peer
from .listings import believable, is_plain_id
from .retention import Unproven, async_ledger, async_vet
from .transfers import Upload, agent_error, answered_in, async_download

_LOCATIONS: HassKey[dict[HostedIntegration, Locations]] = HassKey("sandbox.locations")
_SENDING = (BackupManagerState.CREATE_BACKUP, BackupManagerState.RECEIVE_BACKUP)


def is_unencrypted(hass: HomeAssistant, agent_id: str) -> bool:
    """Return whether the user has turned encryption off for a location."""
    with suppress(HomeAssistantError, KeyError):
        return not async_get_manager(hass).config.data.agents[agent_id].protected
    return False


def locations_of(hosted: HostedIntegration) -> Locations:
    """Return an integration's locations."""
    known = hosted.hass.data.setdefault(_LOCATIONS, {})
    if hosted not in known:
        known[hosted] = Locations(hosted)
    return known[hosted]


def _key(agent_id: str) -> tuple[str, str]:
    return "backup agent", agent_id


class Locations:
    """Those of one integration, from one process to the next."""

    def __init__(self, hosted: HostedIntegration) -> None:
        """Start with none."""
        self._hosted = hosted
        self._listeners: list[Callable[[], None]] = []
        self._in_use: set[str] | None = None
        self.by_id: dict[str, Location] = {}

    def listen(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call back when a location comes or goes."""
        self._listeners.append(listener)
        return partial(self._listeners.remove, listener)

    def replace(self, peer: Peer, names: Mapping[str, str]) -> None:
        """Take a process's agents. An earlier one's stay until it has had its time."""
        presence = self._hosted.presence
        for agent_id in self.by_id.keys() - names.keys():
            if presence.is_served(_key(agent_id)):
                presence.drop(_key(agent_id))
        new = [each for each in names if each not in self.by_id]
        self.by_id |= {each: Location(self._hosted, each) for each in new}
        for agent_id, name in names.items():
            self.by_id[agent_id].name = name
            presence.put(peer, _key(agent_id), name, self._prune)
        if new:
            self._notify()

    def _prune(self) -> None:
        """Take away those that no process has, but not from a backup under way.

        A manager that loses an agent then neither reports nor deletes anything.
        """
        presence, kept = self._hosted.presence, set()
        with suppress(HomeAssistantError):
            manager = async_get_manager(self._hosted.hass)
            if manager.state in _SENDING:
                if self._in_use is None:
                    self._in_use = set(self.by_id)
                    self._stop = manager.async_subscribe_events(self._on_backup_event)
                kept = self._in_use
            elif self._in_use is not None:
                self._in_use = None
                self._stop()
        before = self.by_id
        self.by_id = {
            k: v for k, v in before.items() if k in kept or presence.has(_key(k))
        }
        if self.by_id != before:
            self._notify()

    def _on_backup_event(self, event: Any) -> None:
        if event.manager_state not in _SENDING:
            # Not while the manager goes through its subscribers.
            self._hosted.hass.loop.call_soon(self._prune)

    def _notify(self) -> None:
        for listener in self._listeners:
            listener()


class Location(Unproven):
    """One agent in a sandbox. It is never a local one, whose paths main would open."""

    def __init__(self, hosted: HostedIntegration, agent_id: str) -> None:
        """Take an id that starts with the integration's domain."""
        self._hosted = hosted
        self.domain, _, self.unique_id = agent_id.partition(".")

    async def _async_peer(self) -> Peer:
        async with answered_in(limits.BACKUP_ANSWER_SECONDS, self.domain):
            return await self._hosted.presence.async_peer_for(_key(self.agent_id))

    async def _async_call[R: Message](self, request: Message, result: type[R]) -> R:
        peer = await self._async_peer()
        async with answered_in(limits.BACKUP_ANSWER_SECONDS, self.domain):
            return await peer.call(request, result)

    @override
    async def async_claims(self) -> list[AgentBackup]:
        answer = await self._async_call(
            pb.ListBackups(agent_id=self.agent_id), pb.Backups
        )
        shares = len(locations_of(self._hosted).by_id) or 1
        if (
            len(answer.backups) * shares > limits.MAX_LISTED_BACKUPS
            or answer.ByteSize() * shares > limits.MAX_LISTING_BYTES
        ):
            raise agent_error("backup_listing_too_long", self.domain)
        return [*filter(None, map(self._believable, answer.backups))]

    def _believable(self, message: pb.Backup) -> AgentBackup | None:
        if (backup := believable(message)) is None:
            self._hosted.gaps.async_add("listing the backup", message.backup_id)
        return backup

    @override
    async def async_list_backups(self, **kwargs: Any) -> list[AgentBackup]:
        return await async_vet(self._hosted.hass, self, await self.async_claims())

    @override
    async def async_get_backup(self, backup_id: str, **kwargs: Any) -> AgentBackup:
        # A restore asks this first, and then makes a path of the id.
        if is_plain_id(backup_id):
            request = pb.GetBackup(agent_id=self.agent_id, backup_id=backup_id)
            backup = self._believable(await self._async_call(request, pb.Backup))
            if backup and backup.backup_id == backup_id:
                return backup
        raise BackupNotFound(f"Backup {one_line(backup_id)} not found")

    @override
    async def async_delete_backup(self, backup_id: str, **kwargs: Any) -> None:
        request = pb.DeleteBackup(agent_id=self.agent_id, backup_id=backup_id)
        await self._async_call(request, Empty)

    @override
    async def async_download_backup(
        self, backup_id: str, **kwargs: Any
    ) -> AsyncIterator[bytes]:
        peer = await self._async_peer()
        bridge = peer.optional_feature("BackupBridge")
        request = pb.OpenDownload(
            agent_id=self.agent_id, backup_id=backup_id, download=next(bridge.numbers)
        )
        return await async_download(peer, bridge.payloads.streams, request, self.domain)

    @override
    async def async_upload_backup(
        self,
        *,
        open_stream: Callable[[], Coroutine[Any, Any, AsyncIterator[bytes]]],
        backup: AgentBackup,
        on_progress: OnProgressCallback,
        **kwargs: Any,
    ) -> None:
        ledger = await async_ledger(self._hosted.hass)
        peer = await self._async_peer()
        require = partial(self._require_permission, peer, backup)
        require(is_readable=False)
        ledger.note(backup)
        bridge = peer.optional_feature("BackupBridge")
        streams = bridge.payloads.streams
        upload = Upload(streams, open_stream, on_progress, backup.size, require)
        async with answered_in(limits.BACKUP_STALL_SECONDS, self.domain) as limit:
            with bridge.serving(upload) as number, upload.under_way(limit):
                await peer.call(
                    pb.UploadBackup(
                        agent_id=self.agent_id,
                        upload=number,
                        backup=as_message(backup.as_dict()),
                    )
                )

    def _require_permission(
        self, peer: Peer, backup: AgentBackup, is_readable: bool
    ) -> None:
        is_encrypted = backup.protected and not is_readable
        is_chosen = is_unencrypted(peer.hass, self.agent_id)
        if not peer.authority.may_take_backup(
            is_encrypted=is_encrypted, is_chosen=is_chosen
        ):
            what = Facility.BACKUPS if is_encrypted else Facility.UNENCRYPTED_BACKUPS
            peer.authority.ask(self.domain, Kind.USE, what)
            raise agent_error(f"{what}_not_permitted", self.domain)
