"""Runs main's actions for a child, within its grants."""

from copy import deepcopy
import logging
from typing import Any

from homeassistant.core import Context, SupportsResponse
from homeassistant.exceptions import ServiceNotFound

from sandbox_protocol import ProtocolError
from sandbox_protocol.allowance import LogAllowance
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.control_pb2 import CallAction
from sandbox_protocol.records import acceptable
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ..errors import CallRefusedError
from ..grants import actions
from ..grants.call_data import UnsafeDataError, require_safe, require_unrendered
from ..grants.calls import Judge
from ..grants.store import DATA_GRANTS
from ..grants.tokens import plain_without_tokens
from ..limits import (
    ACTION_BURST,
    ACTIONS_PER_SECOND,
    MAX_ACTIONS_IN_FLIGHT,
    MAX_NAME_CHARS,
)
from ..logbook import async_attribute
from ..throttle import Throttle
from .base import Feature, has_network
from .contexts import calling_process

_LOGGER = logging.getLogger(__name__)

_NOT_GRANTED = (
    "its sandbox has no grant for this action or for an entity in the call."
    " An administrator can give one under Repairs"
)
# A poll changes nothing, and what it finds is no one's doing.
_POLL = "homeassistant.update_entity"


class ActionCaller(Feature):
    """Checks each call, and starts it in the same turn of the loop.

    So what a target stands for when it is checked is what the action gets.
    """

    def register(self) -> None:
        """Take the child's calls."""
        self._in_flight = 0
        self._throttle = Throttle(ACTION_BURST / ACTIONS_PER_SECOND)
        self._complaints = LogAllowance()
        self.channel.on_call(CallAction, self._async_call)

    async def _async_call(self, request: CallAction) -> Value:
        caller = self._caller(request.integration)
        action = f"{request.domain}.{request.service}".lower()
        if "." in request.domain or len(action) > MAX_NAME_CHARS:
            raise ProtocolError(f"{one_line(action)} is not the name of an action")
        if self._in_flight >= MAX_ACTIONS_IN_FLIGHT:
            cause = f"{MAX_ACTIONS_IN_FLIGHT} of its calls are under way"
            raise CallRefusedError(caller, one_line(action), cause)
        self._in_flight += 1
        try:
            await self._throttle.async_pay(1 / ACTIONS_PER_SECOND)
            response = await self._async_run(request, caller, action)
        finally:
            self._in_flight -= 1
        return self.answer(plain_without_tokens(self.values, response))

    def _caller(self, named: str) -> str:
        """Return the integration that the child names, or else the likeliest."""
        hosted = self.bridge.hosted
        book = self.hass.data[DATA_GRANTS].book
        likeliest = max(hosted, key=lambda each: len(book.of(each)), default="")
        return self.bridge.own_integration(named or likeliest).domain

    async def _async_run(self, request: CallAction, caller: str, action: str) -> Any:
        hass = self.hass
        data = self.values.decode_dict(acceptable(request.data))
        domain, _, name = action.partition(".")
        service = actions.find(hass, action)
        if service is None and self.bridge.grants.scope(Kind.READ).is_everything:
            # It has the list of actions, so this tells it nothing.
            raise ServiceNotFound(domain, name)
        entities = self._authorise(caller, action, data)
        context = self.bridge.contexts.adopt(request.context)
        self.bridge.pacer.note(len(request.data))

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
            who = request.integration or ", ".join(sorted(self.bridge.hosted))
            async_attribute(hass, who, action, entities, context)
        if request.blocking:
            with calling_process.set(self.bridge):
                return await self._async_start(action, data, context, wants)
        hass.async_create_task(self._async_detach(caller, action, data, context))
        return None

    def _authorise(self, caller: str, action: str, data: dict[str, Any]) -> set[str]:
        """Return the entities that a call touches, or raise and ask."""
        hass, grants = self.hass, self.bridge.grants
        # While MQTT is off this raises, so that no grant of the action skips the topic.
        if action == "mqtt.publish" and self.bridge.publisher.authorise_call(
            caller, action, data
        ):
            return set()
        judge = Judge(
            hass,
            grants.scope(Kind.CONTROL),
            grants.granted(Kind.ACTIONS),
            grants.is_own,
        )
        try:
            require_safe(
                hass,
                data,
                own_sources=self.bridge.hosted,
                has_network=has_network(self.bridge),
            )
            verdict = judge.judge(action, data)
            if not verdict.lacking:
                if service := actions.find(hass, action):
                    require_unrendered(service, data)
                return verdict.entities
        except UnsafeDataError as err:
            cause = one_line(str(err))
            gap = f"{action}, as {cause}"
            self.bridge.hosted[caller].gaps.async_add("calling the action", gap)
        else:
            cause = _NOT_GRANTED
            # Its integration may be yet to load, and what it would need is unknown.
            if actions.find(hass, action) or not verdict.entities:
                for kind, value in sorted(verdict.lacking):
                    grants.ask(caller, kind, value)
        raise CallRefusedError(caller, one_line(action), cause)

    async def _async_start(
        self, action: str, data: dict[str, Any], context: Context, wants: bool
    ) -> Any:
        domain, _, name = action.partition(".")
        self.bridge.events.expect_call(action, context)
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
