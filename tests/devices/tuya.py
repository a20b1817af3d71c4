"""Tuya's cloud, with a socket and a camera. It has no broker, so it pushes nothing."""

from hashlib import md5
from itertools import count
import json

from aiohttp import web
from tests.support.lan import DEVICES, serving
from tuya_sharing.customerapi import (
    _aes_gcm_encrypt,
    _aex_gcm_decrypt,
    _secret_generating,
)

ENTRY = {
    "user_code": "code",
    "terminal_id": "terminal",
    "endpoint": f"http://{DEVICES}:8080",
    "token_info": {"t": 0, "expire_time": 2**40, "access_token": "access"},
}
_SWITCH = {"code": "switch_1", "type": "Boolean", "values": "{}"}
_DEVICES = [
    {"id": name, "name": name, "category": category, "online": True}
    | {"product_id": name, "product_name": name, "uuid": name}
    | {"status": [{"code": "switch_1", "value": False}]}
    for name, category in (("socket", "cz"), ("yard", "sp"))
]


class TuyaCloud:
    def __init__(self, camera_url):
        self.commands = []
        self._sources = (f"{camera_url}/tuya{number}" for number in count())

    def running(self):
        return serving(8080, self._answer)

    async def _answer(self, request):
        number = request.headers["X-requestId"]
        secret = _secret_generating(number, "", md5(number.encode()).hexdigest())
        match request.path.split("/")[-2:]:
            case _, "homes":
                result = [{"ownerId": 1, "name": "Home"}]
            case "home", "devices":
                result = _DEVICES
            case _, "specifications":
                result = {"functions": [_SWITCH], "status": [_SWITCH]}
            case name, "status":
                result = {"productKey": name, "dpStatusRelationDTOS": []}
            case _, "allocate":
                result = {"url": next(self._sources)}
            case _, "commands":
                sent = _aex_gcm_decrypt((await request.json())["encdata"], secret)
                self.commands += json.loads(sent)["commands"]
                result = True
            case "access", "config":
                return web.json_response({"success": False, "code": 1, "msg": "None"})
            case _:
                result = []
        sealed = _aes_gcm_encrypt(json.dumps(result), secret).decode()
        return web.json_response({"success": True, "result": sealed})
