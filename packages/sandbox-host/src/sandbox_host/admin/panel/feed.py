"""A subscription that sends everything once, and from then on only what differs.

All its work is done by one task, so nothing is left to run once it has ended.
"""

from abc import ABC, abstractmethod
import asyncio
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack, suppress
import logging
from typing import Any, ClassVar, Final

from homeassistant.components import websocket_api
from homeassistant.config_entries import SIGNAL_CONFIG_ENTRY_CHANGED
from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.issue_registry import EVENT_REPAIRS_ISSUE_REGISTRY_UPDATED
from homeassistant.helpers.typing import VolDictType
from homeassistant.util.signal_type import SignalType

from ...access.consent import SIGNAL_CONSENT
from ...access.grants.asks import SIGNAL_ASKS
from ...access.grants.store import SIGNAL_GRANTS
from ...loading.versions import SIGNAL_VERSIONS
from ...model.const import DOMAIN
from ...model.group_state import SIGNAL_GROUP
from ...model.limits import PANEL_REST_SECONDS, PANEL_SECONDS
from ...supervision.remote.machine import SIGNAL_MACHINE
from ...util.ring import Ring

_LOGGER = logging.getLogger(__name__)

SIGNAL_OPTIONS: SignalType[()] = SignalType("sandbox.options")
"""The user has changed an option."""

_SIGNALS: Final[tuple[Any, ...]] = (
    SIGNAL_ASKS,
    SIGNAL_CONFIG_ENTRY_CHANGED,
    SIGNAL_CONSENT,
    SIGNAL_GRANTS,
    SIGNAL_GROUP,
    SIGNAL_MACHINE,
    SIGNAL_OPTIONS,
    SIGNAL_VERSIONS,
)
_EVENTS: Final[tuple[Any, ...]] = (
    EVENT_COMPONENT_LOADED,
    EVENT_REPAIRS_ISSUE_REGISTRY_UPDATED,
)


class Feed(ABC):
    """One subscriber's view. Each method returns those parts of it that differ."""

    FIELDS: ClassVar[VolDictType] = {}

    def __init__(self, hass: HomeAssistant, request: Mapping[str, Any]) -> None:
        """Start with nothing sent."""
        self.hass = hass
        self.request = request
        self._sent: dict[str, Any] = {}
        self._read: defaultdict[Ring[Any], int] = defaultdict(int)

    @abstractmethod
    async def async_facts(self) -> dict[str, Any]:
        """Look at what changes only with one of the signals."""

    async def async_figures(self) -> dict[str, Any]:
        """Look at what changes all the time."""
        return {}

    def changed(self, **parts: Any) -> dict[str, Any]:
        """Return the parts that were not sent as they are now."""
        sent = self._sent
        news = {k: v for k, v in parts.items() if k not in sent or sent[k] != v}
        sent.update(news)
        return news

    def changed_rows(self, part: str, rows: Mapping[str, Any]) -> dict[str, Any]:
        """Return a part with only the rows that differ, and None for one that went."""
        before, self._sent[part] = self._sent.get(part), rows
        if before is None:
            return {part: rows}
        news = {k: v for k, v in rows.items() if before.get(k) != v}
        news |= dict.fromkeys(before.keys() - rows.keys())
        return {part: news} if news else {}

    def unread[T](self, ring: Ring[T]) -> list[tuple[int, T]]:
        """Return what a ring has gained since the last call."""
        if items := ring.since(self._read[ring]):
            self._read[ring] = items[-1][0]
        return items


@callback
def register_feed(hass: HomeAssistant, name: str, kind: type[Feed]) -> None:
    """Register the command that subscribes to a kind of feed."""

    @websocket_api.require_admin
    @websocket_api.websocket_command({"type": f"{DOMAIN}/{name}", **kind.FIELDS})
    @callback
    def subscribe(
        hass: HomeAssistant,
        connection: websocket_api.ActiveConnection,
        msg: dict[str, Any],
    ) -> None:
        connection.send_result(msg["id"])
        task = hass.async_create_background_task(
            _async_run(kind(hass, msg), connection, msg["id"]), msg["type"]
        )
        connection.subscriptions[msg["id"]] = task.cancel

    websocket_api.async_register_command(hass, subscribe)


async def _async_run(
    feed: Feed, connection: websocket_api.ActiveConnection, number: int
) -> None:
    hass, is_stale = feed.hass, asyncio.Event()

    @callback
    def on_change(*_: object) -> None:
        is_stale.set()

    def send(news: dict[str, Any]) -> None:
        if news:
            connection.send_event(number, news)

    with ExitStack() as listeners:
        for signal in _SIGNALS:
            listeners.callback(async_dispatcher_connect(hass, signal, on_change))
        for event_type in _EVENTS:
            listeners.callback(hass.bus.async_listen(event_type, on_change))
        is_stale.set()
        while True:
            try:
                if is_stale.is_set():
                    is_stale.clear()
                    send(await feed.async_facts())
                send(await feed.async_figures())
            except Exception as err:
                # Such as a damaged file. The page must not seem to be live.
                _LOGGER.exception("Cannot bring the panel up to date")
                send({"error": str(err) or type(err).__name__})
                return
            await asyncio.sleep(PANEL_REST_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(is_stale.wait(), PANEL_SECONDS)
