"""Ollama converses, uses tools and does tasks from its sandbox."""

from base64 import b64decode
import json
import os
import re
import shutil
import signal

from tests.support.assist import (
    DOOR,
    PICTURE,
    expose_the_desk,
    furnished,
    lights,
    speech,
)
from tests.support.ollama_server import MODEL, WORDS, serving_ollama

from sandbox_testing import eventually

AGENT = "conversation.sage"
TURN_ON = "call intent__HassTurnOn"


async def say(home, text, **fields):
    return await home.ws("conversation/process", text=text, agent_id=AGENT, **fields)


async def log_of(home, chat):
    events = await home.subscribe(
        "conversation/chat_log/subscribe", conversation_id=chat
    )
    await eventually(lambda: events)
    return events[0]


async def add(home, see, model):
    entry_id = (await home.flow("ollama", {"url": model.url}))[-1]["result"]["entry_id"]
    for kind, fields in (
        (
            "conversation",
            {
                "name": "Sage",
                "prompt": "You serve {{ user_name }}. {{ states.light.vault.state }}",
                "llm_hass_api": ["assist", "toolbox"],
            },
        ),
        ("ai_task_data", {"name": "Clerk"}),
    ):
        await home.entry("ollama")
        form, _ = await home.flow(
            kind, {"model": MODEL, **fields}, kind="subentry", entry_id=entry_id
        )
        see(kind, [e for e in form["data_schema"] if e["name"] != "model"])
        entity_id = f"{kind.removesuffix('_data')}.{fields['name'].lower()}"
        await home.wait_for_state(entity_id, "unknown")
    await home.entry("ollama")
    await home.wait_for_state(AGENT, "unknown")
    return entry_id


async def stream(home, see, model):
    """The first words arrive while the model holds back the last."""
    pipeline = await home.ws(
        "assist_pipeline/pipeline/create",
        name="Sage",
        language="en",
        conversation_engine=AGENT,
        conversation_language="en",
        **dict.fromkeys(("stt_engine", "stt_language", "tts_engine", "tts_language")),
        **dict.fromkeys(("tts_voice", "wake_word_entity", "wake_word_id")),
    )

    async def run(text):
        return await home.subscribe(
            "assist_pipeline/run",
            start_stage="intent",
            end_stage="intent",
            input={"text": text},
            pipeline=pipeline["id"],
        )

    model.may_finish.clear()
    story = await run("a story")
    await eventually(lambda: WORDS[-2] in str(story))
    model.may_finish.set()
    call = await run('call toolbox__measure {"inches": 2}')
    for name, events in (("story", story), ("call", call)):
        await eventually(lambda events=events: "run-end" in str(events))
        progress = (e["data"] for e in events if e["type"] == "intent-progress")
        see(name, [each["chat_log_delta"] for each in progress])


async def check_a_crash(kit, home, model, chat):
    """The conversation goes on with its history."""
    os.kill(pid := await home.sandbox_pid("ollama"), signal.SIGKILL)
    await kit.replaced(home, pid, "ollama")
    again = await say(home, 'call toolbox__measure {"inches": 1}', conversation_id=chat)
    assert speech(again) == "Done."
    messages = model.requests[-1]["messages"]
    assert messages[1]["content"].startswith(TURN_ON)
    assert json.loads(messages[-1]["content"])["data"]["centimetres"] == 2.54


async def test_ollama(kit):
    async def scenario(home, see):
        await expose_the_desk(home)
        async with serving_ollama() as model:
            entry_id = await add(home, see, model)
            see("agents", await home.ws("conversation/agent/list"))
            see("desk", first := await say(home, f'{TURN_ON} {{"name": "Desk"}}'))
            chat = first["conversation_id"]
            await say(home, f'{TURN_ON} {{"name": "Vault"}}', conversation_id=chat)
            see("lights", await lights(home))
            see(
                "by", (await home.state("light.desk"))["context"]["user_id"] is not None
            )
            see("asked", model.requests)
            see("log", await log_of(home, chat))
            see("state", await home.state(AGENT))
            by_entry = await home.ws(
                "conversation/process", text="hi", agent_id=entry_id
            )
            see("by entry", by_entry)
            await stream(home, see, model)

            task = await home.call(
                "ai_task.generate_data",
                return_response=True,
                entity_id="ai_task.clerk",
                task_name="Count",
                instructions="How many?",
                structure={
                    "count": {
                        "description": "Pictures",
                        "required": True,
                        "selector": {"number": {"min": 0, "max": 9}},
                    }
                },
                attachments=DOOR,
            )
            prompt, instructions = (asked := model.requests[-1])["messages"]
            assert b64decode(instructions.pop("images")[0]) == PICTURE
            prompt["content"] = re.sub(r"\d", "", prompt["content"])
            see("task", [task, asked, await home.state("ai_task.clerk")])
            if home.sandboxed:
                assert await kit.asks(home, "ollama") == {}
                await check_a_crash(kit, home, model, chat)

    for name in ("plain", "sandboxed"):
        target = kit.directory / name / "custom_components/toolbox"
        shutil.copytree(kit.components / "toolbox", target)
    seen = await kit.twin(scenario, "ollama", configuration=f"{furnished(kit)}toolbox:")

    assert seen["lights"] == ["on", "off"]
    assert seen["by"]
    assert [each["id"] for each in seen["desk"]["response"]["data"]["success"]] == [
        "light.desk"
    ]
    prompt, *_, refusal = seen["asked"][-1]["messages"]
    assert "Desk" in prompt["content"]
    assert "Vault" not in prompt["content"]
    assert prompt["content"].startswith("You serve Owner. off\n")
    assert json.loads(refusal["content"])["error"]
    assert "".join(each.get("content", "") for each in seen["story"]) == "".join(WORDS)
    assert seen["task"][0]["data"] == {"count": 1}
    assert "toolbox" in str(seen["conversation"])
