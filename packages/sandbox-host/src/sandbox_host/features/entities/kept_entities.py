"""One integration's entities and states on main, which outlast its processes.

A proxy whose process has ended is an *orphan*, until the next process adds the same
entity. It stays the same object, so whatever has subscribed to it stays subscribed.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator

from homeassistant.const import ATTR_RESTORED, STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant, callback

from ...ha.entities import PublishingPlatform
from .lasting import LastingEntity
from .settling import Settling

type Write = Callable[[], None]


class KeptEntities:
    """Holds the platforms, and takes their proxies from one process to the next."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with none."""
        self._hass = hass
        self.platforms: dict[tuple[str, str], PublishingPlatform] = {}
        """By entity domain and entry id."""
        self.bare: dict[str, Settling[Write] | None] = {}
        """The states that it has set without an entity, and which are settling."""
        self._lost: set[str] = set()
        """Those of them that the present process has not set."""
        self._orphans: defaultdict[Hashable, deque[LastingEntity]] = defaultdict(deque)
        self._is_held = False

    def _proxies(self) -> Iterator[LastingEntity]:
        for platform in list(self.platforms.values()):
            for each in list(platform.entities.values()):
                if isinstance(each, LastingEntity):
                    yield each

    @callback
    def async_orphan(self) -> None:
        """Keep every state as it is."""
        self._is_held = True
        self._orphans.clear()
        for proxy in self._proxies():
            proxy.async_orphan()
            self._orphans[proxy.identity].append(proxy)
        self._lost = set(self.bare)
        # In place, since the group's authority reads it.
        self.bare.update(dict.fromkeys(self.bare))

    def take_orphan(self, identity: Hashable) -> LastingEntity | None:
        """Return the proxy that stood for an entity. Twins come in their old order."""
        orphans = self._orphans.get(identity)
        while orphans:
            proxy = orphans.popleft()
            if proxy.platform.entities.get(proxy.entity_id) is proxy:
                return proxy
        return None

    def settling_for[T](self, entity_id: str) -> Settling[T] | None:
        """Return what judges an entity's next states, unless none need be judged."""
        state = self._hass.states.get(entity_id)
        if state is None or ATTR_RESTORED in state.attributes:
            return None
        return Settling(state.domain, state.state, is_held=self._is_held)

    def is_starting(self, entity_id: str) -> bool:
        """Return whether a state without an entity is new to a process."""
        settling = self.bare.get(entity_id)
        return entity_id in self._lost or bool(settling and not settling.is_connected)

    def set_bare(self, entity_id: str, state: str, write: Write) -> None:
        """Set a state that has no entity, unless the new process is only starting."""
        if entity_id in self._lost:
            self._lost.remove(entity_id)
            self.bare[entity_id] = self.settling_for(entity_id)
        if settling := self.bare.setdefault(entity_id, None):
            for each in settling.add(state, write):
                each()
        else:
            write()

    def forget_bare(self, entity_id: str) -> None:
        """Note that a state without an entity is gone."""
        self.bare.pop(entity_id, None)
        self._lost.discard(entity_id)

    @callback
    def async_release(self) -> None:
        """Show what has really changed, since the set-up has ended."""
        self._is_held = False
        for proxy in self._proxies():
            proxy.async_release()
        for settling in list(self.bare.values()):
            for write in settling.release() if settling else ():
                write()

    @callback
    def async_settle(self, *, keep_orphans: bool) -> None:
        """Show how things stand. Orphans go, or else stay and are unavailable."""
        self._is_held = False
        for proxy in self._proxies():
            if not proxy.is_orphan:
                proxy.async_settle()
            elif keep_orphans:
                proxy.async_show_unavailable()
        if not keep_orphans:
            self.async_drop_orphans()
        for entity_id, settling in list(self.bare.items()):
            self.bare[entity_id] = None
            for write in settling.end() if settling else ():
                write()
        for entity_id in list(self._lost):
            self._settle_lost(entity_id, keep=keep_orphans)

    @callback
    def async_stop(self) -> None:
        """Let no call wait, and change no state."""
        for proxy in self._proxies():
            proxy.async_stop_waiting()

    def _settle_lost(self, entity_id: str, *, keep: bool) -> None:
        states = self._hass.states
        if (state := states.get(entity_id)) is None or state.state_info is not None:
            self.forget_bare(entity_id)
        elif keep:
            attributes = state.attributes | {ATTR_RESTORED: True}
            states.async_set(entity_id, STATE_UNAVAILABLE, attributes)
        else:
            self.forget_bare(entity_id)
            states.async_remove(entity_id)

    @callback
    def async_drop_orphans(self, entry_id: str | None = None) -> None:
        """Remove the orphans of one entry, or of all."""
        for proxy in self._proxies():
            entry = proxy.platform.config_entry
            if proxy.is_orphan and entry_id in (None, entry and entry.entry_id):
                # This ends without suspending.
                self._hass.async_create_task(proxy.async_remove())

    async def async_close_platforms(self, entry_id: str) -> None:
        """Drop the platforms that an entry has left empty, now that it is unloaded."""
        self.async_drop_orphans(entry_id)
        for key, platform in list(self.platforms.items()):
            if key[1] == entry_id and not platform.entities:
                del self.platforms[key]
                await platform.async_destroy()
