"""A legacy tracker."""


async def async_setup_scanner(hass, config, async_see, discovery_info=None):
    return True
