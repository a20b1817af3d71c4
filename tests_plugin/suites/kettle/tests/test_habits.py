"""Tests that count on Home Assistant and the integration being one."""

import threading
import time
from unittest.mock import ANY, Mock, patch

from homeassistant.components import mqtt
from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import callback
from homeassistant.helpers import llm
import pytest
from pytest_homeassistant_custom_component.common import (
    MockConfigEntry,
    async_fire_mqtt_message,
    mock_component,
)


@pytest.mark.sandbox(read="sensor.tap")
async def test_looks_without_waiting(hass, set_up, water):
    entry = await set_up()
    kettle = entry.runtime_data

    kettle.async_set_updated_data("hot")
    assert water() == "hot"
    kettle.hass.config_entries.async_update_entry(kettle.config_entry, title="Tea")
    assert entry.title == "Tea"
    hass.states.async_set("sensor.tap", "dry")
    assert kettle.hass.states.get("sensor.tap").state == "dry"


@pytest.mark.sandbox(actions="tap.open")
async def test_waits_through_its_hass(hass, set_up):
    async def open_tap(call):
        await hass.async_add_executor_job(time.sleep, 0.05)
        hass.states.async_set("tap.kitchen", "open")

    hass.services.async_register("tap", "open", open_tap)
    own = (await set_up()).runtime_data.hass

    await own.services.async_call("tap", "open")
    await own.async_block_till_done()

    assert hass.states.get("tap.kitchen")


async def test_only_seems_loaded(hass):
    entry = MockConfigEntry(domain="kettle", state=ConfigEntryState.LOADED)
    entry.add_to_hass(hass)
    mock_component(hass, "kettle")

    with patch("custom_components.kettle.sensor.async_setup_entry") as set_up:
        await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])

    assert set_up.call_args.args[1].entry_id == entry.entry_id


async def test_replaced_list_of_actions(set_up):
    own = (await set_up()).runtime_data.hass

    with patch("homeassistant.core.ServiceRegistry.async_services") as listed:
        assert own.services.async_services() is listed.return_value


async def test_called_with_hass(hass, set_up):
    with patch("custom_components.kettle.sensor.async_setup_entry") as set_up_sensors:
        await set_up()

    set_up_sensors.assert_called_once_with(hass, ANY, ANY)


@pytest.fixture
async def broker(mqtt_mock):
    """End the client's own timer, which the harness leaves running."""
    yield mqtt_mock
    paho = mqtt_mock._mqttc
    paho.on_socket_close(paho, None, Mock(fileno=lambda: -1))


@pytest.mark.sandbox(mqtt_publish="kettle/#", mqtt_subscribe="kettle/#")
async def test_mqtt_mock(hass, broker, set_up):
    own = (await set_up()).runtime_data.hass

    heard = []

    @callback
    def hear(message):
        heard.append(message)

    await mqtt.async_subscribe(own, "kettle/lid", hear)
    async_fire_mqtt_message(hass, "kettle/lid", "open")
    assert [each.payload for each in heard] == ["open"]

    await mqtt.async_publish(own, "kettle/set", "ON")
    await mqtt.async_publish(own, "kettle/set", b"ON")

    sent = [call.args[1] for call in broker.async_publish.call_args_list]
    assert sent == ["ON", b"ON"]


async def test_timer_that_is_always_due(hass, set_up, water):
    kettle, timers = (await set_up()).runtime_data, []

    def tick():
        kettle.async_set_updated_data(len(timers))
        timers.append(hass.loop.call_later(0, tick))

    tick()
    await hass.async_block_till_done()
    timers[-1].cancel()

    assert int(water()) < 100


async def test_reload_follows_the_flow(hass, set_up, water):
    entry = await set_up()
    test_went_on = threading.Event()

    def read_water():
        return "fresh" if test_went_on.wait(1) else "too soon"

    with patch("custom_components.kettle.device.read_water", read_water):
        await entry.start_reconfigure_flow(hass)
        test_went_on.set()
        await hass.async_block_till_done()

    assert water() == "fresh"


async def test_tools_for_language_models(hass, set_up):
    kettle = (await set_up()).runtime_data

    kettle.offer_tools()
    await hass.async_block_till_done()

    assert "kettle" in [api.id for api in llm.async_get_apis(hass)]


async def test_its_entry_is_unloaded_first(hass, set_up):
    (moon := MockConfigEntry(domain="moon")).add_to_hass(hass)
    await hass.config_entries.async_setup(moon.entry_id)
    kettle = (await set_up()).runtime_data

    def check():
        if kettle.hass is not hass and "runtime_data" in vars(kettle.config_entry):
            # The harness fails the test for this.
            error = {"message": "Too soon", "exception": AssertionError()}
            hass.loop.call_exception_handler(error)

    moon.async_on_unload(check)
