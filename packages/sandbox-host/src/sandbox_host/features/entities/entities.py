"""Adds, updates and removes the proxies of a child's entities."""

import logging
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_component import (
    DATA_INSTANCES,
    DEFAULT_SCAN_INTERVAL,
    EntityComponent,
)
from homeassistant.helpers.importlib import async_import_module
from homeassistant.setup import async_setup_component
from orjson import loads

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.entities import entities_pb2 as pb
from sandbox_protocol.network import Zone
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.capabilities import OF_DOMAIN
from sandbox_protocol.tables.entities import CLIENT_SEEN, ENTITY_DOMAINS, PLAIN

from ...ha.entities import PublishingPlatform
from ...ha.entries import yaml_config
from ...model.errors import CapabilityOffError
from ...model.limits import MAX_ENTITIES, MAX_NAME_CHARS
from ..base import Feature
from .entity_actions import route_entity_actions
from .entity_groups import group_of
from .mixins import async_prepare, mixins_of
from .proxy import ProxyEntity, ProxyIndex, identity_of
from .proxy_class import proxy_class

_LOGGER = logging.getLogger(__name__)

_LINE_FORM = "A line has a handle, a state, a context id, a flag and two patches"


class EntityBridge(Feature):
    """Main's half of every entity."""

    _index = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's entities."""
        self._proxies = self._index.by_handle
        self._platforms: dict[tuple[str, str, str], PublishingPlatform] = {}
        self._packages: dict[str, Any] = {}
        self._clients: set[tuple[str, str]] = set()
        route_entity_actions(self.hass)
        self.peer.on_call(pb.OpenPlatform, self._async_open)
        self.peer.on_call(pb.AddEntity, self._async_add)
        self.peer.on_push(pb.WriteState, self._on_write)
        self.peer.on_push(pb.Splice, self._on_splice)
        self.peer.on_line_push(self._on_line)
        self.peer.on_push(pb.RemoveEntity, self._on_remove)
        self.peer.on_push(pb.ClientSeen, self._on_client_seen)

    async def async_close_platforms(self, entry: ConfigEntry) -> None:
        """Drop the platforms that an unloaded entry has left empty."""
        kept = self.integrations[entry.domain].presence.entities
        await kept.async_close_platforms(entry.entry_id)
        for key, platform in list(self._platforms.items()):
            if platform not in kept.platforms.values() and key[0] == entry.domain:
                del self._platforms[key]

    async def _async_open(self, request: pb.OpenPlatform) -> None:
        await self._async_platform(request)

    async def _async_platform(self, request: pb.OpenPlatform) -> PublishingPlatform:
        hass, integration, domain = self.hass, request.integration, request.domain
        key = (integration, domain, request.entry_id)
        if key in self._platforms:
            return self._platforms[key]
        entry = hass.config_entries.async_get_entry(request.entry_id)
        if spec := ENTITY_DOMAINS.get(domain):
            await async_setup_component(hass, domain, yaml_config(hass))
            package = await async_import_module(
                hass, f"homeassistant.components.{domain}"
            )
            await async_prepare(hass, self.peer.off, domain)
            spec.allow_classes(self.peer.codec, package)
            self._packages[domain] = package
        elif domain not in hass.data.get(DATA_INSTANCES, {}):
            # `homeassistant.update_entity` finds entities through their component.
            EntityComponent(_LOGGER, domain, hass)
        kept = self.integrations[integration].presence.entities.platforms
        if (platform := kept.get(key[1:])) is None:
            platform = kept[key[1:]] = PublishingPlatform(
                hass=hass,
                logger=logging.getLogger(f"homeassistant.components.{domain}"),
                domain=domain,
                platform_name=integration,
                platform=None,
                scan_interval=DEFAULT_SCAN_INTERVAL,
                entity_namespace=None,
            )
            platform.config_entry = entry
            platform.async_prepare()
            if spec:
                hass.config.components.add(f"{integration}.{domain}")
        self._platforms[key] = platform
        return platform

    async def _async_add(self, request: pb.AddEntity) -> pb.EntityAdded:
        platform = await self._async_platform(request.platform)
        domain, handle = platform.domain, request.handle
        if self.peer.off.has_domain(domain):
            raise CapabilityOffError(OF_DOMAIN[domain])
        if self.peer.has_left:
            return pb.EntityAdded()
        if handle in self._proxies:
            raise ProtocolError(f"Entity handle {handle} is in use")
        if len(self._proxies) >= MAX_ENTITIES:
            raise ProtocolError(f"A sandbox may have {MAX_ENTITIES} entities")
        spec = ENTITY_DOMAINS.get(domain, PLAIN)
        base = Entity
        if request.base in spec.bases:
            base = getattr(self._packages[domain], request.base)
        elif spec.bases:
            raise ProtocolError(f"{request.base!r:.50} is no base class of {domain}")
        row = None
        if (unique_id := self.values.decode(request.unique_id)) is not None:
            rows = er.async_get(self.hass).entities
            key = (domain, platform.platform_name, unique_id)
            if (entity_id := rows.get_entity_id(key)) is None:
                raise ProtocolError(
                    "Home Assistant refused the entity's registry entry"
                )
            row = rows[entity_id]
        overrides = frozenset(request.overrides).intersection(spec.defaults)
        mixins = mixins_of(domain, overrides, self.peer.off)
        cls = proxy_class(base, spec, overrides, mixins)
        kept = self.integrations[platform.platform_name].presence.entities
        proxy = kept.take_orphan(identity_of(request, row))
        if isinstance(proxy, ProxyEntity) and type(proxy) is cls:
            proxy.async_adopt(self.peer, request)
        else:
            if proxy:
                await proxy.async_remove()
            proxy = cls(self.peer, request, row)
            proxy.group = group_of(proxy, request)
            subentry_id = row.config_subentry_id if row else None
            if "fast_adding" in self.peer.off:
                await platform.async_add_entities(
                    [proxy], config_subentry_id=subentry_id
                )
            else:
                await platform.async_add_at_once(proxy, subentry_id)
        return pb.EntityAdded(
            entity_id=proxy.entity_id if handle in self._proxies else ""
        )

    def _on_write(self, message: pb.WriteState) -> None:
        # The user may have just removed the entity, and the child not know it yet.
        if not (proxy := self._proxies.get(message.handle)):
            return
        has, size = message.HasField, 0
        if has("properties"):
            proxy.property_reader.replace(message.properties)
        if has("attributes"):
            proxy.attribute_reader.replace(message.attributes)
            size = proxy.attribute_reader.size
        state = message.state if has("state") else None
        proxy.async_receive(state, message.context_id, message.force_update)
        self.peer.pacer.note(size)

    def _on_splice(self, message: pb.Splice) -> None:
        if proxy := self._proxies.get(message.handle):
            proxy.property_reader.splice(message)

    def _on_line(self, line: bytes) -> None:
        try:
            handle, state, context_id, force, attributes, properties = loads(line)
        except ValueError as err:
            raise ProtocolError(_LINE_FORM) from err
        if not (
            type(handle) is int
            and (type(state) is str or state is None)
            and type(context_id) is str
            and type(force) is bool
        ):
            raise ProtocolError(_LINE_FORM)
        if not (proxy := self._proxies.get(handle)):
            return
        size = 0
        if properties:
            proxy.property_reader.patch(properties, line)
        if attributes:
            proxy.attribute_reader.patch(attributes, line)
            size = proxy.attribute_reader.size
        proxy.async_receive(state, context_id, force)
        self.peer.pacer.note(size)

    def _on_client_seen(self, message: pb.ClientSeen) -> None:
        """Tell DHCP discovery, which takes as much from any tracker's state."""
        is_at_home = self.authority.may_reach(Zone.HOME)
        if "device_tracker" not in self._packages or not is_at_home:
            return
        if message.ByteSize() > 2 * MAX_NAME_CHARS:
            raise ProtocolError("A client's addresses and name are too long")
        client = message.ip_address, message.mac_address
        if client not in self._clients and len(self._clients) >= MAX_ENTITIES:
            raise ProtocolError(f"A sandbox may report {MAX_ENTITIES} clients")
        self._clients.add(client)
        seen = {
            "ip": client[0],
            "mac": client[1],
            "host_name": message.hostname or None,
        }
        async_dispatcher_send(self.hass, CLIENT_SEEN, seen)

    def _on_remove(self, message: pb.RemoveEntity) -> None:
        if proxy := self._proxies.get(message.handle):
            # This ends without suspending, so it is in order with the next push.
            self.hass.async_create_task(proxy.async_remove(force_remove=message.force))
