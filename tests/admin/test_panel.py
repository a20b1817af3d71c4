"""The panel's WebSocket commands, in a home with 150 integrations."""

import asyncio
import json
import re

from tests.support.panel import Feed

from sandbox_host.model.limits import KEPT_LINE_CHARS, KEPT_LINES

SECRETS = ("hunter2", "eyJhbGciOiJIUzI1NiJ9.c2VjcmV0", "rtsp://admin:s3cret@camera/")
COMMANDS = {
    "subscribe": {},
    "subscribe_integration": {"integration": "moon"},
    "subscribe_options": {},
    "answer": {"integration": "moon"},
    "preview_move": {"integrations": ["moon"]},
    "restart_only": {"integration": "moon"},
    "set_options": {"options": {}},
    "update": {"integration": "moon"},
}
MANY = [f"extra_{number}" for number in range(150)]


def write_integration(home, domain, **manifest):
    folder = home.config_dir / "custom_components" / domain
    folder.mkdir(parents=True)
    manifest = {"domain": domain, "name": domain, "version": "1.0"} | manifest
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "__init__.py").write_text("async def async_setup(*_): return True\n")


async def test_the_panels_commands(kit):
    yaml = "".join(f"{each}:\n" for each in MANY)
    home = kit.home("watchtower", "lantern", configuration=yaml)
    for domain in MANY:
        needs = ["extra_2"] if domain == "extra_1" else []
        write_integration(home, domain, dependencies=needs)
    async with home:
        await only_for_admins(kit, home)
        await home.flow("watchtower", {"password": SECRETS[0]})
        await home.entry("watchtower")
        await a_closed_panel_listens_to_nothing(home)
        await updates_are_small(home)
        await previews_change_nothing(home)
        feed = await Feed.open(
            home, "subscribe_integration", integration=" WatchTower "
        )
        await reports_have_no_secret(kit, home, feed)
        await the_log_is_bounded(home, feed)
        await bad_answers_change_nothing(kit, home)
        absent = await Feed.open(home, "subscribe_integration", integration="../x")
        assert absent.state == {"integration": None}


async def only_for_admins(kit, home):
    assert (await home.ws("get_panels"))["sandbox"]["config_panel_domain"] == "sandbox"
    async with home.as_user() as guest:
        assert "sandbox" not in await guest.ws("get_panels")
        for name, fields in COMMANDS.items():
            error = await kit.error(guest.ws(f"sandbox/{name}", **fields))
            assert error["code"] == "unauthorized"


async def a_closed_panel_listens_to_nothing(home):
    async def listeners():
        counts = await home.request("GET", "/api/events")
        event = "repairs_issue_registry_updated"
        return sum(e["listener_count"] for e in counts if e["event"] == event)

    before = await listeners()
    async with home.as_user(admin=True) as admin:
        await Feed.open(admin)
        assert await listeners() == before + 1
    async with asyncio.timeout(30):
        while await listeners() != before:
            await asyncio.sleep(0.1)


async def updates_are_small(home):
    feed = await Feed.open(home)
    rows = feed.state["integrations"]
    # Lantern is installed and not in use, and the rest is part of Home Assistant.
    assert rows.keys() == {*MANY, "watchtower", "home_probe"}
    assert (rows["extra_0"]["group"], rows["extra_0"]["health"]) == ("main", "running")
    usage = await feed.until(lambda it: it["usage"]["watchtower"][1] is not None and it)
    assert 60 <= usage["usage"]["watchtower"][0] < usage["usage"]["main"][0]

    await home.flow("lantern", {"place": "Porch"})
    await feed.until(lambda it: it["integrations"]["lantern"]["health"] == "running")
    entry_id = (await home.entry("lantern"))["entry_id"]
    await home.request("DELETE", f"/api/config/config_entries/entry/{entry_id}")
    await feed.until(lambda it: "lantern" not in it["integrations"])
    resent = {each for news in feed.events[1:] for each in news.get("integrations", ())}
    assert resent == {"lantern"}


async def previews_change_nothing(home):
    async def groups(**fields):
        moves = (await home.ws("sandbox/preview_move", **fields))["moves"]
        return [each.get("error") or each["group"] for each in moves]

    placements = home.config_dir / ".storage/sandbox.placements"
    before = placements.read_text()
    chosen = ["extra_0", "extra_2", "Extra_1 ", "moon"]
    usual = ["custom.extra_0", "custom.extra_1", "custom.extra_1", "built-in"]
    assert await groups(integrations=chosen) == usual
    assert await groups(integrations=chosen, only="extra_2") == ["custom.extra_1"]
    assert await groups(integrations=["moon"], separate=True) == ["moon"]
    assert await groups(integrations=["moon"], group=" Lantern") == ["lantern"]
    system, unknown = await groups(integrations=["http", "mooon"], group="attic")
    assert system["key"] == "move_error.runtime"
    assert "Did you mean moon?" in unknown["placeholders"]["cause"]
    assert placements.read_text() == before


async def reports_have_no_secret(kit, home, feed):
    for how in ("fault", "exit"):
        pid = await home.sandbox_pid("watchtower")
        await kit.error(home.call("watchtower.crash", by=how, also=" ".join(SECRETS)))
        await kit.replaced(home, pid, "watchtower")
    exited, fault = await feed.until(lambda it: it["crashes"][1:] and it["crashes"])

    assert fault["cause"] == {
        "key": "crash.bad_memory",
        "placeholders": {"signal": "SIGSEGV"},
    }
    assert re.search(r"watchtower/__init__.py:\d+ in crash", fault["report"])
    assert "watchtower: 1.0.0" in fault["report"]
    assert "it exited with code 3" in exited["report"]
    for secret in SECRETS:
        # An administrator sees it, as in Home Assistant's log.
        assert secret in exited["cause"]["placeholders"]["line"]
        assert secret not in exited["report"] + fault["report"] + fault["stack"]
    assert str(home.config_dir) not in fault["report"]


async def the_log_is_bounded(home, feed):
    await home.call("watchtower.patrol", times=KEPT_LINES + 20)
    await home.call("watchtower.patrol", say="x" * 10_000)
    await feed.until(lambda it: it["log"][-1]["text"] == "x" * KEPT_LINE_CHARS)
    numbers = [each["id"] for each in feed.state["log"]]
    assert numbers == sorted(set(numbers))
    later = await Feed.open(home, "subscribe_integration", integration="watchtower")
    assert len(await later.until(lambda it: it["log"])) == KEPT_LINES


async def bad_answers_change_nothing(kit, home):
    good, bad = ({"kind": "read", "value": e} for e in (" Light.* ", "no thing"))
    answer = {"integration": "watchtower", "allow": [good, bad]}
    assert (
        "no thing" in (await kit.error(home.ws("sandbox/answer", **answer)))["message"]
    )
    error = await kit.error(
        home.ws("sandbox/answer", integration="watchtowr", allow=[good])
    )
    assert error["translation_key"] == "misspelled_integration"

    async def held():
        listed = await home.ws("sandbox/grants", integration="watchtower")
        return listed["integrations"]["watchtower"]["grants"]

    assert await held() == {}
    await home.ws("sandbox/answer", integration="watchtower", allow=[good])
    assert await held() == {"read": ["light.*"]}
