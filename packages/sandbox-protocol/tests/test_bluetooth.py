"""Advertisements and errors keep their form, and no connection is left behind."""

import asyncio
from random import Random
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

from bleak import exc
from bleak.backends.device import BLEDevice
from habluetooth import BluetoothServiceInfoBleak
import pytest

from sandbox_protocol import ProtocolError
from sandbox_protocol.bluetooth.describing import (
    describe_advertisement,
    describe_failure,
)
from sandbox_protocol.bluetooth.gatt_links import GattLinks
from sandbox_protocol.bluetooth.gatt_server import GattServer
from sandbox_protocol.bluetooth.rebuilding import rebuild_advertisement, rebuild_failure
from sandbox_protocol.limits import MAX_GATT_CONNECTIONS
from sandbox_protocol.messages.bluetooth import gatt_pb2 as pb
from sandbox_protocol.messages.bluetooth.advertisements_pb2 import Advertisement


def random_advertisement(random):
    def data(keys):
        chosen = random.sample(keys, random.randrange(4))
        return {key: random.randbytes(random.randrange(30)) for key in chosen}

    details = random.choice([{}, {"address_type": 0}, {"address_type": 1}])
    name = random.choice([None, "", "Küche"])
    return BluetoothServiceInfoBleak(
        name or "AA",
        "AA",
        random.randint(-127, 20),
        data(range(2**16)),
        data("abcdef"),
        random.sample("abcdef", random.randrange(4)),
        "hall",
        BLEDevice("AA", name, {"source": "hall", **details}),
        None,
        random.random() < 0.5,
        random.random() * 1e6,
        random.choice([None, 0, -127]),
        random.choice([None, b"", b"\x02\x01\x06"]),
    )


def test_an_advertisement_keeps_its_fields_and_their_order():
    random = Random(0)
    for _ in range(300):
        info = random_advertisement(random)
        sent = describe_advertisement(info, Advertisement()).SerializeToString()
        rebuilt = rebuild_advertisement(Advertisement.FromString(sent))

        assert repr(rebuilt.as_dict()) == repr(info.as_dict())
        assert rebuilt.device.details == info.device.details


@pytest.mark.parametrize(
    "error",
    [
        exc.BleakError("Not connected"),
        exc.BleakDBusError("org.bluez.Error.Failed", ["le-connection-abort-by-local"]),
        exc.BleakDeviceNotFoundError("AA", "It has gone"),
        exc.BleakCharacteristicNotFoundError("2a19"),
        exc.BleakGATTProtocolError(5),
        TimeoutError("No free connection slot"),
        EOFError(),
    ],
    ids=repr,
)
def test_an_error_keeps_its_class_and_its_text(error):
    rebuilt = rebuild_failure(describe_failure(error).failure)

    assert (type(rebuilt), str(rebuilt)) == (type(error), str(error))


def test_an_error_of_any_other_class_is_bleaks():
    failure = pb.Failure(classes=["SystemExit"], text="one\ntwo")

    assert repr(rebuild_failure(failure)) == repr(exc.BleakError("one\\ntwo"))


def test_an_abandoned_server_is_not_heard_any_more():
    links = GattLinks(AsyncMock(), push := Mock())
    number = links.add(link := Mock())
    links.abandon_all()
    links.on_notification(pb.Notification(number=number, data=b"unlocked"))

    push.assert_called_once_with(pb.Abandon(number=number))
    link.on_disconnected.assert_called_once()
    link.on_notification.assert_not_called()


@pytest.fixture
def radio():
    """Return a server whose connections are made once `answers` is set."""

    async def dial(request, on_disconnected):
        await radio.answers.wait()
        client = SimpleNamespace(is_connected=True, services=[], disconnect=AsyncMock())
        radio.clients.append(client)
        return client

    radio = SimpleNamespace(answers=asyncio.Event(), clients=[], pushed=[])
    radio.server = GattServer(radio.pushed.append, dial)
    return radio


async def test_a_connection_that_ends_while_it_is_made_is_let_go(radio):
    connecting = asyncio.create_task(radio.server.async_connect(pb.Connect(number=1)))
    await asyncio.sleep(0)
    radio.server.on_abandon(pb.Abandon(number=1))
    radio.answers.set()

    assert (await connecting).HasField("failure")
    await radio.server.async_close()
    radio.clients[0].disconnect.assert_awaited_once()


async def test_connections_are_counted_and_all_freed(radio):
    radio.answers.set()
    for number in range(MAX_GATT_CONNECTIONS):
        await radio.server.async_connect(pb.Connect(number=number))
    for request, words in (
        (pb.Connect(number=0), "exists"),
        (pb.Connect(number=1000), "No connection slot"),
        (pb.Connect(number=1000, address="A" * 5000), "is over"),
    ):
        with pytest.raises(ProtocolError, match=words):
            await radio.server.async_connect(request)
    await radio.server.async_close()

    assert [each.disconnect.await_count for each in radio.clients] == [1] * 64
    assert len(radio.pushed) == 64
    outcome = await radio.server.async_operate(pb.Operate(number=0))
    assert outcome.failure.text == "Not connected"
