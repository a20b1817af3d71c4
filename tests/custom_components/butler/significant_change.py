def async_check_significant_change(hass, old_state, old_attrs, new_state, new_attrs):
    return abs(float(new_state) - float(old_state)) >= new_attrs["scale"]
