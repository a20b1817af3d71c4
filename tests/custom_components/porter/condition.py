from homeassistant.helpers.condition import make_entity_state_condition


async def async_get_conditions(hass):
    return {"is_open": make_entity_state_condition("switch", "on")}
