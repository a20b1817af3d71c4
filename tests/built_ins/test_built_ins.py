"""Built-in integrations that need no hardware, as a new user would try them."""

from datetime import UTC, datetime
import os
import signal

from aiohttp import web
from aiohttp.test_utils import TestServer
import pytest

from sandbox_testing import eventually

FEED = """\
<rss version="2.0"><channel><title>News</title>
<item><title>Thaw</title><link>http://127.0.0.1/thaw</link>
<pubDate>Mon, 30 Apr 2018 15:10:00 +0000</pubDate></item>
</channel></rss>
"""
CALENDAR = """\
BEGIN:VCALENDAR
VERSION:2.0
PRODID:bins
BEGIN:VEVENT
UID:paper
DTSTAMP:20200101T000000Z
DTSTART:20900101T170000Z
DTEND:20900101T180000Z
RRULE:FREQ=DAILY;COUNT=2
SUMMARY:Paper
END:VEVENT
END:VCALENDAR
"""
JANUARY = {"start_date_time": "2090-01-01 00:00", "end_date_time": "2090-02-01 00:00"}


@pytest.fixture
async def site():
    """Serve a feed and a calendar on loopback, and give the address."""

    async def serve(request):
        if request.path == "/feed":
            return web.Response(text=FEED, content_type="application/rss+xml")
        if request.path == "/bins":
            return web.Response(text=CALENDAR, content_type="text/calendar")
        raise web.HTTPNotFound

    app = web.Application()
    app.router.add_get("/{name}", serve)
    async with TestServer(app) as server:
        yield str(server.make_url(""))


async def add(home, see, domain, *inputs):
    """Walk a flow to its loaded entry, wherever placement puts the integration."""
    steps = await home.flow(domain, *inputs)
    see(f"{domain} flow", steps)
    await home.entry(domain)
    if home.sandboxed:
        await home.sandbox_pid(domain)
    return steps[-1]["result"]["entry_id"]


async def ask(home, action, entity_id, **data):
    answer = await home.call(action, return_response=True, entity_id=entity_id, **data)
    return answer[entity_id]


async def gaps(kit, home):
    return {
        each["issue_domain"]: each["translation_placeholders"]["gaps"]
        for each in (await kit.issues(home)).values()
    }


async def test_values_follow_flows_options_and_edits(kit):
    """Whatever could tick between the two homes is seen without its state."""
    steady = ("local_ip", "random", "uptime")
    ticking = ("islamic_prayer_times", "otp", "season", "tod", "worldclock", "zodiac")
    die = {"name": "Die", "minimum": 20, "maximum": 20}

    async def look(home, see, moment):
        for domain in (*steady, *ticking):
            snapshot = await home.snapshot(domain)
            if domain in ticking:
                snapshot["states"] = {
                    entity_id: sorted(state["attributes"])
                    for entity_id, state in snapshot["states"].items()
                }
            see(f"{domain} {moment}", snapshot)

    async def scenario(home, see):
        for domain in ("local_ip", "uptime", "zodiac"):
            await add(home, see, domain, {})
        see("second uptime", await home.flow("uptime"))
        see("no such season", await kit.error(home.flow("season", {"type": "wet"})))
        season = await add(home, see, "season", {"type": "meteorological"})
        secret = {"name": "Code", "token": "JBSWY3DPEHPK3PXP"}
        await add(home, see, "otp", secret | {"token": "1"}, secret)
        place = {"location": {"latitude": 21.4, "longitude": 39.8}}
        await add(home, see, "islamic_prayer_times", place)
        day = {"name": "Day", "after_time": "06:00:00", "before_time": "22:00:00"}
        await add(home, see, "tod", day)
        zone = {"time_zone": "Asia/Tokyo", "time_format": "%z"}
        clock = await add(home, see, "worldclock", zone)
        random = await add(home, see, "random", {"next_step_id": "sensor"}, die)
        await home.wait_for_state("sensor.die", "20")
        await home.wait_for_state("sensor.asia_tokyo", "+0900")
        await look(home, see, "at first")

        changed = await home.flow(clock, {"time_format": "%Z"}, kind="options")
        see("clock options", changed)
        await home.wait_for_state("sensor.asia_tokyo", "JST")
        await home.ws(
            "config/entity_registry/update",
            entity_id="sensor.die",
            new_entity_id="sensor.dice",
        )
        await home.request("POST", f"/api/config/config_entries/entry/{random}/reload")
        await home.wait_for_state("sensor.dice", "20")
        await home.ws("config_entries/disable", entry_id=season, disabled_by="user")
        await home.request("DELETE", f"/api/config/config_entries/entry/{clock}")
        await look(home, see, "after edits")
        if home.sandboxed:
            assert await gaps(kit, home) == {}

    seen = await kit.twin(scenario, "uptime")

    assert seen["second uptime"][0]["reason"] == "single_instance_allowed"
    assert seen["otp flow"][1]["errors"] == {"base": "invalid_token"}
    assert len(seen["islamic_prayer_times at first"]["states"]) == 7
    assert seen["season after edits"]["states"] == {}
    assert seen["worldclock after edits"]["entities"] == {}


