"""Built-in integrations whose cloud is played by a server on loopback."""

from datetime import UTC, datetime, timedelta

from aiohttp import web
from aiohttp.test_utils import TestServer
import pytest
from tests.support import onlooker

from sandbox_testing import eventually

CONFIGURATION = """
recorder:
onlooker:
detour:
  url: %s
automation:
  - id: smog
    alias: Smog
    triggers: {trigger: state, entity_id: air_quality.old}
    actions: []
"""
FIRST_HOUR = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(2)


async def meter_values(request):
    """Have three hours at first, and two more for whoever asks from there on."""
    since, until = (
        datetime.fromisoformat(request.query[key]) for key in ("startTime", "endTime")
    )
    hours = [FIRST_HOUR + timedelta(hours=n) for n in range(5)]
    series = [
        {"startTime": each.isoformat(), "value": 1.5, "verified": True}
        for each in (hours if since > FIRST_HOUR else hours[:3])
        if since <= each < until
    ]
    point = {"meteringPointId": "707", "metervalue": {"timeSeries": series}}
    return web.json_response({"meteringpoints": [point]})


async def station(request):
    return web.json_response({"name": "Roof", "sensors": []})


@pytest.fixture
async def cloud():
    app = web.Application()
    app.router.add_get("/customer/metervalues/api/v1/metervalues", meter_values)
    app.router.add_get("/boxes/{id}", station)
    async with TestServer(app) as server:
        yield str(server.make_url(""))


async def sums(home, count):
    async def enough():
        found = await home.ws(
            "recorder/statistics_during_period",
            start_time=FIRST_HOUR.isoformat(),
            statistic_ids=["elvia:707_consumption"],
            period="hour",
        )
        rows = found.get("elvia:707_consumption", ())
        return len(rows) >= count and [row["sum"] for row in rows]

    return await eventually(enough)


async def reload(home, domain):
    entry_id = (await home.entry(domain))["entry_id"]
    await home.call("homeassistant.reload_config_entry", entry_id=entry_id)


async def test_statistics_references_and_analytics(kit, cloud):
    async def scenario(home, see):
        await home.wait_for_state("detour.url", cloud)
        await home.flow("elvia", {"api_token": "token"})
        see("first", await sums(home, 3))
        await reload(home, "elvia")
        see("more", await sums(home, 5))
        see("ids", await home.ws("recorder/list_statistic_ids"))

        await home.flow("opensensemap", {"station_id": "roof"})
        await onlooker.ask(home, "old_row", ["air_quality", "opensensemap", "roof"])
        await reload(home, "opensensemap")
        [issue] = (await kit.issues(home, "opensensemap")).values()
        see("issue", issue["translation_placeholders"])

        see("wled", await onlooker.ask(home, "omitted", "wled"))
        see("gaps", await kit.issues(home))

    onlooker.install(kit.directory)
    domains = ("detour", "elvia", "opensensemap", "wled")
    seen = await kit.twin(scenario, *domains, configuration=CONFIGURATION % cloud)

    assert seen["first"] == [1.5, 3.0, 4.5]
    assert seen["more"] == [1.5, 3.0, 4.5, 6.0, 7.5]
    assert seen["ids"][0]["name"] == "707 Consumption"
    assert seen["issue"] == {
        "entity_id": "air_quality.old",
        "items": "- [Smog](/config/automation/edit/smog)",
    }
    assert seen["wled"] is True
    assert seen["gaps"] == {}


async def test_a_dependency_on_a_recorder_that_the_home_lacks(kit, cloud):
    async def scenario(home, see):
        see("flow", await kit.error(home.flow("elvia")))
        see("recorder", "recorder" in (await home.ws("get_config"))["components"])

    seen = await kit.twin(
        scenario, "detour", "elvia", configuration=f"detour:\n  url: {cloud}"
    )

    assert seen["flow"] == {"status": 400, "body": "Failed dependencies recorder"}
    assert seen["recorder"] is False
