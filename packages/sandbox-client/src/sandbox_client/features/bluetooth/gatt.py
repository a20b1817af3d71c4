"""The child's connections to Bluetooth devices, all of which main holds."""

from sandbox_protocol.bluetooth.gatt_links import GattLinks
from sandbox_protocol.messages.bluetooth import gatt_pb2 as pb

from ..base import Feature


class GattCaller(Feature):
    """Is the client of main's `GattServer`."""

    def register(self) -> None:
        """Take what main says of the connections."""
        self.links = GattLinks(self.channel.call, self.channel.push)
        self.channel.on_push(pb.Notification, self.links.on_notification)
        self.channel.on_push(pb.Disconnected, self.links.on_disconnected)

    async def async_reset(self, address: str, services: bool) -> bool:
        """Have BlueZ drop a device's stale connections, or else its cached services."""
        request = pb.Reset(address=address, services=services)
        return (await self.channel.call(request, pb.Outcome)).is_cleared
