from unittest.mock import patch

from tests.common import MockConfigEntry


async def test_moon_flow(hass):
    result = await hass.config_entries.flow.async_init(
        "moon", context={"source": "user"}
    )
    with patch(
        "homeassistant.components.moon.async_setup_entry", return_value=True
    ) as set_up:
        result = await hass.config_entries.flow.async_configure(result["flow_id"], {})
    assert result["title"] == "Moon"
    set_up.assert_called_once()


async def test_moon_phase(hass, freezer):
    freezer.move_to("2024-01-20 20:00:00+00:00")
    entry = MockConfigEntry(domain="moon")
    entry.add_to_hass(hass)
    assert await hass.config_entries.async_setup(entry.entry_id)
    await hass.async_block_till_done()
    assert hass.states.get("sensor.moon_phase").state == "waxing_gibbous"
