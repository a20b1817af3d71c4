"""Shelly relays: a Plus 1PM that speaks RPC, and a Shelly 1 that speaks CoAP."""

import asyncio
from base64 import b64encode
from contextlib import asynccontextmanager
import json
import socket

from aiohttp import web

MAC = "A8032AB12340"
BLUETOOTH_MAC = "A8:03:2A:B1:23:42"
NAME = f"shellyplus1pm-{MAC.lower()}"
FIRMWARE = "20260311-095847/1.7.5-g9979d16"

_INFO = {
    "name": "Pump",
    "id": NAME,
    "mac": MAC,
    "model": "SNSW-001P16EU",
    "gen": 2,
    "fw_id": FIRMWARE,
    "ver": "1.7.5",
    "app": "Plus1PM",
    "auth_en": False,
    "auth_domain": None,
}
_SCRIPT_METHODS = [
    f"Script.{each}"
    for each in ("List", "Create", "GetCode", "PutCode", "Start", "Stop")
]


@asynccontextmanager
async def _serving(routes, host, port):
    app = web.Application()
    app.add_routes(routes)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


def _json(make):
    async def handle(_):
        return web.json_response(make())

    return handle


class Plus:
    """A relay with a button, which runs the script that makes it a scanner."""

    def __init__(self):
        self.port = None
        self.calls = []
        self.config = {
            "ble": {"enable": True, "rpc": {"enable": False}},
            "input:0": {"id": 0, "name": None, "type": "button", "enable": True},
            "switch:0": {"id": 0, "name": None},
            "sys": {"device": {"name": "Pump", "mac": MAC}, "ui_data": {}},
            # An open access point is a repair issue, and fixing that takes a call.
            "wifi": {"ap": {"enable": True, "is_open": True}, "sta": {"enable": True}},
            "ws": {"enable": False, "server": None},
        }
        self.status = {
            "input:0": {"id": 0, "state": None},
            "switch:0": {"id": 0, "output": False, "apower": 0.0},
            "sys": {"mac": MAC, "restart_required": False, "available_updates": {}},
        }
        self._scripts = []
        self._socket = None

    async def rpc(self, request):
        self._socket = link = web.WebSocketResponse()
        await link.prepare(request)
        async for frame in link:
            call = frame.json()
            self.calls.append(call["method"])
            result = await self._answer(call["method"], call.get("params", {}))
            await link.send_json(
                {"id": call["id"], "src": NAME, "dst": call["src"], "result": result}
            )
        return link

    async def _answer(self, method, params):
        if method == "Switch.Set":
            news = {"output": params["on"], "apower": 40.5 * params["on"]}
            self.status["switch:0"] |= news
            await self._socket.send_json(notice("NotifyStatus", {"switch:0": news}))
        elif method == "Script.Create":
            self._scripts.append({"id": 1, "name": params["name"], "running": False})
        return {
            "Shelly.GetDeviceInfo": _INFO,
            "Shelly.GetConfig": self.config,
            "Shelly.GetStatus": self.status,
            "Shelly.GetComponents": {"components": [], "total": 0},
            "Shelly.ListMethods": {"methods": _SCRIPT_METHODS},
            "BLE.GetConfig": self.config["ble"],
            "Script.List": {"scripts": self._scripts},
            "Script.GetCode": {"data": "", "left": 0},
        }.get(method, {"restart_required": False})

    async def tell(self, component, event, **fields):
        """Report an event of a component such as `input:0`."""
        number = int(component.partition(":")[2])
        events = [{"component": component, "id": number, "event": event, **fields}]
        await self._socket.send_json(notice("NotifyEvent", {"events": events}))

    async def hear(self, address, data, rssi=-70):
        heard = [[address.lower(), rssi, b64encode(data).decode(), ""]]
        await self.tell("script:1", "ble.scan_result", data=[2, heard])


def notice(method, params):
    """Return a frame that the relay sends unasked, on either WebSocket."""
    return {"src": NAME, "method": method, "params": params}


@asynccontextmanager
async def serve_plus():
    plus = Plus()
    routes = [web.get("/shelly", _json(lambda: _INFO)), web.get("/rpc", plus.rpc)]
    async with _serving(routes, "127.0.0.1", 0) as plus.port:
        yield plus


class One(asyncio.DatagramProtocol):
    """The first generation. Its ports are fixed, so it has an address of its own."""

    HOST = "127.0.56.83"
    MAC = "E8DB84A1B2C3"
    _FIRMWARE = "20230913-112003/v1.14.0-gcb84623"
    _REPLY, _PERIODIC = 69, 30

    def __init__(self):
        self.is_on = False
        self._transport = self._peer = None

    def routes(self):
        identity = {"type": "SHSW-1", "mac": self.MAC, "num_outputs": 1}
        pages = {
            "/shelly": identity | {"auth": False, "fw": self._FIRMWARE},
            "/settings": {
                "device": identity | {"hostname": f"shelly1-{self.MAC}"},
                "name": "Gate",
                "fw": self._FIRMWARE,
                "mode": "relay",
                "coiot": {"enabled": True, "update_period": 15, "peer": ""},
                "relays": [{"name": None, "btn_type": "toggle"}],
            },
            "/status": {
                "update": {"status": "idle", "has_update": False, "old_version": "1"},
                "cloud": {"connected": False},
                "wifi_sta": {"rssi": -50},
                "uptime": 5,
            },
            "/cit/d": {
                "blk": [{"I": 1, "D": "relay_0"}, {"I": 2, "D": "device"}],
                "sen": [
                    {"I": 1101, "T": "S", "D": "output", "R": "0/1", "L": 1},
                    {"I": 9103, "T": "EVC", "D": "cfgChanged", "R": "U16", "L": 2},
                ],
            },
        }
        routes = [web.get(path, _json(page.copy)) for path, page in pages.items()]
        return [*routes, web.get("/relay/0", self._switch)]

    async def _switch(self, request):
        self.is_on = request.query["turn"] == "on"
        return web.json_response({"ison": self.is_on})

    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, data, address):
        self._peer = address
        self._report(self._REPLY)

    def flip(self):
        """Be switched at the wall, and say so."""
        self.is_on = not self.is_on
        self._report(self._PERIODIC)

    def _report(self, code):
        name = f"SHSW-1#{self.MAC}#2".encode()
        # Option 3332, whose number and length both take their extended forms.
        option = b"\xed" + (3332 - 269).to_bytes(2) + bytes([len(name) - 13]) + name
        values = json.dumps({"G": [[0, 1101, int(self.is_on)], [0, 9103, 0]]})
        packet = bytes([0x50, code, 0, 1]) + option + b"\xff" + values.encode()
        self._transport.sendto(packet, self._peer)


@asynccontextmanager
async def serve_one():
    """Give a Shelly 1. It takes port 80, and so needs the tests' own network."""
    one = One()
    with socket.socket(type=socket.SOCK_DGRAM) as coap:
        coap.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        coap.bind((one.HOST, 5683))
        loop = asyncio.get_running_loop()
        transport, _ = await loop.create_datagram_endpoint(lambda: one, sock=coap)
        try:
            async with _serving(one.routes(), one.HOST, 80):
                yield one
        finally:
            transport.close()
