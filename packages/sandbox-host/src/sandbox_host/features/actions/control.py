"""Runs main's actions for a child, within its grants."""

from copy import deepcopy
import logging
import re
from typing import TYPE_CHECKING, Any

from homeassistant.core import Context, SupportsResponse
from homeassistant.exceptions import ServiceNotFound

from sandbox_protocol import ProtocolError
from sandbox_protocol.allowance import Allowance, LogAllowance
from sandbox_protocol.messages.actions.control_pb2 import CallAction
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import acceptable
from sandbox_protocol.text import one_line

from ...access.grants import actions
from ...access.grants.call_data import UnsafeDataError, require_unrendered, urls_in
from ...access.grants.store import DATA_GRANTS
from ...access.grants.tokens import plain_without_tokens
from ...model.errors import CallRefusedError
from ...model.limits import (
    ACTION_BURST,
    ACTIONS_PER_SECOND,
    MAX_ACTIONS_IN_FLIGHT,
    MAX_NAME_CHARS,
)
from ..activity import Deed
from ..base import Feature
from ..contexts import calling_process
from ..shared_home.events import EventMirror
from .attribution import async_attribute

if TYPE_CHECKING:
    from ..connectivity.mqtt_publishing import MqttPublisher

_LOGGER = logging.getLogger(__name__)

# A poll changes nothing, and what it finds is no one's doing.
_POLL = "homeassistant.update_entity"
# Anyone may load these from Home Assistant. `require_safe` has refused any with `..`.
_PUBLIC_URL = re.compile(r"https?://[^/?#]+/local/.*")


class ActionCaller(Feature):
    """Checks each call, and starts it in the same turn of the loop.

    So what a target stands for when it is checked is what the action gets.
    """

    _events = needs(EventMirror)

    def register(self) -> None:
        """Take the child's calls."""
        self._in_flight = 0
        self._allowance = Allowance(ACTIONS_PER_SECOND, ACTION_BURST)
        self._complaints = LogAllowance()
        self.peer.on_call(CallAction, self._async_call)

    async def _async_call(self, request: CallAction) -> Value:
        caller = request.integration or self._likeliest_caller()
        action = f"{request.domain}.{request.service}".lower()
        if "." in request.domain or len(action) > MAX_NAME_CHARS:
            raise ProtocolError(f"{one_line(action)} is not the name of an action")
        if self._in_flight >= MAX_ACTIONS_IN_FLIGHT:
            cause = f"{MAX_ACTIONS_IN_FLIGHT} of its calls are under way"
            raise CallRefusedError(caller, one_line(action), cause)
        self._in_flight += 1
        try:
            await self._allowance.async_wait()
            response = await self._async_run(request, caller, action)
        finally:
            self._in_flight -= 1
        return self.answer(plain_without_tokens(self.values, response))

    def _likeliest_caller(self) -> str:
        """Return the integration with the most grants. The child has named none."""
        grants = self.hass.data[DATA_GRANTS]
        caller = max(self.integrations, key=lambda e: len(grants.held(e)), default="")
        self.authority.require_integration(caller)
        return caller

    async def _async_run(self, request: CallAction, caller: str, action: str) -> Any:
        hass = self.hass
        data = self.values.decode_dict(acceptable(request.data))
        domain, _, name = action.partition(".")
        service = actions.find(hass, action)
        try:
            entities = self._authorise(caller, action, data)
        except CallRefusedError:
            if service is None:
                # It has the list of actions, so this tells it nothing.
                raise ServiceNotFound(domain, name) from None
            self.note_deed(request.integration, Deed.now("refused", action))
            raise
        # A topic's payload is only passed on.
        if action != "mqtt.publish":
            await self._async_require_reachable(caller, action, data)
        context = self.peer.contexts.adopt(request.context)
        self.peer.pacer.note(len(request.data))

        wants = request.return_response
        unfit = SupportsResponse.NONE if wants else SupportsResponse.ONLY
        if (
            service is None
            or service.supports_response is unfit
            or (wants and not request.blocking)
        ):
            # This raises, in Home Assistant's own words.
            return await hass.services.async_call(
                domain, name, data, request.blocking, return_response=wants
            )
        if service.schema:
            # An invalid call is no entry in the logbook, and raises even unawaited.
            service.schema(deepcopy(data))
        if action != _POLL:
            # A child's word on which of its integrations called is all that there is.
            who = request.integration or ", ".join(sorted(self.integrations))
            async_attribute(hass, who, action, entities, context)
            self.note_deed(request.integration, Deed.now("called", action, entities))
        if request.blocking:
            with calling_process.set(self.peer):
                return await self._async_start(action, data, context, wants)
        hass.async_create_task(self._async_detach(caller, action, data, context))
        return None

    def _authorise(self, caller: str, action: str, data: dict[str, Any]) -> set[str]:
        """Return the entities that a call touches, or raise and ask."""
        hass, authority = self.hass, self.authority
        publisher: MqttPublisher = self.peer.optional_feature("MqttPublisher")
        # While MQTT is off this raises, so that no grant of the action skips the topic.
        if action == "mqtt.publish" and publisher.authorise_call(caller, action, data):
            return set()
        try:
            verdict = authority.judge_call(action, data)
            if not verdict.lacking:
                if service := actions.find(hass, action):
                    require_unrendered(service, data)
                return verdict.entities
        except UnsafeDataError as err:
            cause: str | None = one_line(str(err))
            gap = f"{action}, as {cause}"
            self.integrations[caller].gaps.async_add("calling the action", gap)
        else:
            cause = None
            # Its integration may be yet to load, and what it would need is unknown.
            if actions.find(hass, action) or not verdict.entities:
                for kind, value in sorted(verdict.lacking):
                    authority.ask(caller, kind, value)
        raise CallRefusedError(caller, one_line(action), cause)

    async def _async_require_reachable(
        self, caller: str, action: str, data: dict[str, Any]
    ) -> None:
        """Raise if a URL in the data leads where the child may not go itself."""
        for url, field in urls_in(self.hass, data).items():
            is_public = _PUBLIC_URL.fullmatch(url) is not None
            if fault := await self.authority.async_fault_of_url(
                caller, url, is_harmless_on_main=is_public
            ):
                cause = one_line(f"{field} is a URL {fault}")
                gaps = self.integrations[caller].gaps
                gaps.async_add("calling the action", f"{action}, as {cause}")
                raise CallRefusedError(caller, one_line(action), cause)

    async def _async_start(
        self, action: str, data: dict[str, Any], context: Context, wants: bool
    ) -> Any:
        domain, _, name = action.partition(".")
        self._events.expect_call(action, context)
        return await self.hass.services.async_call(
            domain, name, data, blocking=True, context=context, return_response=wants
        )

    async def _async_detach(
        self, caller: str, action: str, data: dict[str, Any], context: Context
    ) -> None:
        """Run a call that the child does not wait for. It counts until it ends."""
        self._in_flight += 1
        try:
            await self._async_start(action, data, context, wants=False)
        except Exception:
            if self._complaints.take():
                _LOGGER.exception("Error executing %s for %s", action, caller)
        finally:
            self._in_flight -= 1
