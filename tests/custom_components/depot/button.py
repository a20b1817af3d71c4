from homeassistant.components.button import ButtonEntity


async def async_setup_entry(hass, entry, add):
    add([Opener(entry.runtime_data)])


class Opener(ButtonEntity):
    _attr_name = _attr_unique_id = "depot opener"

    def __init__(self, depot):
        self._depot = depot

    async def async_press(self):
        await self._depot.note("pressed")
