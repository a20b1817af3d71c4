"""Everything private in Home Assistant that the host relies on.

No module outside this package uses such a name. Each module here says why it must,
and `required_names` lists the names. Each acts only on the `hass` it was opened for.
"""
