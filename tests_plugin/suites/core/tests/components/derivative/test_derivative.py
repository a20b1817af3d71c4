"""A helper that works on other entities, which `classify` keeps on main."""

from homeassistant.setup import async_setup_component


async def test_derivative_platform(hass, freezer):
    config = {"platform": "derivative", "name": "Rate", "source": "sensor.meter"}
    hass.states.async_set("sensor.meter", "10")
    assert await async_setup_component(hass, "sensor", {"sensor": config})
    await hass.async_block_till_done()
    freezer.tick(1800)
    hass.states.async_set("sensor.meter", "13")
    await hass.async_block_till_done()
    assert float(hass.states.get("sensor.rate").state) == 6
