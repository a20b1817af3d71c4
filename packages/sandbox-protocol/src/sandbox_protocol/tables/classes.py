"""Home Assistant's classes that keep their identity on the wire.

Each side imports these names itself. Those of entity domains are in `entities`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Final

from ..wire.codec import Codec

ERRORS: Final = (
    "homeassistant.config_entries:OperationNotAllowed",
    "homeassistant.config_entries:UnknownEntry",
    "homeassistant.data_entry_flow:InvalidData",
    "homeassistant.data_entry_flow:UnknownFlow",
    "homeassistant.data_entry_flow:UnknownHandler",
    "homeassistant.data_entry_flow:UnknownStep",
    "homeassistant.exceptions:ConfigEntryAuthFailed",
    "homeassistant.exceptions:ConfigEntryError",
    "homeassistant.exceptions:ConfigEntryNotReady",
    "homeassistant.exceptions:HomeAssistantError",
    "homeassistant.exceptions:ServiceNotFound",
    "homeassistant.exceptions:ServiceNotSupported",
    "homeassistant.exceptions:ServiceValidationError",
    "homeassistant.exceptions:Unauthorized",
    "homeassistant.requirements:RequirementsNotFound",
    "homeassistant.util.file:WriteError",
    "voluptuous:Invalid",
    "voluptuous:MultipleInvalid",
)

RECORDS: Final = (
    "homeassistant.helpers.discovery_flow:DiscoveryKey",
    "homeassistant.helpers.service_info.dhcp:DhcpServiceInfo",
    "homeassistant.helpers.service_info.esphome:ESPHomeServiceInfo",
    "homeassistant.helpers.service_info.hassio:HassioServiceInfo",
    "homeassistant.helpers.service_info.mqtt:MqttServiceInfo",
    "homeassistant.helpers.service_info.ssdp:SsdpServiceInfo",
    "homeassistant.helpers.service_info.usb:UsbServiceInfo",
    "homeassistant.helpers.service_info.zeroconf:ZeroconfServiceInfo",
)

ENUM_MODULES: Final = (
    "homeassistant.config_entries",
    "homeassistant.const",
    "homeassistant.data_entry_flow",
    "homeassistant.helpers.device_registry",
    "homeassistant.helpers.entity_registry",
    "homeassistant.helpers.issue_registry",
)


def home_assistant_codec(resolve: Callable[[str], Any]) -> Codec:
    """Return a codec that knows these classes. `resolve` imports one by its name."""
    codec = Codec(map(resolve, ERRORS))
    for name in RECORDS:
        # A release that lacks one costs only that kind of discovery.
        with suppress(AttributeError, ImportError):
            codec.values.allow(resolve(name))
    codec.values.allow_enums_in(*map(resolve, ENUM_MODULES))
    codec.values.home_zone = resolve("homeassistant.util.dt:get_default_time_zone")
    return codec
