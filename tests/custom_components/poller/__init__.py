"""Calls any method of a Modbus unit, and responds with what came of it."""

from homeassistant.components import modbus
from homeassistant.core import SupportsResponse
import modbus_connection


async def async_setup_entry(hass, entry):
    units = {}

    async def ask(call):
        link = dict(call.data["link"])
        params = getattr(modbus_connection, f"Modbus{link.pop('kind')}Params")(**link)
        if call.data.get("is_temporary"):
            async with modbus.async_get_temporary_unit(hass, params, 1) as unit:
                return await _outcome(unit, call.data)
        if params not in units:
            units[params] = modbus.async_get_unit(hass, entry, params, 1)
            units[params].on_connection_lost(
                lambda: hass.states.async_set("poller.link", "lost")
            )
        return await _outcome(units[params], call.data)

    async def hub(call):
        modbus.get_hub(hass, "cellar")

    hass.services.async_register(
        "poller", "ask", ask, supports_response=SupportsResponse.ONLY
    )
    hass.services.async_register("poller", "hub", hub)
    return True


async def async_unload_entry(hass, entry):
    return True


async def _outcome(unit, data):
    assert isinstance(unit, modbus_connection.ModbusUnit)
    try:
        result = getattr(unit, data["method"])(*data["args"], **data["kwargs"])
        result = result and await result
    except modbus_connection.ModbusError as err:
        result = err
    code = getattr(result, "exception_code", None)
    return {"result": repr(result), "code": repr(code), "connected": unit.connected}
