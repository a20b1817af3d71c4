"""Statistics and history, in the real recorder."""

from contextlib import closing
import json
import os
import signal
import sqlite3

from tests.support import onlooker

from sandbox_host.model import limits

RECORDER = "recorder:\n  commit_interval: 0\n"
USE = "meter:use"
START = 1577836800.0
DOOR = "sensor.door"
PICTURE = "/api/camera_proxy/camera.door"


async def run(home, deed, statistic_id=None, **arguments):
    if statistic_id:
        arguments["statistic_id"] = statistic_id
    reply = await home.call("meter.run", return_response=True, deed=deed, **arguments)
    return reply["result"]


async def sums(home, statistic_id):
    found = await home.ws(
        "recorder/statistics_during_period",
        start_time="2019-01-01T00:00:00Z",
        statistic_ids=[statistic_id],
        period="hour",
    )
    return [row["sum"] for row in found.get(statistic_id, ())]


def recorded_attributes(home, entity_id):
    with closing(sqlite3.connect(home.config_dir / "home-assistant_v2.db")) as db:
        rows = db.execute(
            "SELECT shared_attrs FROM states JOIN states_meta USING (metadata_id)"
            " JOIN state_attributes USING (attributes_id)"
            " WHERE states_meta.entity_id = ?",
            [entity_id],
        )
        return [json.loads(text) for (text,) in rows]


async def check_gates(kit, home):
    """What a local integration may do, and a sandboxed one may not."""
    await home.ws(
        "recorder/import_statistics",
        metadata={
            "has_sum": True,
            "mean_type": 0,
            "name": None,
            "source": "other",
            "statistic_id": "other:use",
            "unit_class": "energy",
            "unit_of_measurement": "kWh",
        },
        stats=[{"start": "2020-01-01T00:00:00Z", "sum": 42}],
    )
    await run(home, "write", "other:use")
    await run(home, "write", "zone.home")
    await run(home, "clear", "other:use", wait=False)
    await run(home, "adjust", "other:use")
    await run(home, "update", "sensor.meter", new_statistic_id="sensor.stolen")
    assert await sums(home, "other:use") == [42]
    assert await sums(home, "zone.home") == []
    assert await sums(home, "sensor.meter") == [1000, 2000, 3000]
    assert not any((await run(home, "read", "other:use")).values())
    for listed in await run(home, "list_all"):
        assert {"meter:long", "sensor.meter"} <= set(listed)
        assert "other:use" not in listed
    assert "cannot read the recorder's database" in await run(home, "read_database")
    issue = (await kit.issues(home))["gaps_meter"]
    assert issue["translation_placeholders"]["gaps"].splitlines() == [
        "- `using the statistic other:use`",
        "- `using the statistic zone.home`",
        "- `using the statistic sensor.stolen`",
        "- `using the recorder's database`",
    ]


async def record_a_door(home):
    """Give main an entity with a past, whose attributes have a token."""
    for at, state in enumerate(("open", "open", "shut", "shut", "ajar")):
        count = 2 if at else 1
        attributes = {"count": count, "entity_picture": f"{PICTURE}?token=secret"}
        body = {"state": state, "attributes": attributes}
        await home.request("POST", f"/api/states/{DOOR}", body)
    await home.ws(
        "recorder/import_statistics",
        metadata={
            "has_sum": True,
            "mean_type": 0,
            "name": None,
            "source": "recorder",
            "statistic_id": DOOR,
            "unit_class": "energy",
            "unit_of_measurement": "kWh",
        },
        stats=[{"start": "2020-01-01T00:00:00Z", "sum": 9}],
    )
    await run(home, "has_recorder")


async def history(home, *entity_ids):
    return await run(home, "read_history", entity_ids=list(entity_ids))


async def check_no_history(kit, home):
    assert not any((await history(home, DOOR)).values())
    assert await history(home, "sensor.nothing") == await history(home, DOOR)
    both = await history(home, DOOR, "sensor.meter")
    assert list(both["full"]) == ["sensor.meter"]
    assert not any((await run(home, "read", DOOR)).values())
    assert not any(DOOR in listed for listed in await run(home, "list_all"))
    assert await kit.asks(home, "meter") == {"history": [DOOR]}


async def check_history_gates(kit, home):
    await kit.revoke(home, "meter", tokens=[DOOR])
    stripped = await history(home, DOOR)
    assert stripped["last"][DOOR][0]["attributes"]["entity_picture"] == PICTURE
    assert "secret" not in str(stripped)
    assert all(DOOR in listed for listed in await run(home, "list_all"))
    await run(home, "write", DOOR)
    assert await sums(home, DOOR) == [9]

    with closing(sqlite3.connect(home.config_dir / "home-assistant_v2.db")) as db, db:
        db.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ?)"
            " INSERT INTO states (metadata_id, state, last_updated_ts)"
            " SELECT metadata_id, i, ? + i FROM n, states_meta WHERE entity_id = ?",
            [limits.MAX_HISTORY_ROWS, START, DOOR],
        )
    assert "may read 100000 states" in await run(home, "count_history", entity_id=DOOR)
    assert await run(home, "count_history", entity_id=DOOR, limit=5) == 5

    await kit.revoke(home, "meter", history=[DOOR])
    await check_no_history(kit, home)


