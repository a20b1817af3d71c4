"""Sends log records to main, and follows main's log levels."""

import logging
import threading

from homeassistant.const import EVENT_LOGGING_CHANGED

from sandbox_protocol.allowance import LogAllowance
from sandbox_protocol.messages.reporting import logs_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import printable

from ..base import Feature
from . import own_log
from .gaps import GapReporter

_FORMATTER = logging.Formatter()

# How soon main hears of records that were left out.
_COUNT_SECONDS = 1


class LogForwarder(Feature):
    """The child's only log handler."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Take every record of the process."""
        if not self.context.owns_process:
            # Its loggers are main's already.
            self.channel.on_push(pb.LogLevels, lambda _: None)
            return
        self._levels: dict[str, int] = {}
        self.channel.on_push(pb.LogLevels, self._on_levels)
        self._allowance = LogAllowance()
        self._left_out = 0
        self._lock = threading.RLock()
        self._own = self.hass.data[own_log.KEY] = own_log.OwnLog(self.gaps)
        logging.getLogger().addHandler(_Handler(self))
        logging.captureWarnings(True)

    def forward(self, record: logging.LogRecord) -> None:
        """Send a record. Any thread may call this."""
        if not self._may_send():
            return
        message = pb.LogRecord(
            logger=printable(record.name),
            level=record.levelno,
            message=printable(record.getMessage()),
            traceback=printable(_traceback(record)),
            path=printable(record.pathname),
            line=record.lineno or 0,
            thread=printable(record.threadName or ""),
        )
        self._allowance.charge(len(message.message) + len(message.traceback))
        if record.levelno >= logging.WARNING:
            self._own.add(message)
        if threading.get_ident() == self.hass.loop_thread_id:
            self.channel.push(message)
            if record.levelno >= logging.WARNING:
                # What was logged just before a crash is what explains it.
                self.channel.flush()
        else:
            self.hass.loop.call_soon_threadsafe(self.channel.push, message)

    def _may_send(self) -> bool:
        """Keep to main's rate here, or threads' records would pile up in the loop."""
        if self._allowance.take():
            return True
        with self._lock:
            if not self._left_out:
                loop = self.hass.loop
                loop.call_soon_threadsafe(loop.call_later, _COUNT_SECONDS, self._count)
            self._left_out += 1
        return False

    def _count(self) -> None:
        with self._lock:
            count, self._left_out = self._left_out, 0
        self.channel.push(pb.LogsLeftOut(count=count))

    def _on_levels(self, message: pb.LogLevels) -> None:
        levels = dict(message.levels)
        for name, level in (
            dict.fromkeys(self._levels, logging.NOTSET) | levels
        ).items():
            logging.getLogger(name).setLevel(level)
        self._levels = levels
        self.hass.bus.async_fire(EVENT_LOGGING_CHANGED)


class _Handler(logging.Handler):
    def __init__(self, forwarder: LogForwarder) -> None:
        super().__init__()
        self._forwarder = forwarder

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._forwarder.forward(record)
        except Exception:  # noqa: BLE001
            self.handleError(record)


def _traceback(record: logging.LogRecord) -> str:
    exception = _FORMATTER.formatException(record.exc_info) if record.exc_info else ""
    return "\n".join(filter(None, (exception, record.stack_info)))
