"""Registers a child's APIs for language models on main, each under an id that is free.

Nothing here imports `llm` before an integration has tools to offer.
"""

from typing import Any

from sandbox_protocol.messages.assist import tool_offers_pb2 as pb

from ...ha.components.assist import apis_in
from ...model.limits import MAX_APIS, MAX_NAME_CHARS
from ..base import Feature
from ..hosted import HostedIntegration


class ApiMirror(Feature):
    """Main's half of `llm.async_register_api`."""

    def register(self) -> None:
        """Take the child's APIs."""
        self._ids: set[str] = set()
        self.peer.on_push(pb.OfferApi, self._on_offer)
        self.peer.on_push(pb.WithdrawApi, self._on_withdraw)

    @property
    def is_busy(self) -> bool:
        """Return whether the child has an API, which a model may want at any time."""
        return bool(self._ids)

    def _on_offer(self, message: pb.OfferApi) -> None:
        from homeassistant.helpers import llm  # noqa: PLC0415

        from .offered_tools import ChildApi  # noqa: PLC0415

        hosted, api_id = self.integrations[message.integration], message.api.id
        if self.peer.has_left:
            return
        self._remove(api_id)
        if (
            0 < len(api_id) <= MAX_NAME_CHARS
            and api_id.isprintable()
            and self.authority.may_name_api(hosted.domain, api_id)
            and api_id not in apis_in(self.hass)
            and len(self._ids) < MAX_APIS
        ):
            self._ids.add(api_id)
            remove = llm.async_register_api(self.hass, ChildApi(hosted, message.api))
            hosted.presence.put(self.peer, ("llm_api", api_id), message, remove)
        else:
            hosted.gaps.async_add("offering the tool", api_id)

    def _on_withdraw(self, message: pb.WithdrawApi) -> None:
        if not self.peer.has_left:
            self._remove(message.api_id)

    def _remove(self, api_id: str) -> None:
        self._ids.discard(api_id)
        for hosted in self.integrations.values():
            hosted.presence.drop(("llm_api", api_id))


def llm_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the `llm` platform."""
    from .offered_tools import ChildPlatform  # noqa: PLC0415

    return {"async_get_tools": ChildPlatform(hosted).async_get_tools}
