"""A Wyoming service recognises intents, and Home Assistant handles them."""

import asyncio

from tests.support.assist import expose_the_desk, furnished, lights, speech
from tests.support.servers import HOST
from wyoming.event import async_read_event, async_write_event
from wyoming.info import Attribution, Info, IntentModel, IntentProgram
from wyoming.intent import Entity, Intent

ABOUT = ("parser", Attribution("Test", "http://localhost"), True, None, None)
INFO = Info(intent=[IntentProgram(*ABOUT, [IntentModel(*ABOUT, ["en"])])])


async def recognise(reader, writer):
    """Take `INTENT NAME` for an intent, and answer with a template."""
    if event := await async_read_event(reader):
        reply = INFO
        if event.type == "transcript":
            intent, name = event.data["text"].split()
            reply = Intent(intent, [Entity("name", name)], "{{ state.name }} it is")
        await async_write_event(reply.event(), writer)
    writer.close()


async def test_intents_reach_only_what_is_exposed(kit):
    async def scenario(home, see):
        await expose_the_desk(home)
        async with await asyncio.start_server(recognise, HOST) as server:
            port = server.sockets[0].getsockname()[1]
            await home.flow("wyoming", {"host": HOST, "port": port})
            await home.entry("wyoming")
            [agent] = (await home.snapshot("wyoming"))["states"]
            for text in ("HassTurnOn Desk", "HassTurnOn Vault", "HassNothing Desk"):
                see(
                    text,
                    await home.ws("conversation/process", text=text, agent_id=agent),
                )
        see("lights", await lights(home))

    seen = await kit.twin(scenario, "wyoming", configuration=furnished(kit))

    assert speech(seen["HassTurnOn Desk"]) == "Desk it is"
    assert seen["lights"] == ["on", "off"]
