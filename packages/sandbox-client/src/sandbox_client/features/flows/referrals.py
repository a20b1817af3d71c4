"""Hands main the devices that a built-in integration finds for another."""

from typing import Any

from sandbox_protocol.messages.flows.referrals_pb2 import ReferDevice
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.components import REFERRALS

from ..base import Feature
from .flows import FlowRunner


class Referrer(Feature):
    """Starts those flows of others that the table names."""

    # It has put its own methods on the manager.
    _after_flows = needs(FlowRunner)

    def register(self) -> None:
        """Come before the manager's methods."""
        manager: Any = self.hass.config_entries.flow
        self._async_init_own, self._get_own = manager.async_init, manager.async_get
        manager.async_init, manager.async_get = self._async_init, self._get
        self._started: dict[str, Any] = {}

    async def _async_init(
        self, handler: str, *, context: Any = None, data: Any = None
    ) -> Any:
        hosted, source = self.context.hosted, (context or {}).get("source")
        for (finder, other), (allowed, _) in REFERRALS.items():
            if finder in hosted and (other, allowed) == (handler, source):
                request = ReferDevice(
                    integration=finder,
                    handler=handler,
                    data=self.values.encode(data),
                    discovery_key=self.values.encode(context.get("discovery_key")),
                )
                step = await self.async_ask(request)
                if step["type"] not in ("abort", "create_entry"):
                    self._started[step["flow_id"]] = step
                return step
        return await self._async_init_own(handler, context=context, data=data)

    def _get(self, flow_id: str) -> Any:
        """Know those flows too, so that one of the child's can lead on to one."""
        return self._started.get(flow_id) or self._get_own(flow_id)
