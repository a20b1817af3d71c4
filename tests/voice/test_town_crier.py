"""A custom integration's engines and satellite, and what takes a permission."""

from functools import partial

from tests.devices.wyoming import Services, as_text
from tests.support import voice

from sandbox_testing import eventually

CONFIGURATION = f"""{voice.CONFIGURATION}
tts:
  - platform: town_crier
    service_name: cry
"""
SQUARE = "assist_satellite.square"
TTS = "media-source://tts"
WAV = {"preferred_format": "wav"}


async def do(home, deed, **data):
    response = await home.call("town_crier.do", return_response=True, deed=deed, **data)
    return response["result"]


async def satellite(home, method, **arguments):
    return await do(home, "satellite", method=method, **arguments)


async def text_at(home, path):
    return as_text((await home.request("GET", path))[44:])


async def spoken(home, engine, message, **more):
    data = {"engine_id": engine, "message": message, "options": WAV} | more
    link = await home.request("POST", "/api/tts_get_url", data)
    return await text_at(home, link["path"])


async def set_up(home, services):
    await home.entry("town_crier")
    await voice.add_services(home, services)
    await voice.add_pipeline(home)


async def use_engines(kit, home, see):
    see("engines", await home.ws("tts/engine/list"))
    see("say", "cry" in (await home.ws("get_services"))["tts"])
    see("entity", await spoken(home, "tts.crier", "Noon", language="fr"))
    see("provider", await spoken(home, "town_crier", "Midnight"))
    see("failure", (await kit.error(spoken(home, "tts.crier", "hoarse")))["status"])
    see("sources", await home.ws("media_source/browse_media", media_content_id=TTS))


async def use_helpers(home, see):
    see("known", await do(home, "engines", engine="tts.mouth"))
    for engine in ("tts.crier", "tts.mouth", "town_crier"):
        see(f"fetched {engine}", await do(home, "fetch", engine=engine))
        url = await do(home, "resolve", engine=engine)
        see(f"resolved {engine}", await text_at(home, url))
        streamed = await do(home, "stream", engine=engine)
        see(f"streamed {engine}", streamed["text"])
        see(f"served {engine}", await text_at(home, streamed["url"]))
    see("bare run", await do(home, "command", said="turn on the lamp"))
    see("lamp", (await home.state("input_boolean.lamp"))["state"])


async def use_satellite(home, see):
    ws = partial(home.ws, entity_id=SQUARE)
    await ws("assist_satellite/set_wake_words", wake_word_ids=["b"])
    see("configuration", await ws("assist_satellite/get_configuration"))

    await home.call("assist_satellite.announce", entity_id=SQUARE, message="Rain")
    await satellite(home, "announce_itself")
    see("announced", await satellite(home, "report"))
    see("aborted", await satellite(home, "abort"))

    command = "assist_satellite/intercept_wake_word"
    intercepted = await home.subscribe(command, entity_id=SQUARE)
    await satellite(home, "say", said="turn off the lamp", wake_word="B")
    see("intercepted", await eventually(lambda: intercepted))
    see("not run", await satellite(home, "report"))

    answer = await home.call(
        "assist_satellite.ask_question",
        return_response=True,
        entity_id=SQUARE,
        question="Tea",
        answers=[{"id": "yes", "sentences": ["yes {how}"]}],
    )
    see("answer", answer)
    await home.wait_for_state(SQUARE, "idle")

    # Home Assistant's own agent starts no conversation.
    await voice.add_pipeline(
        home, name="Other", conversation_engine="conversation.gone"
    )
    action = "assist_satellite.start_conversation"
    await home.call(action, entity_id=SQUARE, start_message="Well")
    see("started", "responding: Well.wav" in await satellite(home, "report"))


async def test_engines_helpers_and_a_satellite(kit):
    kit.seed_entries(town_crier={})

    async def scenario(home, see):
        await kit.grant(home, "town_crier", use=["assist"])
        async with Services() as services:
            await set_up(home, services)
            await use_engines(kit, home, see)
            await use_helpers(home, see)
            await use_satellite(home, see)
            see("issues", await voice.gaps(kit, home))

    seen = await kit.twin(scenario, "town_crier", configuration=CONFIGURATION)

    assert (seen["entity"], seen["provider"]) == ("Noon (fr)", "Midnight (en)")
    assert seen["say"]
    assert seen["known"]["voices"] == ["amy", "bob"]
    assert seen["known"]["said"] == "Hi"
    assert seen["fetched tts.mouth"] == ["wav", "Oyez"]
    assert seen["resolved tts.mouth"] == "Hear ye"
    assert seen["streamed tts.mouth"] == seen["served tts.mouth"] == "All is wéll"
    assert seen["lamp"] == "on"
    assert seen["configuration"]["active_wake_words"] == ["b"]
    assert seen["announced"] == ["responding: Rain.wav", "responding: Me again.wav"]
    assert seen["aborted"] == ["run-start", "stt-start", "run-end"]
    assert seen["intercepted"] == [{"wake_word_phrase": "B"}]
    assert seen["answer"]["slots"] == {"how": "please"}
    assert seen["started"]


async def test_assist_and_the_engines_of_others_take_a_permission(kit):
    kit.seed_entries(town_crier={})
    (kit.directory / "sandboxed").rename(kit.directory / "home")
    home = kit.home("town_crier", configuration=CONFIGURATION)
    async with home, Services() as services:
        await set_up(home, services)

        await satellite(home, "say", said="turn on the lamp")
        assert await satellite(home, "report") == ["no-permission", "run-end"]
        assert await do(home, "command", said="turn on the lamp") == [
            "error",
            "run-end",
        ]
        assert (await home.state("input_boolean.lamp"))["state"] == "off"
        for deed in ("fetch", "resolve", "stream"):
            error = await kit.error(do(home, deed, engine="tts.mouth"))
            assert "no permission to use tts.mouth" in error["message"]
        question = {"entity_id": SQUARE, "question": "Tea", "return_response": True}
        error = await kit.error(home.call("assist_satellite.ask_question", **question))
        assert "answer" in error["message"]
        assert await kit.asks(home, "town_crier") == {
            "control": ["tts.mouth"],
            "use": ["assist"],
        }

        # Its own engine needs none, and nor does speech that the caller has named.
        assert await do(home, "fetch", engine="tts.crier") == ["wav", "Oyez (en)"]
        named = f"{TTS}/tts.mouth?message=Hello&preferred_format=wav"
        assert await do(home, "fetch", media_id=named) == ["wav", "Hello"]

        await kit.grant(home, "town_crier", control=["tts.mouth"])
        assert await do(home, "fetch", engine="tts.mouth") == ["wav", "Oyez"]

        # ffmpeg would take this for a list of files to open.
        odd = spoken(home, "tts.crier", "a", options=WAV | {"answer_as": "concat"})
        assert (await kit.error(odd))["status"] == 500
        await eventually(lambda: "concat is no format of speech" in home.log)
        odd = spoken(home, "tts.crier", "a", options={"preferred_format": "dash"})
        assert (await kit.error(odd))["status"] == 500
        await eventually(lambda: "dash is no format of speech" in home.log)

        await kit.grant(home, "town_crier", use=["assist"])
        error = await kit.error(do(home, "command", said="a", device_id="another"))
        assert "is not this sandbox's" in error["message"]
        await satellite(home, "say", said="turn on the lamp")
        assert (await home.state("input_boolean.lamp"))["state"] == "on"
