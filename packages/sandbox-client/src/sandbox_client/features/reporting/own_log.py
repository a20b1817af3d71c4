"""The sandbox's latest warnings and errors, where `system_log` keeps the home's.

Integrations put their own into their diagnostics.
"""

from collections import deque
import inspect
import logging
import re
import time
from typing import Any

from sandbox_protocol.messages.reporting.logs_pb2 import LogRecord

from ..shared_home.loops import NOTHING, wanted_by
from .gaps import GapReporter

KEY = "system_log"
# As many as Home Assistant keeps by default.
_MAX_RECORDS = 50
_SOURCE = re.compile(r".*?(?:/homeassistant/|/(?=custom_components/))")


class OwnLog:
    """Stands for the component's handler. The entries are made when they are wanted."""

    def __init__(self, gaps: GapReporter) -> None:
        """Start empty."""
        self._gaps = gaps
        self._latest: deque[tuple[float, LogRecord]] = deque(maxlen=_MAX_RECORDS)

    def add(self, record: LogRecord) -> None:
        """Keep a record. Any thread may call this."""
        self._latest.append((time.time(), record))

    @property
    def records(self) -> Any:
        """Return the entries, and report a caller that wants others' too."""
        from homeassistant.components import system_log  # noqa: PLC0415

        gaps, frame = self._gaps, (here := inspect.currentframe()) and here.f_back
        if frame and wanted_by(frame, gaps.context.hosted, lambda _: None) != NOTHING:
            gaps.report("direct access to", f"the integration {KEY}")
        store = system_log.DedupStore()
        for created, each in self._latest.copy():
            record = logging.LogRecord(
                each.logger,
                each.level,
                _SOURCE.sub("", each.path, count=1),
                each.line,
                each.message,
                None,
                None,
            )
            record.created = created
            entry = system_log.LogEntry(record, _SOURCE)
            entry.exception = each.traceback
            store.add_entry(entry)
        return store
