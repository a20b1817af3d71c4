"""Stands in for the recorder. Statistics and history are kept by main's.

Home Assistant's own functions check each write here, so they raise as they do locally.
"""

import asyncio
from collections.abc import Callable, Iterable
from contextvars import ContextVar, copy_context
from datetime import datetime
from functools import partial
from itertools import batched
import logging
import threading
from typing import TYPE_CHECKING, Any, NoReturn

from homeassistant.core import callback
from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.limits import STATISTICS_PER_MESSAGE
from sandbox_protocol.messages.shared_home import statistics_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.statistics import open_conditions, open_queries, open_recorder
from ...ha.releases import Undefined
from ..base import Feature
from ..reporting.gaps import GapReporter

if TYPE_CHECKING:
    from homeassistant.components.recorder.models import (
        StatisticData,
        StatisticMetaData,
    )

_LOGGER = logging.getLogger(__name__)

# A job in the executor may have none of its integration's code on the stack.
_SUBMITTER: ContextVar[str | None] = ContextVar("submitter", default=None)

type _Done = Callable[[], None] | None
type _Kind = pb.ChangeStatistics.Kind.ValueType


class StatisticsBridge(Feature):
    """Carries queries and changes to main."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Have a recorder once main has one."""
        self.channel.on_push(pb.RecorderLoaded, self._on_loaded)
        open_queries(self.values.allow)
        self.context.off.attempt("condition_durations", open_conditions)

    def _on_loaded(self, _: pb.RecorderLoaded) -> None:
        open_recorder(self.hass, RemoteRecorder(self), self)
        self.hass.config.components.add("recorder")

    def blame(self) -> str | None:
        """Return the integration that is using the recorder."""
        return _SUBMITTER.get() or self.gaps.blame()

    def report(self, name: str = "history in a condition") -> None:
        """Name a part of the recorder that does not cross."""
        self.gaps.report("using the recorder's", name, self.blame())

    def require_thread(self, function: str) -> None:
        """Raise in the event loop, as the recorder does."""
        if threading.get_ident() == self.hass.loop_thread_id:
            raise RuntimeError(
                f"Caught blocking call to {function} inside the event loop. Use"
                " homeassistant.components.recorder.get_instance(hass)"
                ".async_add_executor_job()"
            )

    def query(self, function: str, arguments: dict[str, Any]) -> Any:
        """Return main's answer to a query. This blocks."""
        self.require_thread(function)
        asking = self.async_ask(self._request(function, arguments))
        return asyncio.run_coroutine_threadsafe(asking, self.hass.loop).result()

    async def async_query(self, function: str, arguments: dict[str, Any]) -> Any:
        """Return main's answer to a query."""
        return await self.async_ask(self._request(function, arguments))

    def _request(self, function: str, arguments: dict[str, Any]) -> pb.QueryStatistics:
        return pb.QueryStatistics(
            integration=self.blame() or "",
            function=function,
            arguments=self.values.encode(arguments),
        )

    def change(self, kind: _Kind, on_done: _Done = None, **arguments: Any) -> None:
        """Queue a change on main. As locally, a failure is only logged."""
        given = {k: v for k, v in arguments.items() if v is not Undefined}
        request = pb.ChangeStatistics(
            integration=self.blame() or "",
            kind=kind,
            arguments=self.values.encode(given, lenient=True),
            wait=on_done is not None,
        )
        send = partial(
            self.hass.async_create_background_task,
            self._async_change(request, on_done),
            "statistics",
        )
        # The recorder's queue takes changes from any thread.
        if threading.get_ident() == self.hass.loop_thread_id:
            send()
        else:
            self.hass.loop.call_soon_threadsafe(send)

    async def _async_change(self, request: pb.ChangeStatistics, on_done: _Done) -> None:
        try:
            await self.channel.call(request)
        except Exception as err:  # noqa: BLE001
            who = request.integration or "a sandbox"
            _LOGGER.error("The recorder refused statistics of %s: %s", who, err)
        else:
            if on_done:
                await self.hass.async_add_executor_job(on_done)


