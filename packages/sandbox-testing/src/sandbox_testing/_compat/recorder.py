"""A pytest plugin that writes what each test did, as lines of JSON.

The runner copies this file to where the suite's interpreter finds it. It imports
nothing of ours, and Home Assistant only after collection, because the test harness
must patch the clock before Home Assistant is imported. Set-ups are seen through
`sys.monitoring`, so a plain run has nothing replaced in it.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from fnmatch import fnmatchcase
import inspect
import json
import os
from pathlib import Path
import sys
from types import CodeType
from typing import Any

import pytest

# The runner's settings, as JSON: `record`, `workers` and `select`.
SETTINGS = "SANDBOX_COMPAT_RECORDER"
# Debug logs can run to many megabytes for one test.
MAX_SECTION_LENGTH = 100_000
# The two ids that Python reserves for no debugger, profiler or coverage tool.
_FREE_TOOL_IDS = (4, 3)

type _DomainOf = Callable[[Mapping[str, Any]], object]


def _settings() -> dict[str, Any]:
    settings: dict[str, Any] = json.loads(os.environ[SETTINGS])
    return settings


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """Spread the files over workers, if the suite has xdist and lets it load."""
    workers = _settings()["workers"]
    if workers > 1 and early_config.pluginmanager.has_plugin("xdist"):
        args[:0] = [f"--numprocesses={workers}", "--dist=loadfile"]


def pytest_configure(config: pytest.Config) -> None:
    """Watch wherever tests run, and write only where all their reports arrive."""
    settings = _settings()
    config.pluginmanager.register(_Watcher(settings["select"]))
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Writer(Path(settings["record"])))


def _set_ups() -> dict[CodeType, _DomainOf]:
    """Return the code that starts a set-up or a flow, and how to tell whose it is."""
    from homeassistant import config_entries, setup  # noqa: PLC0415

    def of_entry(manager: Any, entry_id: str) -> object:
        entry = manager.hass.config_entries.async_get_entry(entry_id)
        return entry and entry.domain

    starts: dict[Callable[..., Any], _DomainOf] = {
        # Entered for a component, an entry and a YAML platform alike.
        setup.async_start_setup: lambda args: args["integration"],
        config_entries.ConfigEntriesFlowManager.async_create_flow: (
            lambda args: args["handler_key"]
        ),
        config_entries.OptionsFlowManager.async_create_flow: (
            lambda args: of_entry(args["self"], args["handler_key"])
        ),
        config_entries.ConfigSubentryFlowManager.async_create_flow: (
            lambda args: of_entry(args["self"], args["handler_key"][0])
        ),
    }
    return {inspect.unwrap(start).__code__: of for start, of in starts.items()}


class _Watcher:
    """Selects tests, and notes on each report the domains set up so far."""

    def __init__(self, select: Sequence[str]) -> None:
        self._select = select
        self._domains: set[str] = set()

    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        if not self._select:
            return
        config.hook.pytest_deselected(
            items=[item for item in items if not self._is_selected(item.nodeid)]
        )
        items[:] = [item for item in items if self._is_selected(item.nodeid)]

    def _is_selected(self, node_id: str) -> bool:
        return any(
            node_id.startswith(pattern) or fnmatchcase(node_id, pattern)
            for pattern in self._select
        )

    def pytest_collection_finish(self) -> None:
        set_ups = _set_ups()

        def started(code: CodeType, _offset: int) -> None:
            caller = sys._getframe(1)  # noqa: SLF001
            if isinstance(domain := set_ups[code](caller.f_locals), str):
                # Not a StrEnum, which xdist cannot send.
                self._domains.add(str(domain))

        monitoring = sys.monitoring
        tool = next(id_ for id_ in _FREE_TOOL_IDS if monitoring.get_tool(id_) is None)
        monitoring.use_tool_id(tool, __name__)
        monitoring.register_callback(tool, monitoring.events.PY_START, started)
        for code in set_ups:
            monitoring.set_local_events(tool, code, monitoring.events.PY_START)

    def pytest_runtest_logstart(self) -> None:
        self._domains.clear()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self,
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        # xdist carries any attribute of a report to its controller.
        vars(report)["domains_set_up"] = sorted(self._domains)
        return report


class _Writer:
    """Writes each event at once, so that a crash leaves a record up to its place."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="ascii", buffering=1)

    def _write(self, event: str, **fields: object) -> None:
        self._file.write(json.dumps({"event": event, **fields}, default=str) + "\n")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._write("collected", ids=[item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._write("collected", ids=list(ids))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._write("uncollected", id=report.nodeid, **_explain(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._write("started", id=nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._write(
            "report",
            id=report.nodeid,
            outcome=report.outcome,
            phase=report.when,
            set_up=getattr(report, "domains_set_up", []),
            sandbox=dict(report.user_properties).get("sandbox"),
            **_explain(report),
        )

    def pytest_unconfigure(self) -> None:
        const = sys.modules.get("homeassistant.const")
        self._write("finished", home_assistant=getattr(const, "__version__", ""))
        self._file.close()


def _explain(report: pytest.TestReport | pytest.CollectReport) -> dict[str, str]:
    """Return why a test did not pass, and for a failure all that it printed."""
    if report.passed:
        return {}
    if isinstance(report.longrepr, tuple):
        return {"error": report.longrepr[2]}
    if hasattr(report, "wasxfail"):
        return {"error": f"Expected to fail: {report.wasxfail}"}
    text = report.longreprtext
    if crash := getattr(report.longrepr, "reprcrash", None):
        error = crash.message
    else:
        marked = [line[1:] for line in text.splitlines() if line.startswith("E ")]
        error = marked[0] if marked else text.strip().rpartition("\n")[2]
    sections = [(f"Failed in {report.when}", text), *report.sections]
    return {
        "error": error.strip()[:MAX_SECTION_LENGTH],
        "output": "".join(
            f"----- {title} -----\n{content[-MAX_SECTION_LENGTH:]}\n"
            for title, content in sections
        ),
    }
