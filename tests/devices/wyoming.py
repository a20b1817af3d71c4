"""Services and a satellite that speak the Wyoming protocol.

Their "audio" is text that is padded with silence, so a test can read what was said.
"""

import asyncio
from contextlib import suppress
import time

from tests.support.servers import HOST
from wyoming.event import Event, async_read_event, async_write_event

from sandbox_testing import eventually

MICROPHONE = {"rate": 16000, "width": 2, "channels": 1}
SPEAKER = {"rate": 22050, "width": 2, "channels": 1}
WAKE_WORD = "hey house"


def as_audio(text, size=3200):
    return text.encode().ljust(size, b"\0")


def as_text(audio):
    return audio.replace(b"\0", b"").decode(errors="replace")


def artifact(name, **fields):
    attribution = {"name": "Tests", "url": ""}
    common = {"installed": True, "description": name, "version": "1"}
    return {"name": name, "attribution": attribution, **common, **fields}


class Server:
    """Answers `describe`, and gives each other event to `handle`."""

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, HOST, 0)
        self.address = {"host": HOST, "port": self._server.sockets[0].getsockname()[1]}
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self._server.close_clients()

    async def _serve(self, reader, writer):
        async def send(kind, payload=None, /, **data):
            await async_write_event(Event(kind, data, payload), writer)

        heard = bytearray()
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            while event := await async_read_event(reader):
                if event.type == "describe":
                    await send("info", **self.info())
                else:
                    await self.handle(event, send, heard)
        writer.close()


class Services(Server):
    """Wake words, speech-to-text and streamed text-to-speech."""

    def __init__(self, always_hears=None):
        """With `always_hears`, any audio is that, and Assist must tell when it ends."""
        self._always_hears = always_hears

    def info(self):
        languages = {"languages": ["en"]}
        return {
            "wake": [
                artifact("ear", models=[artifact("hey", phrase=WAKE_WORD, **languages)])
            ],
            "asr": [
                artifact(
                    "scribe",
                    models=[artifact("small", **languages)],
                    requires_external_vad=bool(self._always_hears),
                )
            ],
            "tts": [
                artifact(
                    "mouth",
                    voices=[artifact(each, **languages) for each in ("amy", "bob")],
                    supports_synthesize_streaming=True,
                )
            ],
        }

    async def handle(self, event, send, heard):
        match event.type:
            case "audio-chunk":
                heard += event.payload
                if WAKE_WORD.encode() in heard:
                    heard.clear()
                    await send("detection", name="hey", timestamp=100)
            case "audio-stop":
                await send("transcript", text=self._always_hears or as_text(heard))
            # A stream repeats its whole text in this, for older servers.
            case "synthesize" if not heard:
                await send("audio-chunk", as_audio(event.data["text"]), **SPEAKER)
                await send("audio-stop")
            case "synthesize-start":
                heard += b"a stream"
                await send("audio-start", **SPEAKER)
            case "synthesize-chunk":
                await send("audio-chunk", as_audio(event.data["text"]), **SPEAKER)
            case "synthesize-stop":
                await send("audio-stop")
                await send("synthesize-stopped")


class Satellite(Server):
    """Streams its microphone, and notes all that it is told and plays."""

    def __init__(self):
        self.events = []
        self.send = None
        self._rested = 0

    def info(self):
        return {"satellite": artifact("Hall")}

    async def handle(self, event, send, heard):
        match event.type:
            case "ping":
                await send("pong")
            case "run-satellite":
                self.send = send
            case "audio-chunk":
                heard += event.payload
            case "audio-stop":
                self.events.append(["played", as_text(heard)])
                heard.clear()
                await send("played")
            # Their times depend on how much silence it has sent while it waited.
            case "voice-started" | "voice-stopped":
                self.events.append([event.type, [*event.data]])
            case _:
                self.events.append([event.type, event.data])

    async def told(self, kind):
        """Wait for an event, and return its data."""
        await eventually(lambda: kind in dict(self.events))
        return dict(self.events)[kind]

    async def say(self, command):
        """Say the wake word and a command, and return what happens up to the answer."""
        await eventually(lambda: self.send)
        await asyncio.sleep(self._rested - time.monotonic())
        self.events.clear()
        await self.send("run-pipeline", start_stage="wake", end_stage="tts")
        await self.told("detect")
        await self.send("audio-chunk", as_audio(WAKE_WORD), **MICROPHONE)

        async def is_listening():
            await self.send("audio-chunk", as_audio(""), **MICROPHONE)
            return "transcribe" in dict(self.events)

        await eventually(is_listening)
        # Assist takes the same wake word within two seconds for an echo.
        self._rested = time.monotonic() + 2.1
        await self.send("audio-chunk", as_audio(command), **MICROPHONE)
        await self.send("audio-stop")
        await self.told("played")
        return list(self.events)
