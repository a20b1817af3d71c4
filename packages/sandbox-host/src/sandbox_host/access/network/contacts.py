"""The hosts that a group has talked to, since Home Assistant started."""

from collections.abc import Iterable
from typing import Any

from homeassistant.util import dt as dt_util

from sandbox_protocol.messages.keeper_pb2 import Endpoint

from ...model.limits import MAX_CONTACT_PORTS, MAX_CONTACTS


class Contacts:
    """Keeps the latest hosts of each zone, so a flood in one hides none in another."""

    def __init__(self) -> None:
        """Start with none."""
        self._zones: dict[str, dict[str, dict[str, Any]]] = {}

    def __bool__(self) -> bool:
        return bool(self._zones)

    def note(self, endpoints: Iterable[Endpoint]) -> None:
        """Take a keeper's report."""
        now = dt_util.utcnow().isoformat(timespec="seconds")
        for each in endpoints:
            hosts = self._zones.setdefault(each.zone, {})
            ports = hosts.pop(each.address, {}).get("ports", [])
            if each.port and each.port not in ports:
                ports = [*ports, each.port][-MAX_CONTACT_PORTS:]
            hosts[each.address] = {"ports": ports, "last_seen": now}
            if len(hosts) > MAX_CONTACTS:
                del hosts[next(iter(hosts))]

    def describe(self) -> list[dict[str, Any]]:
        """Return them as `sandbox/info` has them."""
        return [
            {"address": address, "zone": zone, **seen, "ports": sorted(seen["ports"])}
            for zone, hosts in sorted(self._zones.items())
            for address, seen in sorted(hosts.items())
        ]
