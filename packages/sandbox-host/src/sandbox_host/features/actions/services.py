"""Registers a child's actions on main, and checks who calls them on what."""

from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from homeassistant.auth.permissions.const import POLICY_CONTROL
from homeassistant.const import ENTITY_MATCH_ALL
from homeassistant.core import Service, ServiceCall, SupportsResponse
from homeassistant.exceptions import HomeAssistantError, Unauthorized, UnknownUser
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.service import async_set_service_schema
from homeassistant.helpers.target import (
    SelectedEntities,
    TargetSelection,
    async_extract_referenced_entity_ids,
)

from sandbox_protocol import EncodeError
from sandbox_protocol.messages.actions import services_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind

from ...ha.keys import DATA_DESCRIPTIONS
from ...ha.releases import excluded_entity_ids, vol
from ...model.limits import MAX_ACTIONS, MAX_NAME_CHARS
from ..base import Feature, require_storable
from ..entities.proxy import ProxyIndex
from ..hosted import HostedIntegration
from ..media.media_loans import Purpose
from ..registries.quota import Quota
from ..storage.config_files import ConfigFileWatcher

if TYPE_CHECKING:
    from ..media.media import MediaLender

_TARGETS = vol.Schema(cv.ENTITY_SERVICE_FIELDS, extra=vol.REMOVE_EXTRA)

# The frontend gets the descriptions of all actions as one.
_DESCRIPTION = vol.Schema({"fields": vol.Any(None, dict)}, extra=vol.ALLOW_EXTRA)


