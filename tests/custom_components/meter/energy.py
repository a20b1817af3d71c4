async def async_get_solar_forecast(hass, entry_id):
    return {"wh_hours": {"2020-01-01T12:00:00+00:00": 250}}
