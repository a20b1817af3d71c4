"""A remote scanner that is fed from outside. Import this once Bluetooth runs.

Each of Home Assistant's own calls these protected methods, from a subclass too.
"""

from habluetooth import BaseHaRemoteScanner

from sandbox_protocol.messages.bluetooth.advertisements_pb2 import Advertisement

# About what Python takes for a device's objects, and for each item of its data.
_DEVICE_BYTES, _ITEM_BYTES = 800, 150


class FedScanner(BaseHaRemoteScanner):
    """Parses and merges advertisements, as the scanner behind it would on main."""

    def feed(self, message: Advertisement, time: float) -> None:
        """Take an advertisement that was heard at a time by main's clock."""
        has, address = message.HasField, message.address
        details = {"address_type": message.address_type} if has("address_type") else {}
        if has("raw"):
            self._async_on_raw_advertisement(
                address, message.rssi, message.raw, details, time
            )
            return
        self._async_on_advertisement(
            address,
            message.rssi,
            message.device_name if has("device_name") else None,
            list(message.service_uuids),
            dict(zip(message.service_data_uuids, message.service_data, strict=False)),
            dict(
                zip(message.manufacturer_ids, message.manufacturer_data, strict=False)
            ),
            message.tx_power if has("tx_power") else None,
            details,
            time,
        )

    def weight(self) -> int:
        """Return about how many bytes it holds."""
        return sum(
            _DEVICE_BYTES
            + sum(
                _ITEM_BYTES + len(item)
                for items in (
                    each.manufacturer_data.values(),
                    each.service_data.values(),
                    each.service_data,
                    each.service_uuids,
                )
                for item in items
            )
            for each in self._previous_service_info.values()
        )

    def forget_devices(self) -> None:
        """Forget what it has heard. The devices in range are soon heard again."""
        self._previous_service_info.clear()
