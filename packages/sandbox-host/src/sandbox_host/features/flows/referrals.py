"""Starts the discovery of a device that a child has found for another integration."""

from pkgutil import resolve_name

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.flows.referrals_pb2 import ReferDevice
from sandbox_protocol.records import acceptable
from sandbox_protocol.tables.components import REFERRALS

from ...model.limits import MAX_REFERRALS
from ..base import Feature
from .flow_contexts import starting_context

# The rest of a step is the other integration's, and may hold its secrets.
_TOLD = ("flow_id", "handler", "type")


class Referrer(Feature):
    """Main's half of referrals. The source of the flow comes from the table."""

    def register(self) -> None:
        """Take the child's finds."""
        self._starting = 0
        self.peer.on_call(ReferDevice, self._async_refer)

    async def _async_refer(self, request: ReferDevice) -> Value:
        self.authority.require_referral(request.integration, request.handler)
        source, info = REFERRALS[request.integration, request.handler]
        data = self.values.decode(acceptable(request.data))
        if not isinstance(data, resolve_name(info)):
            raise ProtocolError(f"A discovery for {request.handler} has wrong data")
        context = {"source": source}
        if key := self.values.decode(acceptable(request.discovery_key)):
            context["discovery_key"] = key

        flows, referred = self.hass.config_entries.flow, self.authority.referred_flows
        referred.intersection_update(each["flow_id"] for each in flows.async_progress())
        if len(referred) + self._starting >= MAX_REFERRALS:
            raise ProtocolError(f"{MAX_REFERRALS} devices wait to be set up already")
        self._starting += 1
        try:
            step = await flows.async_init(
                request.handler,
                context=starting_context(context),  # type: ignore[arg-type]
                data=data,
            )
        finally:
            self._starting -= 1
        referred.add(step["flow_id"])
        return self.answer({name: step.get(name) for name in _TOLD})
