"""Tests as authors write them. Each passes with and without the plugin."""

from datetime import timedelta
from unittest.mock import patch

from homeassistant.config_entries import ConfigEntryState
from homeassistant.setup import async_setup_component
from homeassistant.util import dt as dt_util
from pytest_homeassistant_custom_component.common import (
    async_capture_events,
    async_fire_time_changed,
)

READ_WATER = "custom_components.kettle.device.read_water"


async def test_form(hass):
    result = await hass.config_entries.flow.async_init(
        "kettle", context={"source": "user"}
    )
    assert result["step_id"] == "user"


async def test_flow(hass, water):
    flows = hass.config_entries.flow
    result = await flows.async_init("kettle", context={"source": "user"})
    result = await flows.async_configure(result["flow_id"], {"room": "Galley"})
    await hass.async_block_till_done()
    assert result["result"].title == "Galley"
    assert water() == "lukewarm"


async def test_yaml(hass):
    assert await async_setup_component(hass, "kettle", {"kettle": {}})
    assert hass.services.has_service("kettle", "boil")


async def test_entry(hass, set_up, water):
    entry = await set_up()
    assert water() == "lukewarm"
    assert await hass.config_entries.async_unload(entry.entry_id)
    assert (entry.state, water()) == (ConfigEntryState.NOT_LOADED, "unavailable")


async def test_mock(set_up, water):
    with patch(READ_WATER, return_value="icy") as read_water:
        await set_up()
    read_water.assert_called_once_with()
    assert water() == "icy"


async def test_mock_after_set_up(hass, set_up, water):
    entry = await set_up()
    with patch(READ_WATER, side_effect=TimeoutError):
        await hass.config_entries.async_reload(entry.entry_id)
    assert entry.state is ConfigEntryState.SETUP_RETRY


async def test_aioclient_mock(set_up, water, aioclient_mock):
    aioclient_mock.get("http://kettle.invalid/water", text="tepid")
    await set_up(url="http://kettle.invalid/water")
    assert (water(), aioclient_mock.call_count) == ("tepid", 1)


async def test_hass_storage(hass, set_up, hass_storage):
    hass_storage["kettle"] = {"version": 1, "key": "kettle", "data": {"count": 41}}
    await set_up()
    await hass.services.async_call("kettle", "boil")
    await hass.async_block_till_done()
    assert hass_storage["kettle"]["data"] == {"count": 42}


async def test_snapshot(hass, set_up, entity_registry, snapshot):
    await set_up()
    assert hass.states.get("sensor.water") == snapshot
    assert entity_registry.async_get("sensor.water") == snapshot


async def test_freezer(hass, set_up, water, freezer):
    freezer.move_to("2031-01-01 08:00:00+00:00")
    await set_up(clock=True)
    for minutes, shown in ((4, "2031 08:00"), (2, "2031 08:06")):
        freezer.tick(timedelta(minutes=minutes))
        async_fire_time_changed(hass)
        await hass.async_block_till_done(wait_background_tasks=True)
        assert water() == shown


async def test_time_changed(hass, set_up, water):
    await set_up()
    await hass.services.async_call("kettle", "boil")
    await hass.async_block_till_done()
    assert water() == "boiling"
    async_fire_time_changed(hass, dt_util.utcnow() + timedelta(minutes=6))
    await hass.async_block_till_done(wait_background_tasks=True)
    assert water() == "lukewarm"


async def test_block_till_done(hass, set_up):
    """One wait covers work that goes back and forth, with executor jobs in it."""

    async def boil_again(event):
        if event.data["count"] < 4:
            await hass.services.async_call("kettle", "boil")

    await set_up()
    events = async_capture_events(hass, "kettle_boiled")
    hass.bus.async_listen("kettle_boiled", boil_again)
    await hass.services.async_call("kettle", "boil")
    await hass.async_block_till_done()
    assert [event.data["count"] for event in events] == [1, 2, 3, 4]
    assert hass.states.get("sensor.water").attributes["boils"] == 4
