from homeassistant.components.application_credentials import (
    DeviceFlowAuthorizationServer,
    DeviceFlowClientCredential,
)


async def async_get_device_flow_authorization_server(hass):
    server = hass.config.location_name
    return DeviceFlowAuthorizationServer(f"{server}/device", f"{server}/token")


async def async_get_device_flow_client_credential(hass):
    return DeviceFlowClientCredential("telly")
