"""Sets a child's conversation agents on main, each under its own entry's id.

Nothing here imports `conversation` before the home has set that up.
"""

from functools import partial
from typing import Any

from homeassistant.const import EVENT_COMPONENT_LOADED, Platform
from homeassistant.core import Event

from sandbox_protocol.messages.assist import conversations_pb2 as pb
from sandbox_protocol.ordering import needs

from ...model.limits import MAX_LANGUAGES_BYTES
from ..base import Feature, require_size
from ..entities.proxy import ProxyIndex


class AgentMirror(Feature):
    """Main's half of `async_set_agent`."""

    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's agents."""
        self._early: dict[str, pb.SetAgent] = {}
        """Those that wait for the component, by entry id."""
        self.peer.on_push(pb.SetAgent, self._on_agent)
        self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    def _on_loaded(self, event: Event[Any]) -> None:
        while self._early and event.data["component"] == Platform.CONVERSATION:
            self._on_agent(self._early.popitem()[1])

    def _on_agent(self, message: pb.SetAgent) -> None:
        require_size("A list of languages", len(message.languages), MAX_LANGUAGES_BYTES)
        entry = self.authority.own_entry(message.entry_id)
        if entry is None or self.peer.has_left:
            return
        if Platform.CONVERSATION not in self.hass.config.components:
            self._early[entry.entry_id] = message
            return
        from homeassistant.components import conversation  # noqa: PLC0415

        from .agent_proxies import ChildAgent  # noqa: PLC0415

        hosted, key = self.integrations[entry.domain], ("agent", entry.entry_id)
        hosted.presence.drop(key)
        agent: Any
        if message.HasField("languages"):
            languages = self.values.decode(message.languages)
            agent = ChildAgent(hosted, entry.entry_id, languages)
        else:
            agent = self._proxies.get(message.handle)
            if not isinstance(agent, conversation.ConversationEntity):
                return
        # The function of this name would repeat the child's warning about old agents.
        manager = conversation.agent_manager.get_agent_manager(self.hass)
        manager.async_set_agent(entry.entry_id, agent)
        undo = partial(manager.async_unset_agent, entry.entry_id)
        hosted.presence.put(self.peer, key, message, undo)
