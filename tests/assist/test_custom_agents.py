"""Custom integrations use and offer tools, with the user's permission."""

import json
import os
import shutil
import signal

from tests.support.assist import (
    DOOR,
    PICTURE,
    api_ids,
    expose_the_desk,
    furnished,
    lights,
    speech,
)

from sandbox_testing import eventually

ENTITY, OLD_AGENT = "conversation.oracle", "oracle"
QUESTIONS = {
    "rain": {"type": "noul", "instructions": "Rain?"},
    "which": {"type": "choice", "instructions": "?", "criteria": {"a": "A", "b": "B"}},
    "how": {"type": "score", "instructions": "How?", "criteria": ["low", "high"]},
}


async def say(home, text, agent_id=ENTITY, **fields):
    return await home.ws("conversation/process", text=text, agent_id=agent_id, **fields)


async def use(home, api_id, tool, **arguments):
    return await say(home, f"{api_id} {tool} {json.dumps(arguments)}", OLD_AGENT)


async def paint(home, kind):
    return await home.call(
        "ai_task.generate_image",
        return_response=True,
        entity_id="ai_task.painter",
        task_name=f"Mirror {home.sandboxed:d}",
        instructions=kind,
        attachments=DOOR,
    )


async def gaps(kit, home, domain):
    issue = (await kit.issues(home))[f"gaps_{domain}"]
    return issue["translation_placeholders"]["gaps"].replace("`", "").splitlines()


async def test_agents_and_tasks(kit):
    async def check_asking(home):
        assert "may not use" in speech(await say(home, "HassTurnOn Desk"))
        assert await lights(home) == ["off", "off"]
        assert await kit.asks(home, "oracle") == {"tools": ["assist"]}
        await kit.grant(home, "oracle", tools=["*"])
        refused = await use(home, "homeassistant", "llm__GetDateTime")
        assert "may not use" in speech(refused)

    async def check_guards(home):
        await use(home, "forged", "intent__HassTurnOn", name="Vault")
        await use(home, "forged", "intent__HassTurnOn", name="Desk")
        assert (await home.state("light.desk"))["context"]["user_id"] == home.user_id
        late = await kit.error(home.call("oracle.use_later"))
        assert "only during a conversation" in late["message"]
        assert await gaps(kit, home, "oracle") == [
            "- using tools outside a conversation"
        ]
        await kit.revoke(home, "oracle", tools=["*"])
        await say(home, "HassTurnOff Desk")
        assert await lights(home) == ["on", "off"]
        script = await kit.error(paint(home, "image/svg+xml"))
        assert "may not generate" in script["message"]
        await eventually(lambda: not [*home.config_dir.glob("**/files_from_main/*")])

    async def scenario(home, see):
        await home.entry("oracle")
        await expose_the_desk(home)
        if home.sandboxed:
            await check_asking(home)
        see("agents", await home.ws("conversation/agent/list", language="nl"))
        events = await home.subscribe("conversation/chat_log/subscribe_index")
        chat = {"conversation_id": "chat"}
        for text in (
            "HassTurnOn Desk",
            "HassGetState Desk",
            "fail",
            "hi",
            "forget",
            "bye",
        ):
            see(text, await say(home, text, **chat))
        hidden = await say(home, "HassTurnOn Vault")
        see("hidden", [hidden["response"]["response_type"], await lights(home)])
        log = await home.subscribe("conversation/chat_log/subscribe", **chat)
        await eventually(lambda: log)
        see("log", log[0])
        see("created", [e for e in events if e["event_type"] == "created"])

        await home.ws("conversation/prepare", agent_id=OLD_AGENT, language="nl")
        see("old", await use(home, "assist", "intent__HassTurnOff", name="Desk"))

        image = await paint(home, "image/png")
        [file] = kit.directory.glob(f"media/**/*_mirror_{home.sandboxed:d}.png")
        assert file.read_bytes() == PICTURE[::-1]
        see("image", {k: v for k, v in image.items() if "_mirror" not in str(v)})
        answers = await home.call(
            "ai_task.evaluate",
            return_response=True,
            entity_id="ai_task.painter",
            task_name="Weather",
            state={"odds": 0.25},
            questions=QUESTIONS,
        )
        see("answers", answers)
        if home.sandboxed:
            await kit.error(home.call("oracle.ask", return_response=True))
        actions = ["ai_task.evaluate", "ai_task.generate_data", "conversation.process"]
        await kit.grant(home, "oracle", actions=actions)
        see("asked", await home.call("oracle.ask", return_response=True))
        if home.sandboxed:
            await check_guards(home)

        for disabled_by in ("user", None):
            await home.ws(
                "config_entries/disable", entry_id="oracle", disabled_by=disabled_by
            )
            see(f"listed {disabled_by}", await home.ws("conversation/agent/list"))

    kit.seed_entries(oracle={})
    seen = await kit.twin(scenario, "oracle", configuration=furnished(kit))

    assert speech(seen["HassGetState Desk"]) == "['HassTurnOn'] ['Desk on']"
    assert speech(seen["fail"]) == "No omen"
    assert speech(seen["bye"]) == "['forget'] []"
    assert seen["hidden"] == ["error", ["on", "off"]]
    assert seen["old"]["conversation_id"] == "its own id"
    assert seen["old"]["response"]["speech"]["plain"]["extra_data"]["prepared"] == "nl"
    assert seen["answers"]["answers"]["rain"] == {"noul": 0.25, "type": "noul"}
    assert seen["asked"]["data"] == {"age": 7}
    assert "assist" in seen["asked"]["apis"]
    assert len(seen["listed user"]["agents"]) == 1
    assert len(seen["listed None"]["agents"]) == 3


