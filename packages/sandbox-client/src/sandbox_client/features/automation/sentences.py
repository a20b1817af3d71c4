"""Offers the integrations' sentence triggers to main, and runs them.

Whoever registers one has imported `conversation` and hassil. No other child does.
"""

from collections.abc import Awaitable, Callable
from functools import cached_property
from itertools import count
from typing import Any

from homeassistant.core import CALLBACK_TYPE, callback

from sandbox_protocol.messages.automation import sentences_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.tables import AGENT_MANAGER
from ..base import Feature
from ..lifecycle.core import context_from
from ..reporting.gaps import GapReporter, serving

type _Respond = Callable[[Any, Any], Awaitable[object]]


class SentenceRunner(Feature):
    """The child's half of sentence triggers."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Stand where `get_agent_manager` looks."""
        self._triggers: dict[bytes, _Respond] = {}
        self.on_agent: Callable[[str, Any], None] = lambda *_: None
        """Is told of each entry's agent as it is set, and of None as it is unset."""
        self.hass.data[AGENT_MANAGER] = _AgentManager(self)
        self.channel.on_call(pb.Heard, self._async_respond)

    def add(self, sentences: list[str], respond: _Respond) -> CALLBACK_TYPE:
        """Offer a trigger, and return what withdraws it."""
        integration = self.gaps.beneficiary()
        for copy in count():
            trigger = pb.Trigger(
                integration=integration, sentences=sentences, copy=copy
            )
            if (key := trigger.SerializeToString()) not in self._triggers:
                break
        self._triggers[key] = respond
        self.channel.push(pb.SetTrigger(trigger=trigger))

        @callback
        def remove() -> None:
            del self._triggers[key]
            self.channel.push(pb.SetTrigger(trigger=trigger, removed=True))

        return remove

    async def _async_respond(self, heard: pb.Heard) -> pb.Response:
        from homeassistant.components.conversation import ConversationInput  # noqa: PLC0415

        if (respond := self._triggers.get(heard.trigger.SerializeToString())) is None:
            return pb.Response()
        said = ConversationInput(
            context=context_from(heard.context), **self.values.decode(heard.fields)
        )
        serving.set(heard.trigger.integration)
        speech = await respond(said, self._recognize(heard, said.text))
        return pb.Response(speech=None if speech is None else str(speech))

    def _recognize(self, heard: pb.Heard, text: str) -> object:
        """Match as main's agent has, since the result is a web of hassil's objects."""
        from hassil import Intents, WildcardSlotList, recognize  # noqa: PLC0415

        intent = {"data": [{"sentences": list(heard.sentences)}]}
        intents = Intents.from_dict(
            {
                "language": self.hass.config.language,
                "intents": {heard.intent_name: intent},
            }
        )
        for sentence in intents.intents[heard.intent_name].data[0].sentences:
            template: Any = sentence.expression
            for name in (each.slot_name for each in template.list_references()):
                intents.slot_lists[name] = WildcardSlotList(name)
        return recognize(text, intents)


class _AgentManager:
    """Passes triggers and agents to main. Any use of main's agents is a gap."""

    def __init__(self, runner: SentenceRunner) -> None:
        self._runner = runner

    def register_trigger(
        self, sentences: list[str], trigger_callback: _Respond
    ) -> CALLBACK_TYPE:
        return self._runner.add(sentences, trigger_callback)

    def async_set_agent(self, agent_id: str, agent: object) -> None:
        self._private.async_set_agent(agent_id, agent)
        self._runner.on_agent(agent_id, agent)

    def async_unset_agent(self, agent_id: str) -> None:
        self._private.async_unset_agent(agent_id)
        self._runner.on_agent(agent_id, None)

    @cached_property
    def _private(self) -> Any:
        from homeassistant.components.conversation import agent_manager  # noqa: PLC0415

        return agent_manager.AgentManager(self._runner.hass)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._private, name)
        self._runner.gaps.report("using", "conversation agents")
        return member
