"""Registers a child's sentence triggers on main, with the sentences that are granted.

Nothing here imports `conversation` or hassil before the home has set those up.
"""

from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event

from sandbox_protocol.limits import MAX_TEXT_CHARS
from sandbox_protocol.messages.automation import sentences_pb2 as pb
from sandbox_protocol.tables.grants import Kind

from ...access.grants.sentences import ANY_SENTENCE, as_granted
from ...model.limits import MAX_NAME_CHARS, MAX_SENTENCE_CHARS, MAX_SENTENCES
from ..base import Feature
from ..hosted import HostedIntegration

if TYPE_CHECKING:
    from hassil import RecognizeResult
    from homeassistant.components.conversation import ConversationInput

_CONVERSATION = "conversation"

type _Key = tuple[str, bytes]


class SentenceMirror(Feature):
    """Main's half of sentence triggers."""

    def register(self) -> None:
        """Take the child's triggers."""
        self._wanted: dict[_Key, pb.Trigger] = {}
        self._in_force: dict[_Key, list[str]] = {}
        self.peer.on_push(pb.SetTrigger, self._on_trigger)
        self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    def grants_changed(self) -> None:
        """Listen for just the sentences that are granted now."""
        for key, trigger in self._wanted.items():
            self._update(key, trigger)

    def _on_loaded(self, event: Event[Any]) -> None:
        if event.data["component"] == _CONVERSATION:
            self.grants_changed()

    def _on_trigger(self, message: pb.SetTrigger) -> None:
        trigger = message.trigger
        hosted = self.integrations[trigger.integration]
        key = ("sentences", trigger.SerializeToString())
        if self.peer.has_left:
            return
        if message.removed:
            self._wanted.pop(key, None)
            self._in_force.pop(key, None)
            hosted.presence.drop(key)
            return
        if not (sentences := trigger.sentences):
            return
        held = sum(len(each.sentences) for each in self._wanted.values())
        if (
            held + len(sentences) > MAX_SENTENCES
            or len(key[1]) > (len(sentences) + 1) * 4 * MAX_SENTENCE_CHARS
        ):
            hosted.gaps.async_add("the sentence", sentences[0])
            return
        self._wanted[key] = trigger
        self._update(key, trigger)

    def _update(self, key: _Key, trigger: pb.Trigger) -> None:
        if self.peer.has_left or _CONVERSATION not in self.hass.config.components:
            return
        from homeassistant.components.conversation import agent_manager  # noqa: PLC0415

        hosted = self.integrations[trigger.integration]
        sentences = [each for each in trigger.sentences if self._admits(hosted, each)]
        if self._in_force.get(key) == sentences:
            return
        self._in_force[key] = sentences
        if hosted.presence.take_over(self.peer, key, sentences):
            return
        hosted.presence.drop(key)
        if sentences:
            remove = agent_manager.get_agent_manager(self.hass).register_trigger(
                sentences, partial(_async_respond, hosted, key, trigger, sentences)
            )
            hosted.presence.put(self.peer, key, sentences, remove)

    def _admits(self, hosted: HostedIntegration, sentence: str) -> bool:
        from .sentence_checks import is_matchable  # noqa: PLC0415

        if not is_matchable(sentence):
            hosted.gaps.async_add("the sentence", sentence)
            return False
        value = as_granted(sentence)
        if not (is_granted := self.authority.allows(Kind.SENTENCES, value)):
            fits = len(value) <= MAX_NAME_CHARS and value.isprintable()
            self.authority.ask(
                hosted.domain, Kind.SENTENCES, value if fits else ANY_SENTENCE
            )
        return is_granted


async def _async_respond(
    hosted: HostedIntegration,
    key: _Key,
    trigger: pb.Trigger,
    sentences: list[str],
    said: ConversationInput,
    result: RecognizeResult,
) -> str | None:
    peer = await hosted.presence.async_peer_for(key)
    # A grant may have been withdrawn during the wait for a new process.
    if not all(peer.authority.allows(Kind.SENTENCES, as_granted(e)) for e in sentences):
        raise hosted.unavailable()
    values = {each.name: getattr(said, each.name) for each in fields(said)}
    heard = pb.Heard(
        trigger=trigger,
        sentences=sentences,
        intent_name=result.intent.name,
        context=peer.contexts.hand_down(values.pop("context")),
        fields=peer.values.encode(values, lenient=True),
    )
    response = await peer.call(heard, pb.Response)
    return response.speech[:MAX_TEXT_CHARS] if response.HasField("speech") else None
