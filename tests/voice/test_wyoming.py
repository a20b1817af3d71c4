"""A whole Assist pipeline, with every stage and the satellite in a sandbox."""

import os
import signal

from tests.devices.wyoming import Satellite, Services
from tests.support import voice
from tests.support.servers import find

from sandbox_testing import eventually

SATELLITE = "assist_satellite.hall"


async def set_up(home, services, satellite):
    await voice.add_services(home, services)
    await home.flow("wyoming", satellite.address)
    await home.wait_for_state("select.hall_assistant", "preferred")
    await voice.add_pipeline(home, is_preferred=False)

    async def is_offered():
        state = await home.state("select.hall_assistant")
        return "Local" in state["attributes"]["options"]

    await eventually(is_offered)
    await home.call(
        "select.select_option", entity_id="select.hall_assistant", option="Local"
    )


async def look_around(home, see):
    see("tts", await home.ws("tts/engine/list"))
    see("stt", await home.ws("stt/engine/list", language="en"))
    see("formats", await home.request("GET", "/api/stt/stt.scribe"))
    see("wake words", await home.ws("wake_word/info", entity_id="wake_word.ear"))
    see("devices", await home.ws("assist_pipeline/device/list"))
    for language in ("en", "fr"):
        query = {"engine_id": "tts.mouth", "language": language}
        see(f"voices {language}", await home.ws("tts/engine/voices", **query))
    command = "assist_satellite/get_configuration"
    see("configuration", await home.ws(command, entity_id=SATELLITE))


async def test_a_spoken_command_is_carried_out_and_answered(kit):
    find("ffmpeg")

    async def scenario(home, see):
        async with Services() as services, Satellite() as satellite:
            await set_up(home, services, satellite)
            await look_around(home, see)
            changes = await home.subscribe(
                "subscribe_events", event_type="state_changed"
            )

            see("command", await satellite.say("turn on the lamp"))
            await home.wait_for_state(SATELLITE, "idle")
            see("lamp", (await home.state("input_boolean.lamp"))["state"])
            see("states", kit.transitions(changes, SATELLITE))

            satellite.events.clear()
            await home.call(
                "assist_satellite.announce", entity_id=SATELLITE, message="Dinner"
            )
            see("announced", await satellite.told("played"))

            await satellite.say("set a timer for 1 hour")
            see("timer", await satellite.told("timer-started"))

            if home.sandboxed:
                satellite.send = None
                os.kill(pid := await home.sandbox_pid("wyoming"), signal.SIGKILL)
                await kit.replaced(home, pid, "wyoming")
                await home.wait_for_state(SATELLITE, "idle")
            await satellite.say("cancel the timer")
            see("cancelled", await satellite.told("timer-cancelled"))
            see("chosen", (await home.state("select.hall_assistant"))["state"])
            see("issues", await voice.gaps(kit, home))

    seen = await kit.twin(scenario, "wyoming", configuration=voice.CONFIGURATION)

    assert dict(seen["command"])["transcript"]["text"] == "turn on the lamp"
    assert dict(seen["command"])["played"].startswith("Turned on")
    assert seen["lamp"] == "on"
    assert [state for _, state in seen["states"]] == [
        *("listening", "processing", "responding", "idle")
    ]
    assert [each["name"] for each in seen["voices en"]["voices"]] == ["amy", "bob"]
    assert seen["configuration"]["pipeline_entity_id"] == "select.hall_assistant"
    assert seen["announced"] == "Dinner"
    assert seen["timer"]["total_seconds"] == 3600
    assert seen["chosen"] == "Local"
