"""A home as one signed-in user sees it, through the APIs that the frontend uses."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, Literal, NamedTuple

import aiohttp

from ._http import send
from ._waiting import DEFAULT_TIMEOUT, first_match
from ._websocket import WebSocket

type FlowKind = Literal["config", "options", "subentry"]

_FLOW_PATHS: dict[FlowKind, str] = {
    "config": "/api/config/config_entries/flow",
    "options": "/api/config/config_entries/options/flow",
    "subentry": "/api/config/config_entries/subentries/flow",
}
_LAST_STEPS = {"abort", "create_entry"}


class _Connection(NamedTuple):
    session: aiohttp.ClientSession
    websocket: WebSocket
    user_id: str


class Client:
    """One user's connection to a home. A refusal raises `CommandError`."""

    _connection: _Connection | None = None

    @asynccontextmanager
    async def connected(
        self, url: str, get_token: Callable[[aiohttp.ClientSession], Awaitable[str]]
    ) -> AsyncIterator[None]:
        """Stay connected to the home at `url` while the context is open."""
        async with aiohttp.ClientSession(url) as session:
            token = await get_token(session)
            session.headers["Authorization"] = f"Bearer {token}"
            session.headers["HA-Frontend-Base"] = url
            websocket = await WebSocket.open(session, token)
            try:
                user = await websocket.command({"type": "auth/current_user"})
                self._connection = _Connection(session, websocket, user["id"])
                yield
            finally:
                self._connection = None
                await websocket.close()

    @property
    def _live(self) -> _Connection:
        if self._connection is None:
            raise ConnectionError("Not connected: the home is not running")
        return self._connection

    @property
    def user_id(self) -> str:
        """The id of the user, as it appears in the contexts of what they do."""
        return self._live.user_id

    async def ws(self, command: str, /, **fields: Any) -> Any:
        """Return the result of a WebSocket command."""
        return await self._live.websocket.command({**fields, "type": command})

    async def subscribe(self, command: str, /, **fields: Any) -> list[Any]:
        """Return a list that fills with a subscription's events until disconnected."""
        events: list[Any] = []
        await self._live.websocket.command({**fields, "type": command}, events)
        return events

    async def request(self, method: str, path: str, json: Any = None) -> Any:
        """Return the body of an HTTP response: decoded JSON, else text or bytes."""
        return await send(self._live.session, method, path, json=json)

    async def call(
        self, action: str, /, *, return_response: bool = False, **data: Any
    ) -> Any:
        """Run an action such as `light.turn_on`, and return its response if asked."""
        domain, _, service = action.partition(".")
        result = await self.ws(
            "call_service",
            domain=domain,
            service=service,
            service_data=data,
            return_response=return_response,
        )
        return result.get("response")

    async def flow(
        self,
        handler: str,
        *inputs: Mapping[str, Any],
        kind: FlowKind = "config",
        entry_id: str | None = None,
    ) -> list[dict[str, Any]]:
        """Start a flow, submit the inputs until it ends, and return every step.

        For a config flow `handler` is the domain, and `entry_id` makes it a
        reconfiguration. An options flow is for `entry_id`, or else takes `handler`
        as the entry's id. A subentry flow takes its type, and `entry_id`.
        """
        opening: dict[str, Any] = {"handler": handler}
        if kind == "options":
            opening["handler"] = entry_id or handler
        elif kind == "subentry":
            if entry_id is None:
                raise ValueError("A subentry flow needs entry_id")
            opening["handler"] = [entry_id, handler]
        elif entry_id is not None:
            opening["entry_id"] = entry_id
        first = await self.request("POST", _FLOW_PATHS[kind], opening)
        return [first, *await self.continue_flow(first, *inputs, kind=kind)]

    async def continue_flow(
        self,
        step: Mapping[str, Any],
        *inputs: Mapping[str, Any],
        kind: FlowKind = "config",
    ) -> list[dict[str, Any]]:
        """Submit the inputs to a flow that is at `step`, and return the new steps."""
        steps = []
        for user_input in inputs:
            if step["type"] in _LAST_STEPS:
                break
            path = f"{_FLOW_PATHS[kind]}/{step['flow_id']}"
            steps.append(await self.request("POST", path, dict(user_input)))
            step = steps[-1]
        return steps

    async def entry(
        self, domain: str, state: str = "loaded", timeout: float = DEFAULT_TIMEOUT
    ) -> dict[str, Any]:
        """Wait until an entry of `domain` is in `state`, and return the first."""

        async def entries() -> list[dict[str, Any]]:
            return list(await self.ws("config_entries/get", domain=domain))

        return await first_match(
            entries,
            lambda entry: entry["state"] == state,
            f"an entry of {domain} in the state {state}",
            timeout,
        )

    async def state(self, entity_id: str) -> dict[str, Any] | None:
        """Return the state object of an entity, or None if there is none."""
        return next(iter(await self._states_of(entity_id)), None)

    async def wait_for_state(
        self, entity_id: str, state: str, timeout: float = DEFAULT_TIMEOUT
    ) -> dict[str, Any]:
        """Wait until an entity is in `state`, and return its state object."""
        return await first_match(
            lambda: self._states_of(entity_id),
            lambda current: current["state"] == state,
            f"{entity_id} to be {state!r}",
            timeout,
        )

    async def _states_of(self, entity_id: str) -> list[dict[str, Any]]:
        states = await self.ws("get_states")
        return [state for state in states if state["entity_id"] == entity_id]
