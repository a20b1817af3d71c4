"""Lets a child read and write its own statistics in main's recorder.

Those are the ones named `<its domain>:...`, and those of its entities. It may also
read those that a grant of history covers. To a query, any other does not exist.
"""

import asyncio
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

from homeassistant.components.recorder import (
    DOMAIN as RECORDER,
    get_instance,
    statistics,
)
from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event, HomeAssistant, valid_entity_id

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.shared_home import statistics_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.tables.statistics import QUERIES
from sandbox_protocol.text import one_line

from ...model.limits import (
    MAX_QUEUED_ROWS,
    MAX_STATISTICS,
    MAX_STATISTICS_QUERIES,
    ROWS_PER_CHANGE,
)
from ..base import Feature
from ..lifecycle.set_up_searches import SetUpSearches
from .statistics_changes import CHANGES, ids_in


class StatisticsBridge(Feature):
    """Main's half of the recorder."""

    _searches = needs(SetUpSearches)

    def register(self) -> None:
        """Take the child's queries and changes."""
        self._written: set[str] = set()
        self._queued_rows = 0
        self._readers = asyncio.Semaphore(MAX_STATISTICS_QUERIES)
        self.peer.on_call(pb.QueryStatistics, self._async_query)
        self.peer.on_call(pb.ChangeStatistics, self._async_change)
        self.peer.on_call(pb.AwaitRecorder, self._async_await)

    def start(self) -> None:
        """Tell the child when there is a recorder."""
        if RECORDER in self.hass.config.components:
            self.peer.push(pb.RecorderLoaded())
        else:
            self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    def _on_loaded(self, event: Event[Any]) -> None:
        if event.data["component"] == RECORDER:
            self.peer.push(pb.RecorderLoaded())

    def own_of(self, statistic_ids: Iterable[object]) -> list[str]:
        """Return those of the ids that are the child's."""

        def is_own(statistic_id: str) -> bool:
            if statistics.valid_statistic_id(statistic_id):
                return self.authority.owns_namespace(statistic_id.partition(":")[0])
            return _is_entity(statistic_id) and self.authority.owns_entity(statistic_id)

        return [e for e in statistic_ids if isinstance(e, str) and is_own(e)]

    def _foreign(self, statistic_ids: Collection[str], integration: str) -> set[str]:
        """Return the ids that are someone else's, and name them to the user."""
        foreign = set(statistic_ids).difference(self.own_of(statistic_ids))
        if hosted := self.integrations.get(integration):
            for each in sorted(map(str, foreign)):
                hosted.gaps.async_add("using the statistic", one_line(each))
        return foreign

    def _readable(self, statistic_ids: Collection[str]) -> list[str]:
        own = set(self.own_of(statistic_ids))
        scope = self.authority.scope(Kind.HISTORY)
        return [
            each
            for each in statistic_ids
            if each in own
            or scope.is_everything
            or (_is_entity(each) and scope.has_entity(each))
        ]

    def _refused(self, statistic_ids: Collection[str], integration: str) -> set[str]:
        """Return the ids that may not be read, and ask for those of entities."""
        refused = set(statistic_ids).difference(self._readable(statistic_ids))
        entity_ids = set(filter(_is_entity, refused))
        if integration in self.integrations:
            for each in sorted(entity_ids):
                self._searches.ask(integration, Kind.HISTORY, each)
        self._foreign(refused - entity_ids, integration)
        return refused

    async def _async_query(self, request: pb.QueryStatistics) -> Value:
        name = request.function
        if name not in QUERIES:
            raise ProtocolError(f"{one_line(name)} is no query of statistics")
        arguments = self.values.decode_dict(request.arguments)
        if "statistic_id" in arguments:
            if self._refused([arguments["statistic_id"]], request.integration):
                return self.answer({})
        elif (named := arguments.get("statistic_ids")) is not None:
            refused = self._refused(named, request.integration)
            arguments["statistic_ids"] = set(named) - refused
        elif name == "statistics_during_period":
            # Or the database would be read whole, only to be filtered.
            known = await self._async_run("get_metadata", {})
            arguments["statistic_ids"] = set(self._readable(known))
        result = await self._async_run(name, arguments)
        if "statistic_id" not in arguments:
            result = self._readable_part(result)
        elif not self._readable([arguments["statistic_id"]]):
            result = {}
        return await self.hass.async_add_executor_job(self.answer, result)

    async def _async_run(self, name: str, arguments: dict[str, Any]) -> Any:
        run = partial(getattr(statistics, name), self.hass, **arguments)
        return await self.async_read(run)

    async def async_read(self, run: partial[Any]) -> Any:
        """Run a query of the recorder, in turn with the child's others."""
        # Giving up does not free the recorder's thread, so it must not free the place.
        await self._readers.acquire()
        job: asyncio.Future[Any] = self.hass.async_create_task(self._async_job(run))
        job.add_done_callback(lambda _: self._readers.release())
        return await asyncio.shield(job)

    async def _async_job(self, run: partial[Any]) -> Any:
        if run.func.__name__.startswith("async_"):
            return await run()
        return await get_instance(self.hass).async_add_executor_job(run)

    def _readable_part(self, result: list[dict[str, Any]] | dict[str, Any]) -> Any:
        if isinstance(result, dict):
            return {each: result[each] for each in self._readable(result)}
        readable = set(self._readable([each["statistic_id"] for each in result]))
        return [each for each in result if each["statistic_id"] in readable]

    async def _async_change(self, request: pb.ChangeStatistics) -> None:
        change = CHANGES[request.kind]
        arguments = change.validate(self.values.decode_dict(request.arguments))
        named = ids_in(arguments)
        if foreign := self._foreign(named, request.integration):
            raise ProtocolError(f"{one_line(min(foreign))} is not this sandbox's")
        if request.kind == request.KIND_IMPORT:
            if len(self._written) >= MAX_STATISTICS and named[0] not in self._written:
                raise ProtocolError(f"A sandbox may write {MAX_STATISTICS} statistics")
            self._written.update(named)
        rows = ROWS_PER_CHANGE + len(arguments.get("rows", named))
        self._require_room(rows)
        change.queue(self.hass, **arguments)
        done = self._count_until_committed(rows)
        if request.wait:
            await asyncio.shield(done)

    def _require_room(self, rows: int) -> None:
        if self._queued_rows + rows > MAX_QUEUED_ROWS:
            raise ProtocolError(f"Over {MAX_QUEUED_ROWS} rows wait for the recorder")

    def _count_until_committed(self, rows: int) -> asyncio.Future[Any]:
        done = _when_committed(self.hass)
        self._queued_rows += rows
        done.add_done_callback(lambda _: self._release(rows))
        return done

    def _release(self, rows: int) -> None:
        self._queued_rows -= rows

    async def _async_await(self, _: pb.AwaitRecorder) -> None:
        # Its place in the recorder's queue outlasts a call that is cancelled.
        self._require_room(ROWS_PER_CHANGE)
        await asyncio.shield(self._count_until_committed(ROWS_PER_CHANGE))


def _when_committed(hass: HomeAssistant) -> asyncio.Future[None]:
    """Return a future for when the recorder has done all that it has been given."""
    future: asyncio.Future[None] = hass.loop.create_future()

    def on_done() -> None:
        hass.loop.call_soon_threadsafe(future.set_result, None)

    # A change of nothing holds a place in the queue. `async_block_till_done` returns
    # at once when that is empty, although the task just taken from it may still run.
    get_instance(hass).async_update_statistics_metadata("", on_done=on_done)
    return future


def _is_entity(statistic_id: object) -> bool:
    return isinstance(statistic_id, str) and valid_entity_id(statistic_id)
