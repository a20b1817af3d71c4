import asyncio
from contextlib import suppress

from homeassistant.components import assist_satellite as base, tts
from homeassistant.components.assist_pipeline import PipelineStage

from . import WAV, as_text, pieces


class Square(base.AssistSatelliteEntity):
    _attr_name = "Square"
    _attr_unique_id = "square"
    _attr_tts_options = WAV
    _attr_supported_features = (
        base.AssistSatelliteEntityFeature.ANNOUNCE
        | base.AssistSatelliteEntityFeature.START_CONVERSATION
    )

    def __init__(self):
        self.heard = []
        known = [base.AssistSatelliteWakeWord(e, e.title(), ["en"]) for e in "ab"]
        self.configuration = base.AssistSatelliteConfiguration(known, ["a"], 1)

    def async_get_configuration(self):
        return self.configuration

    async def async_set_configuration(self, config):
        self.configuration = config

    def on_pipeline_event(self, event):
        self.heard.append(event.data["code"] if event.type == "error" else event.type)

    async def async_announce(self, announcement):
        result = tts.async_get_stream(self.hass, announcement.tts_token)
        audio = b"".join([each async for each in result.async_stream_result()])
        self.heard.append(f"{self.state}: {as_text(audio)}.{result.extension}")

    async def async_start_conversation(self, start_announcement):
        await self.async_announce(start_announcement)
        self.hass.async_create_task(self.say("yes please"))

    async def say(self, said, wake_word=None):
        await self.async_accept_pipeline_from_satellite(
            pieces(said.encode().ljust(3200, b"\0")),
            end_stage=PipelineStage.INTENT,
            wake_word_phrase=wake_word,
        )

    async def abort(self):
        is_read = asyncio.Event()

        async def silence():
            is_read.set()
            await asyncio.Future()
            yield b""

        run = asyncio.create_task(self.async_accept_pipeline_from_satellite(silence()))
        await is_read.wait()
        run.cancel()
        with suppress(asyncio.CancelledError):
            await run
        return await self.report()

    async def report(self):
        heard, self.heard = self.heard, []
        return [*map(str, heard)]

    async def announce_itself(self):
        data = {"entity_id": self.entity_id, "message": "Me again"}
        await self.hass.services.async_call("assist_satellite", "announce", data, True)


async def async_setup_entry(hass, entry, add):
    hass.data["town_crier"] = Square()
    add([hass.data["town_crier"]])
