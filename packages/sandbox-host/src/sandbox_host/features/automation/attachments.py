"""Triggers and conditions that stay attached from one process to the next.

An automation attaches once, and knows nothing of crashes. So main remembers each
attachment, and makes it again when the new process has set up the entries it is about.
"""

from abc import ABC, abstractmethod
import asyncio
from itertools import count
import logging
from typing import Any

from google.protobuf.message import Message
from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
    ConfigEntryState,
)
from homeassistant.const import CONF_DEVICE_ID, CONF_TARGET
from homeassistant.core import Event, callback
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
)
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.target import (
    TargetSelection,
    async_extract_referenced_entity_ids,
)
from homeassistant.helpers.typing import ConfigType
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.messages.automation.automations_pb2 import Detach
from sandbox_protocol.ordering import needs

from ...ha.releases import entry_of_device
from ...model.errors import SandboxUnavailableError
from ..base import Feature
from ..hosted import HostedIntegration
from ..lifecycle.integrations import IntegrationBridge
from ..peer import Peer
from ..shared_home.others import RecordFeed
from .automations import AutomationPlatform, async_peer_of

_LOGGER = logging.getLogger(__name__)

# In the order of attaching, which is the order in which triggers fire.
_WANTED: HassKey[dict[Attachment, None]] = HassKey("sandbox.attachments")

# An empty target is an error, but an area with nothing in it is not.
_NOTHING = {"label_id": ["sandbox_nothing"]}


class Attachment(ABC):
    """One trigger or condition that an automation has in use."""

    def __init__(self, platform: AutomationPlatform, config: ConfigType) -> None:
        """Note the attachment as wanted, until `async_remove`."""
        self.platform = platform
        self.hosted = platform.hosted
        self.hass = platform.hosted.hass
        self.config = dict(config)
        self._link: tuple[Peer, int] | None = None
        self._sent: ConfigType = {}
        self._attaching = asyncio.Lock()
        self._wanted = self.hass.data.setdefault(_WANTED, {})
        self._wanted[self] = None

    @abstractmethod
    def request(self, peer: Peer, handle: int, config: ConfigType) -> Message:
        """Return the call that attaches this."""

    def interrupted(self, error: Exception) -> None:  # noqa: B027
        """Take note that this is not attached for now, and why."""

    async def async_attach(self) -> None:
        """Attach for the first time. Raise only what trying again would not mend."""
        try:
            await self._async_attach()
        except asyncio.CancelledError:
            self.async_remove()
            raise
        except Exception as err:
            if not isinstance(err, SandboxUnavailableError) and all(
                entry.state is ConfigEntryState.LOADED for entry in self._entries()
            ):
                self.async_remove()
                raise
            self._failed(err)

    @callback
    def async_resume(self) -> None:
        """Attach in the background, unless this is attached."""
        self.hass.async_create_background_task(
            self.async_attach_again(), f"attach a {self.platform.name}"
        )

    @callback
    def async_remove(self) -> None:
        """Detach for good."""
        self._wanted.pop(self, None)
        self.detach()

    def detach(self) -> None:
        """Detach from the present process."""
        if self._link:
            (peer, handle), self._link = self._link, None
            peer.feature(AttachmentKeeper).release(handle)

    def follow_target(self, peer: Peer) -> None:
        """Attach anew if the target has come to mean other entities."""
        if self._resolved(peer) != self._sent:
            self.detach()
            self.async_resume()

    async def async_attach_again(self) -> None:
        """Attach once the integration has set up, unless this is attached."""
        hosted = self.hosted
        try:
            peer = await async_peer_of(hosted, is_set_up=True)
            if not self._link and hosted.domain in self.hass.config.components:
                await peer.feature(IntegrationBridge).async_set_up(hosted)
            for entry in self._entries():
                # Many integrations can attach only to an entry that is set up.
                async with entry.setup_lock:
                    pass
            await self._async_attach()
        except Exception as err:  # noqa: BLE001
            self._failed(err)

    async def _async_attach(self) -> None:
        async with self._attaching:
            peer = await async_peer_of(self.hosted, is_set_up=True)
            if self._link or self not in self._wanted:
                return
            self.platform.ask_for_entities(peer, self.config)
            self._sent = self._resolved(peer)
            handle = peer.feature(AttachmentKeeper).hold(self)
            self._link = peer, handle
            try:
                request = self.request(peer, handle, self._sent)
                await self.platform.async_call(peer, request)
            except BaseException:
                self.detach()
                raise

    def _failed(self, error: Exception) -> None:
        if self._link:
            return
        self.interrupted(error)
        # The supervisor has reported a process that is not there.
        if not isinstance(error, SandboxUnavailableError):
            _LOGGER.error(
                "Cannot attach a %s of %s until one of its entries loads: %s",
                self.platform.name,
                self.hosted.domain,
                error,
            )

    @property
    def is_delayed(self) -> bool:
        """Return whether an entry that it is about is still being set up."""
        return any(each.setup_lock.locked() for each in self._entries())

    def _entries(self) -> list[ConfigEntry]:
        """Return the entry of the device in the config, or else all of them."""
        domain = self.hosted.domain
        if isinstance(device_id := self.config.get(CONF_DEVICE_ID), str) and (
            entry := entry_of_device(self.hass, device_id, domain)
        ):
            return [entry]
        return self.hass.config_entries.async_entries(
            domain, include_ignore=False, include_disabled=False
        )

    def _resolved(self, peer: Peer) -> ConfigType:
        """Return the config, with areas, floors and labels as ids the child knows."""
        target = self.config.get(CONF_TARGET)
        if not isinstance(target, dict) or target.keys() <= {"entity_id", "device_id"}:
            return self.config

        def entities_in(selection: ConfigType) -> tuple[set[str], set[str]]:
            found = async_extract_referenced_entity_ids(
                self.hass, TargetSelection(selection), expand_group=False
            )
            every = found.referenced | found.indirectly_referenced
            known = {
                each
                for each in every
                if not peer.authority.is_foreign_entity(each)
                or peer.authority.may_read_foreign(each)
            }
            return known, found.referenced_devices

        entities, devices = entities_in(target)
        # A device stands for all its entities, some of which may be in other areas.
        whole = [
            each
            for each in sorted(devices)
            if peer.authority.own_device(each)
            and entities_in({"device_id": each})[0] <= entities
        ]
        ids = {"entity_id": sorted(entities), "device_id": whole}
        return self.config | {
            CONF_TARGET: {key: each for key, each in ids.items() if each} or _NOTHING
        }


