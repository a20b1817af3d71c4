"""Puts a child's log records in main's log, and gives it main's log levels."""

from concurrent.futures import ThreadPoolExecutor
import logging
from pathlib import Path

import homeassistant
from homeassistant.const import EVENT_LOGGING_CHANGED
from homeassistant.core import Event

from sandbox_protocol.allowance import LogAllowance
from sandbox_protocol.limits import LOG_COUNT_SECONDS
from sandbox_protocol.messages import logs_pb2 as pb
from sandbox_protocol.text import one_line, printable

from ..limits import MAX_LOGGERS
from .base import Feature

_LOGGER = logging.getLogger(__name__)


class LogReceiver(Feature):
    """Logs each record under its own logger's name."""

    def register(self) -> None:
        """Take the child's records."""
        self._loggers: dict[str, logging.Logger] = {}
        self._allowance = LogAllowance()
        self._left_out = 0
        self._roots = (
            f"{Path(homeassistant.__file__).parent}/",
            f"{self.hass.config.config_dir}/",
        )
        # The system log blames the nearest Home Assistant code on the stack. In a
        # thread of its own there is none, so it uses the record's own file and line.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="SandboxLog")
        self.channel.on_push(pb.LogRecord, self._on_record)
        self.channel.on_push(pb.LogsLeftOut, lambda it: self._leave_out(it.count))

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
        self.channel.push(pb.LogLevels(levels=levels | {"": logging.root.level}))

    def _on_record(self, message: pb.LogRecord) -> None:
        logger = self._logger(one_line(message.logger))
        level = min(message.level, logging.CRITICAL)
        if not self._allowance.take():
            self._leave_out(1)
            return
        path = one_line(message.path, 500)
        for root in self._roots:
            path = path.removeprefix(root)
        # Indented, so that no further line can pass for a record of its own.
        text = printable(message.message).replace("\n", "\n ")
        record = logging.LogRecord(
            logger.name, level, path, message.line, text, None, None
        )
        record.threadName = one_line(message.thread, 50)
        if message.traceback:
            record.exc_info = (None, None, None)
            record.exc_text = printable(message.traceback).replace("\n", "\n ")
        self._allowance.charge(len(text) + len(record.exc_text or ""))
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
            group = self.bridge.supervisor.group
            _LOGGER.warning(
                "Left out %d log records of sandbox %s", self._left_out, group
            )
            self._left_out = 0
