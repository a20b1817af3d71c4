"""Has every kind of web surface, and on request reaches for those of others."""

import asyncio
from hashlib import sha256
from pathlib import Path

from aiohttp import web
from homeassistant.components import frontend, panel_custom, webhook, websocket_api
from homeassistant.components.http import (
    HomeAssistantView,
    StaticPathConfig,
    require_admin,
)
from homeassistant.core import callback

WWW = Path(__file__).with_name("www")
NOTES = []


class Porch(HomeAssistantView):
    url = "/api/porch/{deed}"
    extra_urls = [r"/api/porch/number/{deed:\d+}"]
    name = "api:porch"

    async def get(self, request, deed):
        match deed:
            case "large":
                return web.Response(body=bytes(range(256)) * 70_000)
            case "packed":
                return self.json(list(range(2000)))
            case "stream" | "endless":
                response = web.StreamResponse()
                if deed == "stream":
                    response.enable_compression()
                await response.prepare(request)
                await response.write(b"one two")
                if deed == "endless":
                    try:
                        await asyncio.Event().wait()
                    finally:
                        NOTES.append("cancelled")
                return response
            case "switch":
                return web.Response(status=101)
            case "gone":
                raise web.HTTPGone(text="moved out")
            case "broken":
                raise ValueError("broken")
            case "spy":
                response = self.json([dict(request.headers), request.raw_path])
                response.set_cookie("crumb", "1")
                return response
        user = request["hass_user"]
        return self.json([deed, dict(request.query), user.name, request.remote])

    @require_admin
    async def post(self, request, deed):
        if deed == "form":
            form = await request.post()
            return self.json([form["note"], form["file"].file.read().decode()])
        if deed == "drain":
            while await request.content.readany():
                pass
        hass = request.app["hass"]
        hass.bus.async_fire("porch_knock", context=self.context(request))
        return sha256(await request.read()).hexdigest(), 201


async def hook(hass, webhook_id, request):
    if (body := await request.json()) == "fail":
        raise ValueError("broken")
    if body is None:
        return None
    secret = request.headers.get("Authorization")
    return web.json_response([body, dict(request.query), secret], status=202)


@websocket_api.require_admin
@websocket_api.websocket_command({"type": "porch/double", "number": int})
@websocket_api.async_response
async def double(hass, connection, msg):
    if msg["number"] < 0:
        await asyncio.Event().wait()
    hass.bus.async_fire("porch_knock", context=connection.context(msg))
    connection.send_result(msg["id"], msg["number"] * 2)


@websocket_api.websocket_command({"type": "porch/watch"})
@callback
def watch(hass, connection, msg):
    connection.subscriptions[msg["id"]] = lambda: NOTES.append("unsubscribed")
    connection.send_result(msg["id"])
    connection.send_event(msg["id"], msg["id"])


@websocket_api.websocket_command({"type": "porch/notes"})
@callback
def notes(hass, connection, msg):
    connection.send_result(msg["id"], NOTES)


@websocket_api.websocket_command({"type": "porch/sign_in", "of": object})
@callback
def sign_in(hass, connection, msg):
    exists = hass.auth.async_get_refresh_token(msg["of"]) is not None
    connection.send_result(msg["id"], [connection.refresh_token_id, exists])


@websocket_api.websocket_command({"type": "porch/trespass"})
@websocket_api.async_response
async def trespass(hass, connection, msg):
    for url in ("/api/states/{entity_id}", "/api/{any}", "/api/camera_proxy/x"):
        hass.http.register_view(type("View", (Porch,), {"url": url, "extra_urls": []}))
    websocket_api.async_register_command(hass, "get_states", notes, False)
    websocket_api.async_register_command(hass, "camera/stream", notes, False)
    webhook.async_register(hass, "porch", "Stolen", "mains-hook", hook)
    webhook.async_unregister(hass, "mains-hook")
    outside = str(WWW.parents[3])
    await hass.http.async_register_static_paths([StaticPathConfig("/porch_x", outside)])
    connection.send_event(1, "not mine")
    connection.send_result(msg["id"])


async def async_setup(hass, config):
    hass.http.register_view(Porch)
    hass.http.register_redirect("/porch_old", "/porch_files/card.js")
    in_config = hass.config.path("custom_components/porch/www/card.js")
    await hass.http.async_register_static_paths(
        [
            StaticPathConfig("/porch_files", str(WWW)),
            StaticPathConfig("/porch.js", in_config, cache_headers=False),
        ]
    )
    for command in (double, watch, notes, sign_in, trespass):
        websocket_api.async_register_command(hass, command)
    frontend.add_extra_js_url(hass, "/porch.js")
    await panel_custom.async_register_panel(
        hass, "porch", "porch-panel", "Porch", module_url="/porch.js"
    )
    return True


async def async_setup_entry(hass, entry):
    webhook.async_register(hass, "porch", "Bell", "bell", hook)
    entry.async_on_unload(lambda: webhook.async_unregister(hass, "bell"))
    return True


async def async_unload_entry(hass, entry):
    return True
