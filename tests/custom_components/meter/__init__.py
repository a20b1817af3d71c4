"""Does with the recorder whatever `meter.run` names."""

import asyncio
from datetime import UTC, datetime, timedelta
from functools import partial

from homeassistant.components.recorder import get_instance, history, statistics
from homeassistant.components.recorder.db_schema import StatisticsShortTerm
from homeassistant.components.recorder.models import StatisticMeanType
from homeassistant.core import SupportsResponse
from homeassistant.helpers.recorder import session_scope

START = datetime(2020, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)


def metadata(statistic_id, **changes):
    return {
        "has_sum": True,
        "mean_type": StatisticMeanType.NONE,
        "name": "Use",
        "source": statistic_id.partition(":")[0] if ":" in statistic_id else "recorder",
        "statistic_id": statistic_id,
        "unit_class": "energy",
        "unit_of_measurement": "kWh",
    } | changes


async def write(hass, statistic_id, hours=3, naive=False, **changes):
    start = START.replace(tzinfo=None) if naive else START
    rows = [{"start": start + n * HOUR, "state": 1, "sum": n + 1} for n in range(hours)]
    add = (
        statistics.async_add_external_statistics
        if ":" in statistic_id
        else statistics.async_import_statistics
    )
    add(hass, metadata(statistic_id, **changes), rows)


async def write_short_term(hass, statistic_id):
    rows = [{"start": START + HOUR / 12, "sum": 0.5}]
    get_instance(hass).async_import_statistics(
        metadata(statistic_id), rows, StatisticsShortTerm
    )


async def read(hass, statistic_id):
    def in_thread():
        ids, end = {statistic_id}, START + 3 * HOUR
        known = statistics.get_metadata(hass, statistic_ids=ids)
        return {
            "last": statistics.get_last_statistics(
                hass, 1, statistic_id, True, {"sum"}
            ),
            "short": statistics.get_last_short_term_statistics(
                hass, 1, statistic_id, True, {"sum"}
            ),
            "rows": statistics.statistics_during_period(
                hass, START, end, ids, "hour", {"energy": "Wh"}, {"change"}
            ),
            "one": statistics.statistic_during_period(
                hass, START, end, statistic_id, {"change"}, None
            ),
            "metadata": [repr(sorted(each.items())) for _, each in known.values()],
            "listed": statistics.list_statistic_ids(hass, ids),
        }

    return await get_instance(hass).async_add_executor_job(in_thread)


async def list_all(hass):
    run = get_instance(hass).async_add_executor_job
    listed = await statistics.async_list_statistic_ids(hass)
    during = partial(statistics.statistics_during_period, hass, START, None)
    return [
        sorted(each["statistic_id"] for each in listed),
        sorted(await run(statistics.get_metadata, hass)),
        sorted(await run(during, None, "year", None, {"sum"})),
    ]


async def query_badly(hass):
    query = partial(
        statistics.get_metadata, hass, statistic_ids={"meter:use"}, statistic_type="sum"
    )
    return await get_instance(hass).async_add_executor_job(query)


async def until_done(hass, function, *args, **kwargs):
    done = asyncio.Event()
    function(*args, **kwargs, on_done=partial(hass.loop.call_soon_threadsafe, done.set))
    await done.wait()


async def clear(hass, statistic_id, wait=True):
    function = get_instance(hass).async_clear_statistics
    if wait:
        await until_done(hass, function, [statistic_id])
    else:
        function([statistic_id])


async def update(hass, statistic_id, **changes):
    statistics.async_update_statistics_metadata(hass, statistic_id, **changes)


async def adjust(hass, statistic_id):
    get_instance(hass).async_adjust_statistics(statistic_id, START + HOUR, 10, "kWh")


async def convert(hass, statistic_id):
    await statistics.async_change_statistics_unit(
        hass, statistic_id, new_unit_of_measurement="Wh", old_unit_of_measurement="kWh"
    )


def shown(state):
    if isinstance(state, dict):
        return {k: type(v).__name__ if k[0] == "l" else v for k, v in state.items()}
    order = [state.last_changed, state.last_updated]
    # The meter is polled, and so may have been reported again.
    if state.entity_id != "sensor.meter":
        order.append(state.last_reported)
    return {
        "class": type(state).__name__,
        "state": state.state,
        "attributes": state.attributes,
        "times": [sorted(set(order)).index(each) for each in order],
    }


async def read_history(hass, entity_ids):
    def in_thread():
        first, significant = entity_ids[0], history.get_significant_states
        with session_scope(hass=hass, read_only=True) as session:
            full = history.get_full_significant_states_with_session(
                hass, session, START, None, entity_ids, significant_changes_only=False
            )
        return {
            "full": full,
            "significant": significant(hass, START, entity_ids=entity_ids),
            "minimal": significant(
                hass, START, None, entity_ids, minimal_response=True
            ),
            "compressed": significant(
                hass, START, None, entity_ids, compressed_state_format=True
            ),
            "changes": history.state_changes_during_period(
                hass, START, None, first, no_attributes=True, descending=True, limit=2
            ),
            "last": history.get_last_state_changes(hass, 1, first),
        }

    found = await get_instance(hass).async_add_executor_job(in_thread)
    return {
        query: {name: list(map(shown, states)) for name, states in result.items()}
        for query, result in found.items()
    }


async def count_history(hass, entity_id, **options):
    query = partial(
        history.state_changes_during_period, hass, START, None, entity_id, **options
    )
    return len((await get_instance(hass).async_add_executor_job(query))[entity_id])


async def read_database(hass):
    def in_thread():
        with session_scope(hass=hass) as session:
            session.execute("SELECT * FROM states")

    await get_instance(hass).async_add_executor_job(in_thread)


async def has_recorder(hass):
    return "recorder" in hass.config.components


async def async_setup_entry(hass, entry):
    async def run(call):
        arguments = dict(call.data)
        try:
            result = await globals()[arguments.pop("deed")](hass, **arguments)
        except Exception as err:  # noqa: BLE001
            return {"result": f"{type(err).__name__}: {err}"}
        if await has_recorder(hass):
            # The empty task keeps the queue from looking done while one still runs.
            await until_done(hass, get_instance(hass).async_clear_statistics, [])
            await get_instance(hass).async_block_till_done()
        return {"result": result}

    hass.services.async_register(
        "meter", "run", run, supports_response=SupportsResponse.ONLY
    )
    await hass.config_entries.async_forward_entry_setups(entry, ["select", "sensor"])
