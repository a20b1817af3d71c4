"""Diagnostics, system health, repair issues, notifications and the logbook."""

import os
import signal

from sandbox_testing import eventually

FIX = "/api/repairs/issues/fix"


async def do(home, deed, **data):
    return (await home.call("fussy.do", return_response=True, deed=deed, **data))[
        "result"
    ]


async def notifications(home):
    shown = await home.ws("persistent_notification/get")
    return {each["notification_id"]: [each["title"], each["message"]] for each in shown}


def complaints(entries):
    return [each["message"] for each in entries if each.get("domain") == "fussy"]


async def test_what_an_integration_tells_the_user(kit):
    async def scenario(home, see):
        entry_id = (await home.flow("fussy"))[-1]["result"]["entry_id"]
        await home.entry("fussy")
        path = f"/api/diagnostics/config_entry/{entry_id}"

        async def handlers():
            listed = await home.ws("diagnostics/list")
            return [each for each in listed if each["domain"] == "fussy"]

        # Home Assistant finds the platform a moment after the entry has loaded.
        await eventually(handlers)
        see("handlers", await home.ws("diagnostics/get", domain="fussy"))
        see("diagnostics", (await home.request("GET", path))["data"])
        box = await kit.device(home, "Box")
        see("device", (await home.request("GET", f"{path}/device/{box['id']}"))["data"])

        health = await home.subscribe("system_health/info")
        await eventually(lambda: health and health[-1]["type"] == "finish")
        see("health", health[0]["data"]["fussy"])
        see("later", [each for each in health if each.get("domain") == "fussy"])

        await do(home, "raise", issue_id="pin", is_fixable=True, data={"box": "A"})
        await do(home, "raise", issue_id="old", translation_placeholders={"a": "b"})
        await do(home, "raise", issue_id="dull", config_entry_id=entry_id)
        await do(home, "raise", issue_id="brief")
        yaml = {"issue_id": "deprecated_yaml_fussy", "issue_domain": "fussy"}
        await do(home, "raise", domain="homeassistant", **yaml)
        await do(home, "delete", issue_id="brief")
        await do(home, "ignore", issue_id="dull")
        await home.ws(
            "repairs/ignore_issue", domain="fussy", issue_id="old", ignore=True
        )
        await do(home, "raise", issue_id="old", translation_placeholders={"a": "c"})
        see("issues", await kit.issues(home, "fussy"))
        see("yaml", (await kit.issues(home, "homeassistant"))[yaml["issue_id"]])

        form = await home.request("POST", FIX, {"handler": "fussy", "issue_id": "pin"})
        see("form", form)
        step = f"{FIX}/{form['flow_id']}"
        see("invalid", await kit.error(home.request("POST", step, {"pin": "x"})))
        see("fixed", await home.request("POST", step, {"pin": 1}))
        known = await do(home, "known")
        see("known", {key: known.get(key) for key in ("pin", "old", "dull", "brief")})

        await do(home, "notify", message="One", title="T", notification_id="a")
        await do(home, "notify", message="Two", notification_id="a")
        await do(home, "notify", message="Gone", notification_id="b")
        await do(home, "dismiss", key="b")
        see("notifications", await notifications(home))
        see("gaps", await kit.issues(home))

        async def past():
            return complaints(await home.ws("logbook/get_events", **since))

        def live():
            return complaints(each for batch in stream for each in batch["events"])

        since = {"start_time": "2020-01-01T00:00:00Z"}
        stream = await home.subscribe("logbook/event_stream", **since)
        await eventually(lambda: stream and not stream[-1].get("partial"))
        await do(home, "complain", about="dust")
        see("live", await eventually(live))
        await home.restart()
        await home.entry("fussy")
        see("past", await eventually(past))

    seen = await kit.twin(scenario, "fussy", configuration="system_health:\nlogbook:")
    assert seen["diagnostics"]["data"] == {"password": "**REDACTED**"}
    assert seen["diagnostics"]["odd"][1]["repr"] == "Fraction(1, 3)"
    assert seen["live"] == seen["past"] == ["complained of dust"]
    assert seen["device"] == {"name": "Box"}
    assert seen["health"]["manage_url"] == "/config/fussy"
    assert seen["health"]["info"]["reachable"] == {"type": "pending"}
    assert [each["data"] for each in seen["later"]] == ["ok"]
    assert seen["issues"]["old"]["translation_placeholders"] == {"a": "c"}
    assert seen["form"]["description_placeholders"] == {"box": "A"}
    assert seen["fixed"]["result"]["title"] == "Fussy"
    assert seen["known"] == {"pin": None, "old": True, "dull": True, "brief": None}
    assert seen["notifications"] == {"hello": [None, "Here I am"], "a": [None, "Two"]}


async def test_notices_are_gated_and_outlast_a_crash(kit):
    async with kit.home("fussy") as home:
        await home.flow("fussy")
        await home.entry("fussy")
        await home.call(
            "persistent_notification.create", message="Mine", notification_id="users"
        )
        await do(home, "notify", message="Stolen", notification_id="users")
        await do(home, "dismiss", key="users")
        await do(home, "notify", message="x" * 70_000, notification_id="huge")
        await do(home, "notify", message="Stays", notification_id="kept")
        await do(home, "raise", issue_id="kept")
        await do(home, "raise", issue_id="script", learn_more_url="javascript:alert(1)")
        await do(home, "raise", domain="hue", issue_id="fake", issue_domain="fussy")
        assert list(await kit.issues(home, "fussy")) == ["kept"]
        assert await kit.issues(home, "hue") == {}
        gaps = (await kit.issues(home))["gaps_fussy"]["translation_placeholders"]
        assert gaps["gaps"] == "- `repair issue hue.fake`"

        before = await home.sandbox_pid("fussy")
        os.kill(before, signal.SIGKILL)
        await home.call("persistent_notification.dismiss", notification_id="hello")

        async def is_back():
            return "hello" in await notifications(home)

        await eventually(is_back)
        assert await home.sandbox_pid("fussy") != before
        assert sorted(await notifications(home)) == ["hello", "kept", "users"]
        await do(home, "dismiss", key="kept")
        await do(home, "delete", issue_id="kept")
        assert await kit.issues(home, "fussy") == {}
        assert await notifications(home) == {
            "users": [None, "Mine"],
            "hello": [None, "Here I am"],
        }
