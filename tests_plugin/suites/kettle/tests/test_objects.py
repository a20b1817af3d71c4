"""Tests that reach for the integration's own objects."""

from custom_components.kettle.device import Kettle
from custom_components.kettle.sensor import Water


async def test_runtime_data(hass, set_up, water):
    entry = await set_up()
    entry.runtime_data.async_set_updated_data("hot")
    await hass.async_block_till_done()
    assert water() == "hot"


async def test_hass_data(hass, set_up):
    await set_up()
    assert isinstance(hass.data["kettle"], Kettle)
    kettle = hass.data.pop("kettle")
    assert "kettle" not in kettle.hass.data
    hass.data["kettle"] = kettle
    del hass.data["kettle"]
    assert hass.data.pop("kettle", None) is None


async def test_entity_object(hass, set_up):
    await set_up()
    assert isinstance(hass.data["sensor"].get_entity("sensor.water"), Water)
