from homeassistant.helpers import entity_registry as er


def async_custom_equivalent_units(hass):
    entity_id = er.async_get(hass).async_get_entity_id("sensor", "meter", "reading")
    return {entity_id: {None: "kWh", "KWH": "kWh"}} if entity_id else {}
