"""Tests that replace or drive parts of Home Assistant itself."""

import threading
from unittest.mock import MagicMock, patch

import attr
from homeassistant.core import State, StateMachine
from homeassistant.helpers import entity_registry as er
import pytest
from pytest_homeassistant_custom_component.common import mock_registry


async def test_handler_object(hass):
    flows = hass.config_entries.flow
    form = await flows.async_init("kettle", context={"source": "user"})
    assert type(flows._progress[form["flow_id"]]).__name__ == "KettleFlow"


async def test_platforms_by_hand(hass, set_up, water):
    entry = await set_up()
    assert await hass.config_entries.async_forward_entry_unload(entry, "sensor")
    assert water() == "unavailable"
    await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])
    assert water() == "lukewarm"


async def test_replaced_methods(hass, set_up):
    entries = hass.config_entries
    with patch.object(entries, "async_forward_entry_setups") as forward:
        entry = await set_up()
    forward.assert_awaited_once_with(entry, ["sensor"])

    own = entry.runtime_data.hass
    with patch("homeassistant.config_entries.ConfigEntries.async_reload") as reload:
        assert await own.config_entries.async_reload("id") is reload.return_value
    with patch.object(type(entries.flow), "async_init", side_effect=LookupError):
        for each in (hass, own):
            with pytest.raises(LookupError):
                await each.config_entries.flow.async_init("kettle")
    with patch("homeassistant.core.ServiceRegistry.async_call") as call:
        await own.services.async_call("light", "turn_on", {}, True)
    call.assert_awaited_once_with("light", "turn_on", {}, True)
    with patch.object(er.EntityRegistry, "async_get", return_value="row"):
        assert er.async_get(own).async_get("sensor.none") == "row"
    assert er.async_get(own).async_get("sensor.water") is None


@pytest.mark.sandbox(read="sensor.tap")
async def test_replaced_states_and_registry(hass, set_up, water):
    hass.states.async_set("sensor.tap", "dry")
    with patch.object(StateMachine, "get", return_value=MagicMock(State, state="wet")):
        entry = await set_up(follow="sensor.tap")
    assert water() == "wet"
    await entry.runtime_data.async_refresh()
    await hass.async_block_till_done()
    assert water() == "dry"

    await hass.config_entries.async_unload(entry.entry_id)
    row = attr.evolve(er.async_get(hass).async_get("sensor.water"), name="Tea")
    mock_registry(hass, {row.entity_id: row})
    await hass.config_entries.async_setup(entry.entry_id)
    await hass.async_block_till_done()
    assert hass.states.get("sensor.water").name.endswith("Tea")


@pytest.fixture
async def listen(hass):
    """Start a job that only the teardown ends, as a library's listener is."""
    stop, jobs = threading.Event(), []
    yield lambda: jobs.append(hass.loop.run_in_executor(None, stop.wait, 20))
    stop.set()
    assert await jobs[0], "The job was waited for"


async def test_endless_job_in_frozen_time(set_up, water, listen, freezer):
    await set_up()
    listen()
    assert water() == "lukewarm"