class AttachmentKeeper(Feature):
    """Knows what is attached in one process."""

    # A target is resolved anew once the child has the records and states behind it.
    _after_records = needs(RecordFeed)

    def register(self) -> None:
        """Start with nothing attached."""
        self._held: dict[int, Attachment] = {}
        self._handles = count(1)

    def _wanted(self) -> list[Attachment]:
        group = self.group.name
        wanted = self.hass.data.get(_WANTED, ())
        return [each for each in wanted if each.hosted.group == group]

    def start(self) -> None:
        """Attach again what the last process had."""
        self.subscriptions.append(
            async_dispatcher_connect(
                self.hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry
            )
        )
        self.listen(ar.EVENT_AREA_REGISTRY_UPDATED, self._on_registry)
        self.listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, self._on_registry)
        self.listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_registry)
        for attachment in self._wanted():
            attachment.async_resume()

    @property
    def is_busy(self) -> bool:
        """Return whether a trigger or a condition is attached."""
        return bool(self._held)

    async def async_close(self) -> None:
        """Leave each attachment waiting for the next process."""
        for attachment in list(self._held.values()):
            attachment.detach()
            attachment.hosted.presence.if_down(attachment.interrupted)

    async def async_take_up(self, hosted: HostedIntegration) -> None:
        """Wait until what is wanted of an integration is attached, or has failed."""
        own = (e for e in self._wanted() if e.hosted is hosted and not e.is_delayed)
        await asyncio.gather(*(each.async_attach_again() for each in own))

    def hold(self, attachment: Attachment) -> int:
        """Return a new handle, by which the child may speak of an attachment."""
        self._held[handle := next(self._handles)] = attachment
        return handle

    def release(self, handle: int) -> None:
        """Have the child detach, and hear no more of it."""
        del self._held[handle]
        self.peer.push(Detach(handle=handle))

    def get(self, handle: int) -> Attachment | None:
        """Return what the child named. It may have been detached meanwhile."""
        return self._held.get(handle)

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if entry.state is ConfigEntryState.LOADED:
            for attachment in self._wanted():
                if attachment.hosted.domain == entry.domain:
                    attachment.async_resume()

    def grants_changed(self) -> None:
        """Follow targets to the entities that the child can now see."""
        self._on_registry(None)

    def _on_registry(self, event: Event[Any] | None) -> None:
        for attachment in list(self._held.values()):
            attachment.follow_target(self.peer)
