from homeassistant.components.select import SelectEntity


class Tariff(SelectEntity):
    _attr_name = "Tariff"
    _attr_options = ["day", "night"]
    _attr_current_option = "day"


async def async_setup_entry(hass, entry, async_add_entities):
    async_add_entities([Tariff()])
