"""Mirrors the integrations' own actions to main, and runs them for it."""

from typing import Any

from homeassistant import auth
from homeassistant.auth.const import GROUP_ID_ADMIN
from homeassistant.auth.models import Group, User
from homeassistant.auth.permissions import PermissionLookup
from homeassistant.const import EVENT_SERVICE_REGISTERED, EVENT_SERVICE_REMOVED
from homeassistant.core import Event, Service, SupportsResponse, callback
from homeassistant.exceptions import ServiceNotFound
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.service import async_get_cached_service_description
from homeassistant.helpers.target import SelectedEntities, TargetSelection

from sandbox_protocol.messages.actions import services_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.ordering import needs

from ...ha import services as seam
from ..base import Feature
from ..entities.entities import EntityBridge
from ..lifecycle.core import context_from
from ..reporting.gaps import GapReporter, component_of_module, serving
from .action_list import ActionList, local_action


class ServiceMirror(Feature):
    """The child's half of every action that an integration registers."""

    action_list = needs(ActionList)
    entities = needs(EntityBridge)
    gaps = needs(GapReporter)

    def register(self) -> None:
        """Follow the action registry."""
        self._mirrored: dict[tuple[str, str], pb.RegisterService] = {}
        self._unmirrored: set[tuple[str, str]] = set()
        """Those that an integration added under a name that is not its own."""
        self._private: set[tuple[str, str]] = set()
        """Those of the components that the child runs for itself."""
        self._callers: dict[str, pb.Caller] = {}
        self.channel.on_call(pb.CallService, self._async_call)
        self.hass.bus.async_listen(EVENT_SERVICE_REGISTERED, self._on_registered)
        self.hass.bus.async_listen(EVENT_SERVICE_REMOVED, self._on_removed)
        seam.open_targets()

    async def async_start(self) -> None:
        """Give the child an auth manager without credentials, which knows callers."""
        manager: Any = await auth.auth_manager_from_config(self.hass, [], [])
        manager.async_get_user = self._async_get_user
        self.hass.auth = manager

    def is_own(self, domain: str, service: str) -> bool:
        """Return whether an action is one of the hosted integrations'."""
        return (key := (domain, service)) in self._mirrored or key in self._unmirrored

    @callback
    def _on_registered(self, event: Event[dict[str, str]]) -> None:
        domain, name = event.data["domain"], event.data["service"]
        if (service := local_action(self.hass, domain, name)) is None:
            return
        if (integration := self._owner(domain, service)) is None:
            self._note_foreign(domain, name)
            return
        self._mirrored[domain, name] = message = pb.RegisterService(
            integration=integration,
            domain=domain,
            service=name,
            supports_response=_response_mode(service).value,
            admin_only=seam.is_admin_only(service),
            targets_entities=seam.targets_entities(service),
            description_placeholders=self.values.encode(
                service.description_placeholders, lenient=True
            ),
        )
        self.channel.push(message)
        # A description in code is set right after the action is registered.
        self.hass.loop.call_soon(self._describe, domain, name)

    def _note_foreign(self, domain: str, name: str) -> None:
        gaps, key = self.gaps, (domain, name)
        on_main = self.action_list.on_main
        if not gaps.culprit():
            self._private.add(key)
        elif key in self._private or name in on_main.get(domain, ()):
            gaps.report("replacing another integration's action", f"{domain}.{name}")
        else:
            self._unmirrored.add(key)
            gaps.report("registering the action", f"{domain}.{name}")

    def _owner(self, domain: str, service: Service) -> str | None:
        hosted = self.context.hosted
        if domain in hosted:
            return domain
        if domain == "notify" and (
            notifier := getattr(service.job.target, "__self__", None)
        ):
            owner = component_of_module(type(notifier).__module__)
            return owner if owner in hosted else None
        return None

    def _describe(self, domain: str, name: str) -> None:
        description = async_get_cached_service_description(self.hass, domain, name)
        if description and (message := self._mirrored.get((domain, name))):
            message.description = self.values.encode(description, lenient=True)
            self.channel.push(message)

    @callback
    def _on_removed(self, event: Event[dict[str, str]]) -> None:
        domain, name = event.data["domain"], event.data["service"]
        self._unmirrored.discard((domain, name))
        if self._mirrored.pop((domain, name), None):
            self.channel.push(pb.RemoveService(domain=domain, service=name))

    async def _async_call(self, request: pb.CallService) -> Value:
        data = self.values.decode(request.data)
        if (action := self._mirrored.get((request.domain, request.service))) is None:
            raise ServiceNotFound(request.domain, request.service)
        serving.set(action.integration)
        if request.HasField("caller"):
            self._callers[request.context.user_id] = request.caller
        if request.HasField("targets"):
            selected = SelectedEntities(
                referenced=set(request.targets.entities),
                indirectly_referenced=set(request.targets.indirect_entities),
                referenced_devices=set(request.targets.devices),
            )
            seam.resolved_targets.set(
                seam.Resolved(
                    self.hass,
                    TargetSelection(data),
                    selected,
                    set(request.targets.secondary_entities),
                    set(request.targets.excluded),
                )
            )
        async with self.entities.async_with_additions():
            response = await self.hass.services.async_call(
                request.domain,
                request.service,
                data,
                blocking=True,
                context=context_from(request.context),
                return_response=request.return_response,
            )
        return self.answer(response)

    def know_caller(self, user_id: str, caller: pb.Caller) -> None:
        """Note what main has said of a user, on another occasion than an action."""
        known = self._callers.setdefault(user_id, pb.Caller())
        known.name, known.is_admin = caller.name, caller.is_admin

    async def _async_get_user(self, user_id: str) -> User:
        """Return a user as main last described them.

        One who only came with an entity's action has passed main's check for it.
        """
        caller = self._callers.get(user_id)
        policy: Any = {"entities": True}
        if caller and not caller.is_admin:
            policy = {
                "entities": {"entity_ids": dict.fromkeys(caller.controllable, True)}
            }
        is_admin = caller is not None and caller.is_admin
        return User(
            name=caller.name if caller else None,
            perm_lookup=PermissionLookup(
                er.async_get(self.hass), dr.async_get(self.hass)
            ),
            id=user_id,
            is_active=True,
            groups=[Group(None, policy, GROUP_ID_ADMIN if is_admin else "caller")],
        )


def _response_mode(service: Service) -> SupportsResponse:
    """Return how Home Assistant treats an action, whatever it was registered with."""
    mode: object = service.supports_response
    return mode if isinstance(mode, SupportsResponse) else SupportsResponse.OPTIONAL
