"""Stays on main and takes times there, so that no API is part of them."""

import asyncio
from importlib import import_module
from statistics import median
from time import perf_counter, process_time

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import SupportsResponse, callback


async def async_setup(hass, config):
    for measure in (add_entry, repeat, burst, speak, transcribe):
        hass.services.async_register(
            "gauge", measure.__name__, measure, supports_response=SupportsResponse.ONLY
        )
    return True


async def add_entry(call):
    """Time a flow from its start until its entry is loaded."""
    began = perf_counter()
    result = await call.hass.config_entries.flow.async_init(
        call.data["domain"], context={"source": "import"}, data=call.data["counts"]
    )
    return {"seconds": perf_counter() - began, "state": result["result"].state.value}


async def repeat(call):
    """Turn lights on again and again, and give the median time."""
    hass, target, times = call.hass, call.data["target"], []
    for _ in range(call.data["times"]):
        began = perf_counter()
        await hass.services.async_call("light", "turn_on", {**target}, blocking=True)
        times.append(perf_counter() - began)
    return {"seconds": median(times)}


async def burst(call):
    """Time the ticks of a load, and count the changes that are here by their end."""
    hass, changes = call.hass, 0

    @callback
    def on_change(event):
        nonlocal changes
        changes += event.data["new_state"].domain == "sensor"

    unsubscribe = hass.bus.async_listen(EVENT_STATE_CHANGED, on_change)
    began, used = perf_counter(), process_time()
    await hass.services.async_call("load", "tick", {**call.data}, blocking=True)
    seconds, cpu = perf_counter() - began, process_time() - used
    unsubscribe()
    return {"seconds": seconds, "cpu": cpu, "changes": changes}


async def speak(call):
    """Time streamed speech, from its first words to its first and its last audio."""
    tts, first, last = import_module("homeassistant.components.tts"), [], []

    async def words():
        yield "Hello"

    for _ in range(call.data["times"]):
        result = tts.async_create_stream(call.hass, "tts.chorus")
        began = perf_counter()
        result.async_set_message_stream(words())
        arrivals = [perf_counter() - began async for _ in result.async_stream_result()]
        first.append(arrivals[0])
        last.append(arrivals[-1])
    return {"first": median(first), "last": median(last)}


async def transcribe(call):
    """Time a transcript from the end of half a second of audio, as Assist sends it."""
    stt, times = import_module("homeassistant.components.stt"), []
    engine = stt.async_get_speech_to_text_entity(call.hass, "stt.chorus")
    metadata = stt.SpeechMetadata("en", "wav", "pcm", 16, 16000, 1)

    async def audio():
        for _ in range(8):
            # A satellite sends 64 ms at a time, which Assist cuts into 10 ms.
            await asyncio.sleep(0.064)
            times[-1] = perf_counter()
            for _ in range(6):
                yield bytes(320)

    for _ in range(call.data["times"]):
        times.append(0)
        heard = await engine.internal_async_process_audio_stream(metadata, audio())
        times[-1] = perf_counter() - times[-1]
        assert heard.text == str(8 * 6 * 320), heard
    return {"seconds": median(times)}