async def test_statistics(kit):
    async def scenario(home, see):
        entry_id = (await home.flow("meter"))[-1]["result"]["entry_id"]
        await run(home, "write", USE)
        await run(home, "write_short_term", USE)
        see("read", await run(home, "read", USE))
        see("unknown", await run(home, "read", "meter:unknown"))
        await run(home, "write", "sensor.meter")
        see("entity", await sums(home, "sensor.meter"))
        await run(home, "write", "meter:long", hours=2500)
        see("long", len(await sums(home, "meter:long")))
        see(
            "errors",
            [
                await run(home, "write", "meter:No good"),
                await run(home, "write", USE, source="other"),
                await run(home, "write", USE, naive=True),
                await run(home, "write", USE, unit_of_measurement="m"),
                await run(home, "update", USE, new_unit_of_measurement="Wh"),
                await run(home, "convert", "meter:unknown"),
                await run(home, "query_badly"),
            ],
        )
        await run(home, "adjust", USE)
        await run(home, "convert", "sensor.meter")
        see("converted", await sums(home, "sensor.meter"))
        await run(
            home, "update", USE, new_unit_class=None, new_unit_of_measurement="bits"
        )
        see("changed", await sums(home, USE))
        see("metadata", await home.ws("recorder/get_statistics_metadata"))
        await run(home, "clear", USE)
        see("cleared", await sums(home, USE))

        see("sensor", recorded_attributes(home, "sensor.meter"))
        see("select", recorded_attributes(home, "select.tariff"))
        see("shown", (await home.state("sensor.meter"))["attributes"])
        see("units", await onlooker.ask(home, "units"))

        source = {"type": "solar", "stat_energy_from": "meter:long"}
        source["config_entry_solar_forecast"] = [entry_id]
        await home.ws("energy/save_prefs", energy_sources=[source])
        see("solar", (await home.ws("energy/info"))["solar_forecast_domains"])
        see("forecast", (await home.ws("energy/solar_forecast"))[entry_id])

        await record_a_door(home)
        see("own history", await history(home, "sensor.meter"))
        if home.sandboxed:
            await check_gates(kit, home)
            await check_no_history(kit, home)
        await kit.grant(home, "meter", history=[DOOR], tokens=[DOOR])
        see("history", await history(home, DOOR, "sensor.meter"))
        see("granted", await run(home, "read", DOOR))
        see("no entity", await run(home, "count_history", entity_id=""))
        if home.sandboxed:
            await check_history_gates(kit, home)

    onlooker.install(kit.directory)
    seen = await kit.twin(
        scenario, "meter", configuration=f"{RECORDER}energy:\nonlooker:"
    )

    read = seen["read"]
    assert read["last"] == {
        USE: [{"start": START + 7200, "end": START + 10800, "sum": 3.0}]
    }
    assert read["short"][USE][0]["sum"] == 0.5
    assert [row["change"] for row in read["rows"][USE]] == [1000.0] * 3
    assert "<StatisticMeanType.NONE: 0>" in read["metadata"][0]
    assert read["listed"][0]["name"] == "Use"
    assert not any(seen["unknown"].values())
    assert seen["entity"] == [1, 2, 3]
    assert seen["long"] == 2500
    assert [each.partition(":")[0] for each in seen["errors"]] == [
        *["HomeAssistantError"] * 6,
        "ValueError",
    ]
    assert seen["changed"] == [1, 12, 13]
    assert seen["converted"] == [1000, 2000, 3000]
    assert seen["metadata"][0]["statistics_unit_of_measurement"] == "bits"
    assert seen["cleared"] == []
    assert seen["shown"]["noisy"] == 2
    assert seen["sensor"] == [{"friendly_name": "Meter", "kept": 1}]
    assert seen["select"] == [{"friendly_name": "Tariff"}]
    assert seen["units"] == {"sensor.meter": [[None, "kWh"], ["KWH", "kWh"]]}
    assert seen["own history"]["last"]["sensor.meter"][0]["state"] == "7"
    past = {query: found[DOOR] for query, found in seen["history"].items()}
    assert [each["state"] for each in past["full"]] == ["open", "open", "shut", "ajar"]
    assert past["full"][1] == {
        "class": "LazyState",
        "state": "open",
        "attributes": {"count": 2, "entity_picture": f"{PICTURE}?token=secret"},
        "times": [0, 1, 1],
    }
    assert past["minimal"][1] == {"state": "shut", "last_changed": "str"}
    assert [each["s"] for each in past["compressed"]] == ["open", "shut", "ajar"]
    assert [each["state"] for each in past["changes"]] == ["ajar", "shut"]
    assert past["changes"][1]["times"] == [0, 0, 1]
    assert seen["granted"]["last"][DOOR][0]["sum"] == 9
    assert seen["no entity"] == "ValueError: entity_id must be provided"
    assert seen["solar"] == ["meter"]
    assert seen["forecast"] == {"wh_hours": {"2020-01-01T12:00:00+00:00": 250}}


async def test_without_a_recorder(kit):
    async def scenario(home, see):
        await home.flow("meter")
        see("has", await run(home, "has_recorder"))
        see("write", await run(home, "write", USE))
        see("read", await run(home, "read", USE))

    seen = await kit.twin(scenario, "meter")

    assert seen["has"] is False
    assert seen["write"] == seen["read"] == "KeyError: 'recorder_instance'"


async def test_statistics_after_a_crash(kit):
    async with kit.home("meter", configuration=RECORDER) as home:
        await home.flow("meter")
        await run(home, "write", USE)
        os.kill(pid := await home.sandbox_pid("meter"), signal.SIGKILL)
        await kit.replaced(home, pid, "meter")

        assert (await run(home, "read", USE))["last"][USE][0]["sum"] == 3
