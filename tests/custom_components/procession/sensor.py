from . import Walker


async def async_setup_entry(hass, entry, async_add_entities):
    def walkers(prefix, count):
        return [Walker(entry, f"{prefix}{number}") for number in range(count)]

    last = Walker(entry, "last")
    async_add_entities(walkers("short", 3))
    async_add_entities(walkers("long", 20))
    async_add_entities(walkers("updated", 2), update_before_add=True)
    async_add_entities([Walker(entry, "waiting", waits_for=last)])
    async_add_entities([last])
