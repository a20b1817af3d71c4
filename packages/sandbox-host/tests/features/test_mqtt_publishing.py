"""The pace and the bounds of what a child publishes."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

from homeassistant.exceptions import HomeAssistantError
import pytest

from sandbox_host.features.connectivity.broker import connection
from sandbox_host.features.connectivity.mqtt_publishing import MqttPublisher
from sandbox_host.model import limits
from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.connectivity.mqtt_pb2 import Publish

LARGE = bytes(limits.MAX_MQTT_PAYLOAD_BYTES)


@pytest.fixture
def main(monkeypatch):
    """Return a publisher whose clock moves only as it sleeps."""
    context, mqtt = Mock(), AsyncMock()
    made = SimpleNamespace(
        now=1000.0, sent=mqtt.async_publish, grants=context.authority
    )
    made.client = SimpleNamespace(connected=True)
    context.hass.data = {"mqtt": SimpleNamespace(client=made.client)}
    monkeypatch.setattr("sandbox_protocol.allowance.monotonic", lambda: made.now)
    real_sleep = asyncio.sleep

    async def sleep(seconds):
        made.now += seconds
        await real_sleep(0)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(connection, "is_mains", lambda hass: True)
    monkeypatch.setattr(connection, "component", lambda: mqtt)
    MqttPublisher(context).register()
    handler = context.peer.on_call.call_args.args[1]
    made.publish = lambda **fields: handler(
        Publish(integration="own", topic="a", **fields)
    )
    return made


async def test_a_flood_is_slowed_and_keeps_its_order(main):
    count = limits.MQTT_MESSAGES_PER_SECOND * (limits.MQTT_BURST_SECONDS + 1)
    payloads = [str(n).encode() for n in range(count)]

    await asyncio.gather(*(main.publish(payload=each) for each in payloads))

    assert [call.args[2] for call in main.sent.call_args_list] == payloads
    assert main.now == pytest.approx(1001)


async def test_a_message_that_waits_does_not_outlast_its_grant(main):
    main.grants.allows = lambda kind, topic: main.now == 1000
    await main.publish(payload=LARGE)
    await main.publish(payload=LARGE)

    with pytest.raises(HomeAssistantError, match="no permission"):
        await main.publish(payload=LARGE)
    assert main.sent.call_count == 2


async def test_what_is_kept_for_an_absent_broker_is_bounded(main):
    main.client.connected = False
    for _ in range(3):
        await main.publish(payload=LARGE, qos=1)

    with pytest.raises(ProtocolError, match="wait for the MQTT broker"):
        await main.publish(payload=LARGE, qos=1)
