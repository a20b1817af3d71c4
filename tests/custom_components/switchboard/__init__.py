"""Has views that are WebSockets."""

import asyncio
from datetime import timedelta
import sys

from aiohttp import WSMsgType, web
from homeassistant.components.http import HomeAssistantView
from homeassistant.components.http.auth import DATA_SIGN_SECRET, async_sign_path
import jwt

NOTES = {"sent": 0, "ends": []}
BLOCK = bytes(256 * 1024)


class Line(HomeAssistantView):
    url = "/api/switchboard/line/{deed}"
    name = "api:switchboard:line"

    async def get(self, request, deed):
        if deed == "notes":
            return self.json(NOTES)
        if deed == "imports":
            return self.json([*sys.modules])
        if deed == "sign":
            path, life = "/api/switchboard/line/echo", timedelta(minutes=5)
            return async_sign_path(request.app["hass"], path, life)
        socket = web.WebSocketResponse(
            protocols=["two", "three"],
            autoping=False,
            heartbeat=0.05 if deed == "heart" else None,
            max_msg_size=2_000_000,
        )
        await socket.prepare(request)
        last = None
        try:
            while deed == "flood":
                await socket.send_bytes(BLOCK)
                NOTES["sent"] += len(BLOCK)
            if deed == "deaf":
                await asyncio.Event().wait()
            async for message in socket:
                last = message.data
                await self.answer(socket, message, request)
        finally:
            if note := request.query.get("note"):
                NOTES["ends"].append([note, last, socket.close_code])
        return socket

    async def answer(self, socket, message, request):
        match message.type, message.data:
            case WSMsgType.TEXT, "bye":
                await socket.close(code=4321, message=b"so long")
            case WSMsgType.TEXT, "fail":
                raise ValueError("broken")
            case WSMsgType.TEXT, "who":
                await socket.send_json(request["hass_user"].name)
            case WSMsgType.TEXT, "last words":
                pass
            case WSMsgType.TEXT, text:
                await socket.send_str(text.upper())
            case WSMsgType.BINARY, data:
                await socket.send_bytes(data[::-1])
            case WSMsgType.PING, data:
                await socket.pong(data + b"!")


class Checked(HomeAssistantView):
    """Checks a signature itself, and lets one cover all of its paths."""

    url = "/api/switchboard/checked/{any}"
    name = "api:switchboard:checked"
    requires_auth = False

    async def get(self, request, **_):
        secret = request.app["hass"].data[DATA_SIGN_SECRET]
        try:
            claims = jwt.decode(request.query.get("authSig", ""), secret, ["HS256"])
        except jwt.InvalidTokenError:
            return web.Response(status=403)
        return self.json([claims["path"], request.query["authSig"]])


async def async_setup(hass, config):
    hass.http.register_view(Line)
    hass.http.register_view(Checked)
    return True