class _Session:
    """Has what `session_scope` uses of a database session, and runs no statement."""

    def __init__(self, bridge: StatisticsBridge) -> None:
        self._bridge = bridge
        self.info: dict[str, Any] = {}

    def __getattr__(self, name: str) -> NoReturn:
        self._bridge.report("database")
        raise HomeAssistantError("A sandbox cannot read the recorder's database")

    def get_transaction(self) -> None:
        """Have nothing to commit."""

    def close(self) -> None:
        """Have nothing to close."""


class RemoteRecorder:
    """What `get_instance` returns. The methods are those of `Recorder`."""

    migration_in_progress = False
    migration_is_live = False

    def __init__(self, bridge: StatisticsBridge) -> None:
        """Stand for a recorder whose database is ready."""
        self._bridge = bridge
        self.hass = bridge.hass
        self.async_db_ready: asyncio.Future[bool] = self.hass.loop.create_future()
        self.async_db_ready.set_result(True)

    def __getattr__(self, name: str) -> NoReturn:
        """Name whatever else of the recorder's is asked for."""
        self._bridge.report(name)
        raise AttributeError(f"In a sandbox, the recorder has no {name}")

    def get_session(self) -> _Session:
        """Return a session for the functions of `history` that take one."""
        return _Session(self._bridge)

    @callback
    def async_add_executor_job[T](
        self, target: Callable[..., T], *args: Any
    ) -> asyncio.Future[T]:
        """Run a function that may query statistics or history."""
        context = copy_context()
        context.run(_SUBMITTER.set, self._bridge.blame())
        return self.hass.async_add_executor_job(lambda: context.run(target, *args))

    async def async_block_till_done(self) -> None:
        """Wait until main has committed the changes made so far."""
        await self._bridge.channel.call(pb.AwaitRecorder())

    @callback
    def async_import_statistics(
        self, metadata: StatisticMetaData, stats: Iterable[StatisticData], table: type
    ) -> None:
        """Add or replace rows. Without any, this still writes the metadata."""
        for rows in [*batched(stats, STATISTICS_PER_MESSAGE, strict=False)] or [()]:
            self._bridge.change(
                pb.ChangeStatistics.KIND_IMPORT,
                metadata=metadata,
                rows=list(rows),
                short_term=table.__name__ == "StatisticsShortTerm",
            )

    @callback
    def async_clear_statistics(
        self,
        statistic_ids: list[str],
        *,
        start_time: datetime | None = None,
        end_time: datetime | None = None,
        on_done: _Done = None,
    ) -> None:
        """Delete statistics, or their rows within a period."""
        if (start_time is None) != (end_time is None):
            raise ValueError("start_time and end_time must be provided together")
        self._bridge.change(
            pb.ChangeStatistics.KIND_CLEAR,
            on_done,
            statistic_ids=list(statistic_ids),
            # Older releases take no period.
            start_time=start_time or Undefined,
            end_time=end_time or Undefined,
        )

    @callback
    def async_update_statistics_metadata(
        self, statistic_id: str, *, on_done: _Done = None, **changes: Any
    ) -> None:
        """Rename a statistic, or relabel its unit."""
        self._bridge.change(
            pb.ChangeStatistics.KIND_UPDATE_METADATA,
            on_done,
            statistic_id=statistic_id,
            **changes,
        )

    @callback
    def async_adjust_statistics(
        self,
        statistic_id: str,
        start_time: datetime,
        sum_adjustment: float,
        adjustment_unit: str,
    ) -> None:
        """Shift a statistic's sums from a time on."""
        self._bridge.change(
            pb.ChangeStatistics.KIND_ADJUST,
            statistic_id=statistic_id,
            start_time=start_time,
            sum_adjustment=sum_adjustment,
            adjustment_unit=adjustment_unit,
        )

    @callback
    def async_change_statistics_unit(self, statistic_id: str, **units: Any) -> None:
        """Convert a statistic's rows to another unit."""
        self._bridge.change(
            pb.ChangeStatistics.KIND_CHANGE_UNIT, statistic_id=statistic_id, **units
        )