class ServiceMirror(Feature):
    """Main's half of every action that an integration registers."""

    _config_files = needs(ConfigFileWatcher)
    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's actions."""
        self._registered: set[tuple[str, str]] = set()
        """The actions that this process has registered."""
        self._quota = Quota[tuple[str, str]]("actions", MAX_ACTIONS, self._forget)
        self._descriptions = Quota[tuple[str, str]](
            "descriptions of actions", MAX_ACTIONS, self._forget
        )
        self.peer.on_push(pb.RegisterService, self._on_register)
        self.peer.on_push(pb.RemoveService, self._on_remove)

    @property
    def is_busy(self) -> bool:
        """Return whether the child has an action."""
        return bool(self._registered)

    def is_own(self, key: tuple[str, str]) -> bool:
        """Return whether an action is the group's, in this process or an earlier."""
        return key in self._registered or self._holder(key) is not None

    def _holder(self, key: tuple[str, str]) -> HostedIntegration | None:
        """Return the child's integration whose handler an action has."""
        hosted = _integration_of(self._present(key))
        return hosted if hosted and hosted.domain in self.integrations else None

    def _present(self, key: tuple[str, str]) -> Service | None:
        return self.hass.services.async_services_for_domain(key[0]).get(key[1])

    def _forget(self, key: tuple[str, str]) -> None:
        """Drop the description that Home Assistant keeps of a removed action."""
        if not self._present(key):
            self.hass.data.get(DATA_DESCRIPTIONS, {}).pop(key, None)

    def _on_register(self, message: pb.RegisterService) -> None:
        hosted = self.integrations[message.integration]
        key = domain, name = message.domain, message.service.lower()
        is_own = self.authority.may_name_action(hosted.domain, domain, name)
        holder = self._holder(key)
        is_taken = self._present(key) and not holder
        if (
            not is_own
            or is_taken
            or len(name) > MAX_NAME_CHARS
            or not name.isprintable()
        ):
            hosted.gaps.async_add("registering the action", f"{domain}.{name}")
            return
        if message.HasField("description") and key in self._registered:
            self._descriptions.take(key, len(message.description))
            description = _DESCRIPTION(self.values.decode_dict(message.description))
            require_storable(description)
            async_set_service_schema(self.hass, domain, name, description)
            return
        self._quota.require_room(key, message.ByteSize())
        placeholders = self.values.decode_dict(message.description_placeholders)
        require_storable(placeholders)
        self._registered.add(key)
        self._quota.note(key, message.ByteSize())
        presence, name_of = hosted.presence, ("action", *key)
        if holder and presence.take_over(self.peer, name_of, message):
            return
        self.hass.services.async_register(
            domain,
            name,
            partial(
                _async_call,
                hosted,
                admin_only=message.admin_only,
                targets_entities=message.targets_entities,
            ),
            supports_response=SupportsResponse(message.supports_response),
            description_placeholders=placeholders or None,
        )
        presence.put(self.peer, name_of, message, partial(_remove, hosted, key))

    def _on_remove(self, message: pb.RemoveService) -> None:
        key = message.domain, message.service
        if self.peer.has_left:
            return
        self._registered.discard(key)
        for hosted in self.integrations.values():
            hosted.presence.drop(("action", *key))
        self._quota.retire(key)
        self._descriptions.retire(key)

    async def async_call(
        self, call: ServiceCall, *, admin_only: bool, targets_entities: bool
    ) -> Any:
        """Run one of the child's actions."""
        request = pb.CallService(
            domain=call.domain,
            service=call.service,
            return_response=call.return_response,
        )
        selected = None
        if named := _selection(call):
            selected = async_extract_referenced_entity_ids(self.hass, named)
            request.targets.CopyFrom(self._visible(selected, named))
            if ENTITY_MATCH_ALL in named.entity_ids:
                # That leaves out what the caller may not control, and refuses nothing.
                selected = None
        if call.context.user_id:
            request.caller.CopyFrom(
                await self._async_authorise(
                    call,
                    selected,
                    request.targets,
                    admin_only=admin_only,
                    targets_entities=targets_entities,
                )
            )
        # A user who edits a file often goes straight on to an action that reads it.
        await self._config_files.async_refresh()
        request.context.CopyFrom(self.peer.contexts.hand_down(call.context))
        try:
            request.data = self.values.encode(call.data)
            media: MediaLender = self.peer.optional_feature("MediaLender")
            with media.lend(Purpose.ACTION, call.data) if media else nullcontext():
                return await self.peer.async_ask(request, shown=True)
        except EncodeError as err:
            raise HomeAssistantError(f"{call.domain}.{call.service}: {err}") from err

    def _visible(
        self, selected: SelectedEntities, named: TargetSelection
    ) -> pb.Targets:
        """Return the targets, less any that would tell the child what else there is."""
        readable = self.authority.scope(Kind.READ)

        def is_known(entity_id: str) -> bool:
            return self.authority.may_use_entity(Kind.READ, entity_id)

        secondary: set[str] = set()
        if selected.referenced_devices or selected.referenced_areas:
            whole = async_extract_referenced_entity_ids(
                self.hass, named, primary_entities_only=False
            )
            secondary = whole.indirectly_referenced - selected.indirectly_referenced
        return pb.Targets(
            entities=[
                e for e in selected.referenced if e in named.entity_ids or is_known(e)
            ],
            indirect_entities=filter(is_known, selected.indirectly_referenced),
            secondary_entities=filter(is_known, secondary),
            excluded=filter(is_known, excluded_entity_ids(self.hass, named)),
            devices=[
                each
                for each in selected.referenced_devices
                if each in named.device_ids
                or self.authority.own_device(each)
                or readable.has_device(each)
            ],
        )

    async def _async_authorise(
        self,
        call: ServiceCall,
        selected: SelectedEntities | None,
        visible: pb.Targets,
        *,
        admin_only: bool,
        targets_entities: bool,
    ) -> pb.Caller:
        """Raise unless the caller may do this, and describe them for the child."""
        user = await self.hass.auth.async_get_user(call.context.user_id or "")
        if user is None:
            if admin_only or targets_entities:
                raise UnknownUser(context=call.context)
            return pb.Caller()
        if user.is_admin:
            return pb.Caller(name=user.name or "", is_admin=True)
        if admin_only:
            raise Unauthorized(context=call.context)
        may_control = partial(user.permissions.check_entity, key=POLICY_CONTROL)
        targeted = (
            selected.referenced | selected.indirectly_referenced if selected else set()
        )
        for entity_id in targeted if targets_entities else ():
            if not may_control(entity_id):
                raise Unauthorized(
                    context=call.context, entity_id=entity_id, permission=POLICY_CONTROL
                )
        known = self._proxies.entity_ids().union(
            visible.entities, visible.indirect_entities
        )
        return pb.Caller(name=user.name or "", controllable=filter(may_control, known))


def _selection(call: ServiceCall) -> TargetSelection | None:
    """Return a call's target, if its data has the form of one."""
    try:
        targets = _TARGETS(dict(call.data))
    except vol.Invalid:
        return None
    return TargetSelection(targets) if targets else None


async def _async_call(
    hosted: HostedIntegration, call: ServiceCall, **kind: bool
) -> Any:
    """Handle an action, in whichever process serves it.

    Without one it raises. An automation can go on after that, but not after a call of
    an action that does not exist.
    """
    key = ("action", call.domain, call.service)
    peer = await hosted.presence.async_peer_for(key)
    return await peer.feature(ServiceMirror).async_call(call, **kind)


def _integration_of(service: Service | None) -> HostedIntegration | None:
    handler = service and service.job.target
    is_ours = isinstance(handler, partial) and handler.func is _async_call
    return handler.args[0] if isinstance(handler, partial) and is_ours else None


def _remove(hosted: HostedIntegration, key: tuple[str, str]) -> None:
    """Remove an action, unless something else has replaced its handler."""
    services = hosted.hass.services
    if (
        _integration_of(services.async_services_for_domain(key[0]).get(key[1]))
        is hosted
    ):
        services.async_remove(*key)
