"""What a child's scanners can make main's Bluetooth manager hold."""

import math
from types import SimpleNamespace

from bluetooth_data_tools import monotonic_time_coarse
from habluetooth import BluetoothManager
from habluetooth.central_manager import CentralBluetoothManager
from homeassistant.components.bluetooth.const import DATA_MANAGER
import pytest

from sandbox_host.features.bluetooth.proxy_scanner import Intake, ProxyScanner
from sandbox_host.model import limits
from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_HEARD_AT_ONCE
from sandbox_protocol.messages.bluetooth import proxies_pb2 as pb

SOURCE = "AA:00:00:00:00:01"


@pytest.fixture
async def scanner(monkeypatch):
    monkeypatch.setattr(CentralBluetoothManager, "manager", BluetoothManager())
    hass = SimpleNamespace(data={DATA_MANAGER: CentralBluetoothManager.manager})
    return ProxyScanner(hass, pb.AddProxy(source=SOURCE, adapter="hci0"))


def heard(*advertisements, now=0):
    listed = [{"source": SOURCE, "address": "B", **each} for each in advertisements]
    return pb.Heard(advertisements=listed, now=now)


def test_a_scanner_is_not_taken_for_an_adapter(scanner):
    assert scanner.adapter_idx is None


@pytest.mark.parametrize("time", [math.nan, math.inf, -math.inf, 1e300, -5])
def test_each_advertisement_will_expire(scanner, time):
    before = monotonic_time_coarse() - limits.OLDEST_ADVERTISEMENT_SECONDS
    Intake({SOURCE: scanner}).take(heard({"time": time}))

    assert (
        before <= scanner.discovered_device_timestamps["B"] <= monotonic_time_coarse()
    )


def test_new_devices_are_rationed_and_known_ones_are_not(scanner, monkeypatch):
    monkeypatch.setattr(limits, "NEW_DEVICES", 2)
    monkeypatch.setattr(limits, "NEW_DEVICES_PER_SECOND", 1e-9)
    addresses = ({"address": each} for each in ("", "A\n", "A", "B", "C"))

    Intake({SOURCE: scanner}).take(heard(*addresses, {"address": "A", "rssi": -9}))

    assert list(scanner.discovered_addresses) == ["A", "B"]
    assert scanner.get_discovered_device_advertisement_data("A")[1].rssi == -9


def test_what_is_merged_for_a_device_has_a_bound(scanner, monkeypatch):
    monkeypatch.setattr(limits, "PROXY_MEMORY_BYTES", 50_000)
    intake, weights = Intake({SOURCE: scanner}), []

    for maker in range(500):
        data = {"manufacturer_ids": [maker], "manufacturer_data": [bytes(500)]}
        intake.take(heard(data))
        weights.append(scanner.weight())

    assert 45_000 < max(weights) < 60_000


def test_what_is_stored_of_former_scanners_has_a_bound(scanner, monkeypatch):
    intake = Intake({SOURCE: scanner})
    intake.take(heard({}))
    intake.retire(scanner)
    assert scanner.discovered_devices

    monkeypatch.setattr(limits, "PROXY_MEMORY_BYTES", scanner.weight() - 1)
    intake.retire(scanner)
    assert not scanner.discovered_devices


def test_too_much_is_refused(scanner):
    large = heard({"raw": bytes(limits.MAX_ADVERTISEMENT_BYTES)})
    for message in (large, heard(*[{}] * (MAX_HEARD_AT_ONCE + 1))):
        with pytest.raises(ProtocolError):
            Intake({SOURCE: scanner}).take(message)

    assert not scanner.discovered_devices
