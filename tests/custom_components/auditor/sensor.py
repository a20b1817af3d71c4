def knows_people(hass):
    return "person" in hass.data
