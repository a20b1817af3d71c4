"""Shows the integrations main's APIs for language models, and lends them for a turn.

An agent that recognises intents by itself has those handled on main in the same way.
"""

from collections.abc import Callable
from functools import partial
import sys
from typing import TYPE_CHECKING, Any

from homeassistant.core import Context
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import intent

from sandbox_protocol.assist.schemas import LLM
from sandbox_protocol.messages.assist import tools_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.intents import LLM_APIS, open_handling
from ..base import Feature
from ..reporting.gaps import GapReporter
from ..watched_dict import WatchedDict
from .chat_logs import TurnRunner
from .responses import response_from

if TYPE_CHECKING:
    from homeassistant.helpers.llm import API

# A `MatchFailedError` cannot be rebuilt, and arrives as a subclass of the first.
_ERRORS = (
    intent.IntentError,
    intent.IntentHandleError,
    intent.IntentUnexpectedError,
    intent.InvalidSlotInfo,
    intent.UnknownIntent,
)


class ToolBorrower(Feature):
    """The child's half of using tools."""

    gaps = needs(GapReporter)
    turns = needs(TurnRunner)

    def register(self) -> None:
        """Stand where the `llm` helper keeps its APIs."""
        self.on_own: Callable[[str, API | None], None] = lambda *_: None
        """Is told of each API that an integration registers or removes."""
        self.apis: WatchedDict[str, API] = WatchedDict(self._on_change)
        self._mains: set[str] = set()
        self.hass.data[LLM_APIS] = self.apis
        self.turns.on_apis = self._on_apis
        self.context.before_steps.append(self._async_before_step)
        self.context.before_entries.append(self._async_list_apis)
        self.channel.codec.errors.allow(*_ERRORS)
        open_handling(self.hass, self._handler)

    def api_from(self, message: pb.Api) -> API:
        """Return what stands for one of main's APIs."""
        from .lent_tools import LentApi  # noqa: PLC0415

        return LentApi(self.hass, self.channel, self._require_turn, message)

    def _on_change(self, api_id: str, api: API | None) -> None:
        self.on_own(api_id, api)

    def _on_apis(self, message: pb.Apis) -> None:
        own = {k: v for k, v in self.apis.items() if k not in self._mains}
        mains = {e.id: self.api_from(e) for e in message.apis if e.id not in own}
        self._mains, self.apis.data = {*mains}, mains | own

    async def _async_list_apis(self) -> None:
        """Have the list ready, if any code here could ask for it."""
        if LLM in sys.modules:
            self._on_apis(await self.channel.call(pb.ListApis(), pb.Apis))

    async def _async_before_step(self, user_input: Any) -> Any:
        await self._async_list_apis()
        return user_input

    def _require_turn(self, context: Context | None) -> int:
        if not (number := self.turns.number(context)):
            self.gaps.report("using", "tools outside a conversation", self.gaps.actor())
            raise HomeAssistantError("Tools can be used only during a conversation")
        return number

    def _handler(self, context: Context | None) -> Callable[..., Any] | None:
        """Return what handles an intent that the child lacks, during a turn."""
        number = self.turns.number(context)
        return partial(self._async_handle, number) if number else None

    async def _async_handle(
        self, number: int, intent_type: str, slots: object
    ) -> intent.IntentResponse:
        request = pb.UseIntent(
            turn=number,
            intent_type=intent_type,
            slots=self.values.encode(slots or {}, lenient=True),
        )
        result = await self.channel.call(request, pb.Result)
        return response_from(self.values.decode_dict(result.response))
