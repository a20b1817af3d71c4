"""The part of an entity action that one process runs."""

from collections.abc import Container, Coroutine
from contextlib import suppress
from typing import Any

from homeassistant.core import Context, ServiceCall
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.config_validation import ENTITY_SERVICE_FIELDS

from sandbox_protocol import EncodeError, ProtocolError
from sandbox_protocol.limits import MAX_CALL_LINE_BYTES
from sandbox_protocol.messages.entities import entities_pb2 as pb
from sandbox_protocol.tables.entities import LIGHT_PROFILES

from ...model.errors import SandboxUnavailableError
from ..lifecycle.payloads import PayloadReceiver
from .proxy import ProxyEntity

TARGET_FIELDS = frozenset(map(str, ENTITY_SERVICE_FIELDS))


class ActionShare:
    """Stands for a process's entities, as far as Home Assistant's calling needs."""

    __slots__ = ("_is_alone", "_named", "_polled", "call", "entity_id", "proxies")

    def __init__(
        self,
        proxies: list[ProxyEntity],
        call: ServiceCall,
        named: Container[str] | None = None,
    ) -> None:
        """Take the proxies of one process, or else one that must wait for its own.

        Without `named`, the call names them all.
        """
        self.proxies = proxies
        self.call = call
        self.entity_id = proxies[0].entity_id
        self._named = named
        self._is_alone = True
        self._polled: list[ProxyEntity] = []

    async def async_run(self, *, is_alone: bool) -> dict[str, Any]:
        """Return the responses by entity id. A share that is alone also polls."""
        self._is_alone = is_alone
        first = self.proxies[0]
        if first.must_wait:
            await first.async_wait_for_process()
        for each in self.proxies:
            each.async_note_action()
        try:
            return await first.async_send_share(self)
        except EncodeError as err:
            raise HomeAssistantError(
                f"{self.entity_id} of {first.integration}: {err}"
            ) from err

    async def async_send(self) -> dict[str, Any]:
        """Make the call, as a line if it needs nothing more than a line has."""
        call, proxies, first = self.call, self.proxies, self.proxies[0]
        peer = first.peer
        # The target names what is none of the child's business.
        data = (
            call.data
            if first.spec.passes_target
            else {k: v for k, v in call.data.items() if k not in TARGET_FIELDS}
        )
        named = handles = [each.handle for each in proxies]
        if self._named is not None:
            named = [each.handle for each in proxies if each.entity_id in self._named]
        profiles = self._light_profiles() if call.domain == "light" else None
        if self._is_alone and not (call.return_response or profiles):
            ids = peer.contexts.hand_down_ids(call.context)
            line = peer.values.encode_after((call.service, handles, named, ids), data)
            if len(line) <= MAX_CALL_LINE_BYTES:
                await peer.call(line)
                return {}
        encode = peer.values.encode
        request = pb.RunAction(
            service=call.service,
            handles=handles,
            named=named,
            data=encode(data),
            context=peer.contexts.hand_down(call.context),
            return_response=call.return_response,
            is_shared=not self._is_alone,
            light_profiles=encode(profiles) if profiles else b"",
        )
        if self._is_alone and not call.return_response:
            await peer.call(request)
            return {}
        by_handle = dict(zip(handles, proxies, strict=True))
        outcomes = await peer.feature(PayloadReceiver).async_fetch(request, shown=True)
        try:
            ran = [(by_handle.pop(key), answer, poll) for key, answer, poll in outcomes]
        except (KeyError, TypeError, ValueError) as err:
            raise ProtocolError("An action is answered for its own entities") from err
        self._polled = [proxy for proxy, _, poll in ran if poll]
        return {proxy.entity_id: answer for proxy, answer, _ in ran}

    def _light_profiles(self) -> list[list[Any]]:
        """Return those of the user's profiles that the handler may look for."""
        if (profiles := self.call.hass.data.get(LIGHT_PROFILES)) is None:
            return []
        names = [f"{each.entity_id}.default" for each in self.proxies]
        params = self.call.data.get("params") or {}
        names += "group.all_lights.default", params.get("profile", "")
        return [
            [each.name, each.color_x, each.color_y, each.brightness, each.transition]
            for each in filter(None, map(profiles.data.get, names))
        ]

    def async_set_context(self, context: Context) -> None:
        """Do nothing, since the call brings its context."""

    async def async_request_call[T](self, coro: Coroutine[Any, Any, T]) -> T:
        """Leave `PARALLEL_UPDATES` to the child."""
        return await coro

    @property
    def should_poll(self) -> bool:
        """Return whether the action ran on an entity that is polled."""
        return bool(self._polled)

    async def async_update_ha_state(self, force_refresh: bool = False) -> None:
        """Poll those, now that the action has ended everywhere.

        A new process reads them anyway, so the end of this one is no error.
        """
        peer = self._polled[0].peer
        request = pb.PollEntities(
            handles=[each.handle for each in self._polled if each.peer is peer],
            context=peer.contexts.hand_down(self.call.context),
        )
        with suppress(SandboxUnavailableError):
            await peer.call(request)
