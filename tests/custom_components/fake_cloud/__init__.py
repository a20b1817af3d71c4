"""On main, sets up `cloud` with a fake of its service, which needs no network.

The component's functions, its preferences and its client are the real ones.
"""

from types import SimpleNamespace
from unittest.mock import AsyncMock
import uuid

from hass_nabucasa.cloudhooks import Cloudhooks
from homeassistant.components import cloud, webhook
from homeassistant.components.cloud.client import CloudClient
from homeassistant.components.cloud.prefs import CloudPreferences
from homeassistant.core import SupportsResponse
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.setup import async_setup_component

CONFIG_SCHEMA = cv.empty_config_schema("fake_cloud")


class FakeCloudhooks(Cloudhooks):
    async def generate(self):
        name = uuid.uuid4().hex
        return {"cloudhook_id": name, "url": f"https://hooks.invalid/{name}"}

    async def async_publish_cloudhooks(self):
        pass


async def set_up_cloud(hass, config):
    prefs = CloudPreferences(hass)
    await prefs.async_initialize()
    await prefs.async_update(remote_enabled=True)
    fake = hass.data["cloud"] = SimpleNamespace(
        client=CloudClient(hass, prefs, None, {}, {}),
        events=AsyncMock(),
        iot=SimpleNamespace(connected=True, register_on_connect=lambda _: None),
        is_logged_in=True,
        subscription_expired=False,
        remote=SimpleNamespace(
            instance_domain="home.invalid",
            alias=["own.invalid", "unproven.invalid"],
            certificate=SimpleNamespace(
                common_name="home.invalid", alternative_names=["own.invalid"]
            ),
        ),
    )
    fake.cloudhooks = FakeCloudhooks(fake)
    cloud._handle_prefs_updated(hass, fake)
    return True


async def async_setup(hass, config):
    cloud.async_setup = set_up_cloud
    webhook.async_register(hass, "fake_cloud", "Main's", "mains", AsyncMock())

    async def start():
        await async_setup_component(hass, "cloud", {})

    async def connect(on):
        hass.data["cloud"].iot.connected = on
        state = cloud.CloudConnectionState(f"cloud_{'' if on else 'dis'}connected")
        async_dispatcher_send(hass, cloud.SIGNAL_CLOUD_CONNECTION_STATE, state)

    async def log_out():
        hass.data["cloud"].is_logged_in = False
        async_dispatcher_send(hass, cloud.EVENT_CLOUD_EVENT, {"type": "logout"})

    async def create(webhook_id):
        await hass.data["cloud"].cloudhooks.async_create(webhook_id, False)

    async def listed():
        return sorted(hass.data["cloud"].client.cloudhooks)

    async def post(url, body):
        message = {"body": body, "headers": {}, "method": "POST", "query": ""}
        message["cloudhook_id"] = url.rpartition("/")[2]
        return await hass.data["cloud"].client.async_webhook_message(message)

    deeds = (start, connect, log_out, create, listed, post)

    async def run(call):
        arguments = dict(call.data)
        name = arguments.pop("deed")
        [deed] = (each for each in deeds if each.__name__ == name)
        return {"result": await deed(**arguments)}

    hass.services.async_register(
        "fake_cloud", "run", run, supports_response=SupportsResponse.ONLY
    )
    return True