async def test_lists_and_calendars_outlast_a_kill_and_a_restart(kit, site):
    domains = ("feedreader", "local_calendar", "local_todo", "remote_calendar")

    async def look(home, see, moment):
        for domain in (*domains, "holiday"):
            await home.entry(domain)
        see(f"chores {moment}", await ask(home, "todo.get_items", "todo.chores"))
        for name in ("bins", "family", "germany_bw"):
            events = await ask(
                home, "calendar.get_events", f"calendar.{name}", **JANUARY
            )
            see(f"{name} {moment}", events["events"])
        for domain in domains:
            see(f"{domain} {moment}", (await home.snapshot(domain))["entities"])

    async def scenario(home, see):
        news = await home.subscribe("subscribe_events", event_type="feedreader")
        await add(home, see, "feedreader", {"url": f"{site}/feed"})
        bins = {"calendar_name": "Bins", "url": f"{site}/bins"}
        await add(home, see, "remote_calendar", bins | {"url": f"{site}/gone"}, bins)
        await add(home, see, "holiday", {"country": "DE"}, {"province": "BW"})
        await add(home, see, "local_calendar", {"calendar_name": "Family"})
        await add(home, see, "local_todo", {"todo_list_name": "Chores"})
        see("news", [each["data"] for each in await eventually(lambda: news)])

        chores = {"entity_id": "todo.chores"}
        await home.call("todo.add_item", item="Sweep", due_date="2090-01-05", **chores)
        await home.call("todo.add_item", item="Dust", **chores)
        await home.call("todo.update_item", item="Sweep", status="completed", **chores)
        dust = (await home.ws("todo/item/list", **chores))["items"][1]
        await home.ws("todo/item/move", uid=dust["uid"], **chores)
        see("no item", await kit.error(home.ws("todo/item/move", uid="?", **chores)))
        await home.ws(
            "calendar/event/create",
            entity_id="calendar.family",
            event={
                "summary": "Swim",
                "dtstart": "2090-01-02T10:00:00",
                "dtend": "2090-01-02T11:00:00",
                "rrule": "FREQ=WEEKLY;COUNT=3",
            },
        )
        await look(home, see, "at first")

        if home.sandboxed:
            pid = await home.sandbox_pid("local_todo")
            os.kill(pid, signal.SIGKILL)
            await kit.replaced(home, pid, "local_todo")
        await look(home, see, "after a kill")
        await home.restart()
        await look(home, see, "after a restart")
        if home.sandboxed:
            assert await gaps(kit, home) == {}

    seen = await kit.twin(scenario, *domains, "holiday")

    assert [each["title"] for each in seen["news"]] == ["Thaw"]
    assert seen["remote_calendar flow"][1]["errors"] == {"base": "cannot_connect"}
    for moment in ("at first", "after a kill", "after a restart"):
        assert [
            (each["summary"], each["status"])
            for each in seen[f"chores {moment}"]["items"]
        ] == [("Dust", "needs_action"), ("Sweep", "completed")]
        assert [each["start"] for each in seen[f"family {moment}"]] == [
            f"2090-01-{day:02}T10:00:00-07:00" for day in (2, 9, 16)
        ]
        assert [
            datetime.fromisoformat(each["start"]) for each in seen[f"bins {moment}"]
        ] == [datetime(2090, 1, day, 17, tzinfo=UTC) for day in (1, 2)]
        assert [each["start"] for each in seen[f"germany_bw {moment}"]] == [
            "2090-01-01",
            "2090-01-06",
        ]