async def test_offered_tools(kit):
    async def check_asking(home):
        assert "not found" in speech(await use(home, "assist", "toolbox__gauge"))
        assert await kit.asks(home, "toolbox") == {"add_tools": ["assist"]}
        await kit.grant(home, "toolbox", add_tools=["assist"])

    async def check_guards_and_a_crash(home):
        for api_id in ("mcp-home", "assist"):
            await home.call("toolbox.offer", api_id=api_id)
        assert "not found" in speech(await use(home, "assist", "vacuum__clean"))
        assert await gaps(kit, home, "toolbox") == [
            f"- offering the tool {e}" for e in ("mcp-home", "assist", "vacuum__clean")
        ]
        os.kill(await home.sandbox_pid("toolbox"), signal.SIGKILL)
        await eventually(lambda: "SIGKILL" in home.log)
        assert sorted(await api_ids(home)) == ["assist", "homeassistant", "toolbox"]
        assert (
            speech(await use(home, "toolbox", "toolbox__measure", inches=1)) == "Done"
        )

    async def scenario(home, see):
        await home.entry("oracle")
        if home.sandboxed:
            await check_asking(home)
        see("own", await use(home, "toolbox", "toolbox__measure", inches=2))
        see("added", await use(home, "assist", "toolbox__gauge", inches=3))
        for action in ("offer", "withdraw"):
            await home.call(f"toolbox.{action}", api_id="toolbox-2")
            see(action, sorted(await api_ids(home)))
        if home.sandboxed:
            await check_guards_and_a_crash(home)

    # With an entry from before Sandbox, the agent stays on main.
    kit.seed_entries(oracle={})
    for name in ("plain", "sandboxed"):
        target = kit.directory / name / "custom_components/oracle"
        shutil.copytree(kit.components / "oracle", target)
    seen = await kit.twin(scenario, "toolbox", configuration="toolbox:")

    told = seen["added"]["response"]["speech"]["plain"]["extra_data"]
    assert told["result"] == {"centimetres": 7.62, "has_user": True}
    assert "Gauge with care." in told["prompt"]
    assert seen["offer"] == [*seen["withdraw"], "toolbox-2"]


async def test_tools_pass_between_sandboxes_and_are_asked_for_ahead(kit):
    async def are_proposed():
        listed = (await home.ws("sandbox/grants"))["integrations"]
        return [listed.get(e, {}).get("asks") for e in ("oracle", "toolbox")] == [
            {"tools": ["toolbox"]},
            {"add_tools": ["assist"]},
        ]

    yaml = "conversation:\ntoolbox:"
    async with kit.home("oracle", "toolbox", configuration=yaml) as home:
        entry_id = (await home.flow("oracle"))[-1]["result"]["entry_id"]
        await eventually(are_proposed)
        await kit.grant(home, "oracle", tools=["toolbox"])
        said = await say(home, 'toolbox toolbox__measure {"inches": 2}', entry_id)
        assert await home.sandbox_pid("oracle") != await home.sandbox_pid("toolbox")

    told = said["response"]["speech"]["plain"]["extra_data"]
    assert told["result"] == {"centimetres": 5.08, "has_user": True}
    assert told["parameters"]["required"] == ["inches"]
    assert told["about"] == ["Measure", "Converts a length.", True]
