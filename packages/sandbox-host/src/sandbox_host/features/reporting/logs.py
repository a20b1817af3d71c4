"""Puts a child's log records in main's log, and gives it main's log levels."""

from concurrent.futures import ThreadPoolExecutor
import logging
from pathlib import Path

import homeassistant
from homeassistant.const import EVENT_LOGGING_CHANGED
from homeassistant.core import Event
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS

from sandbox_protocol.allowance import LogAllowance
from sandbox_protocol.limits import LOG_COUNT_SECONDS
from sandbox_protocol.messages.reporting import logs_pb2 as pb
from sandbox_protocol.text import one_line

from ...model.limits import MAX_LOGGERS
from ...util.log_guard import guard_log
from ..activity import Activity, LogLine
from ..base import Feature
from .log_authors import likely_authors, signed

_LOGGER = logging.getLogger(__name__)


def _keep(
    logger: logging.Logger, record: logging.LogRecord, kept: list[Activity]
) -> None:
    if logger.filter(record):
        line = LogLine.of(record)
        for activity in kept:
            activity.log.add(line)


class LogReceiver(Feature):
    """Logs each record, under a name that says who wrote it."""

    def register(self) -> None:
        """Take the child's records."""
        guard_log()
        self._loggers: dict[str, logging.Logger] = {}
        self._allowance = LogAllowance()
        self._left_out = 0
        self._roots = (
            f"{Path(homeassistant.__file__).parent}/",
            f"{self.group.there(Path(self.hass.config.config_dir))}/",
        )
        # The system log blames the nearest Home Assistant code on the stack. In a
        # thread of its own there is none, so it uses the record's own file and line.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="SandboxLog")
        self.peer.on_push(pb.LogRecord, self._on_record)
        self.peer.on_push(pb.LogsLeftOut, lambda it: self._leave_out(it.count))

    def start(self) -> None:
        """Send the levels, now and whenever they change."""
        self._send_levels()
        self.listen(EVENT_LOGGING_CHANGED, self._send_levels)

    async def async_close(self) -> None:
        """Write what is left."""
        self._count_left_out()
        await self.hass.async_add_executor_job(self._thread.shutdown)

    def _send_levels(self, _: Event | None = None) -> None:
        levels = {
            name: logger.level
            for name, logger in logging.root.manager.loggerDict.copy().items()
            if isinstance(logger, logging.Logger) and logger.level
        }
        self.peer.push(pb.LogLevels(levels=levels | {"": logging.root.level}))

    def _on_record(self, message: pb.LogRecord) -> None:
        if not self._allowance.take():
            self._leave_out(1)
            return
        packages = {each.package: each.libraries for each in self.integrations.values()}
        # Before `custom_components`, a copy's path says nothing.
        copies = (
            f"{self.group.there(each.folder.parents[1])}/"
            for each in self.integrations.values()
            if each.folder.parent.name == PACKAGE_CUSTOM_COMPONENTS
        )
        record = signed(message, self.group.name, packages, (*copies, *self._roots))
        self._allowance.charge(len(record.msg) + len(record.exc_text or ""))
        authors = likely_authors(message, packages) or packages
        kept = [e.activity for e in self.integrations.values() if e.package in authors]
        # The user's filters are on the logger that the child named.
        logger = self._logger(one_line(message.logger))
        self._thread.submit(_keep, logger, record, kept)
        # Not from a function of ours, which the system log would blame.
        self._thread.submit(logger.handle, record)

    def _logger(self, name: str) -> logging.Logger:
        if name not in self._loggers and len(self._loggers) < MAX_LOGGERS:
            self._loggers[name] = logging.getLogger(name)
        return self._loggers.get(name, _LOGGER)

    def _leave_out(self, count: int) -> None:
        if count and not self._left_out:
            self.hass.loop.call_later(LOG_COUNT_SECONDS, self._count_left_out)
        self._left_out += count

    def _count_left_out(self) -> None:
        if self._left_out:
            group = self.group.name
            _LOGGER.warning(
                "Left out %d log records of sandbox %s", self._left_out, group
            )
            self._left_out = 0
