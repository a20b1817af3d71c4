"""The headers of an SSDP discovery, which cross as a plain dictionary."""

import sys
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module
from homeassistant.helpers.service_info.ssdp import SsdpServiceInfo

_UTILS = "async_upnp_client.utils"


async def async_with_headers(hass: HomeAssistant, data: Any) -> Any:
    """Return a flow's data, with SSDP headers as the scanner gives them."""
    if isinstance(data, SsdpServiceInfo) and data.ssdp_headers:
        await async_import_module(hass, _UTILS)
        return with_headers(data)
    return data


def with_headers(info: SsdpServiceInfo) -> SsdpServiceInfo:
    """Make the headers ignore case again."""
    info.ssdp_headers = sys.modules[_UTILS].CaseInsensitiveDict(info.ssdp_headers)
    return info
