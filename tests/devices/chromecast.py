"""A Chromecast, as far as the default player, Plex and Home Assistant Cast need one."""

import json
import ssl

from pychromecast.generated.cast_channel_pb2 import CastMessage
from tests.support.certificates import certify
from tests.support.lan import listening

_NAMESPACES = (
    "urn:x-cast:com.google.cast.media",
    "urn:x-cast:com.nabucasa.hast",
    "urn:x-cast:plex",
)


def _tls(folder):
    certify(file := folder / "chromecast.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    return context


class Chromecast:
    """Has a screen for each connection, so that two homes do not disturb each other."""

    def __init__(self):
        self.heard = []

    async def start(self, lan, folder):
        await lan.start(listening(8009, self._converse, ssl=_tls(folder)))
        await lan.announce(
            "_googlecast._tcp", "TV", 8009, id="c" * 32, fn="TV", md="Chromecast"
        )

    async def _converse(self, reader, writer):
        screen = _Screen()
        while True:
            size = int.from_bytes(await reader.readexactly(4))
            message = CastMessage.FromString(await reader.readexactly(size))
            self.heard.append(asked := json.loads(message.payload_utf8))
            if answer := screen.answer(message.namespace, asked):
                answer["requestId"] = asked.get("requestId", 0)
                message.payload_utf8 = json.dumps(answer)
                sender = message.source_id
                message.source_id, message.destination_id = (
                    message.destination_id,
                    sender,
                )
                data = message.SerializeToString()
                writer.write(len(data).to_bytes(4) + data)


class _Screen:
    def __init__(self):
        self._status = {"volume": {"level": 0.5, "muted": False}}
        self._media = []

    def answer(self, namespace, asked):
        match namespace.rpartition(".")[2], asked["type"]:
            case "heartbeat", "PING":
                return {"type": "PONG"}
            case "receiver", kind:
                if kind == "LAUNCH":
                    self._launch(asked["appId"])
                self._status["volume"].update(asked.get("volume", {}))
                return {"type": "RECEIVER_STATUS", "status": self._status}
            case "media", kind:
                if kind == "LOAD":
                    playing = {"mediaSessionId": 1, "playerState": "PLAYING"}
                    self._media = [playing | {"media": asked["media"]}]
                return {"type": "MEDIA_STATUS", "status": self._media}
            case "hast", _:
                return asked | {"type": "receiver_status", "connected": True}
        return None

    def _launch(self, app):
        self._media = []
        self._status["applications"] = [
            dict.fromkeys(("appId", "displayName", "sessionId", "transportId"), app)
            | {"namespaces": [{"name": each} for each in _NAMESPACES]}
        ]
