"""`pytest -p sandbox_testing`: runs an integration's own tests through the sandbox.

pytest loads this before the test harness, which must be the first to import Home
Assistant. So all that imports it waits until the tests have been collected.
"""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from . import mocks, options, stepping
from .tally import PROPERTY, Tally, Usage

if TYPE_CHECKING:
    from .bench import Bench
    from .lane import Lane

_BENCH: pytest.StashKey[Bench] = pytest.StashKey()
_LANE: pytest.StashKey[Lane] = pytest.StashKey()

pytest_addoption = options.add_to


def pytest_configure(config: pytest.Config) -> None:
    """Check the options, and begin to count."""
    config.addinivalue_line("markers", options.MARKER_HELP)
    options.Options.of(config)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Tally(), "sandbox_tally")


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    """Tell apart the mocks of test modules, which are about to be imported."""
    mocks.watch(session.config.rootpath)


@pytest.hookimpl(trylast=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    """Load both sides, while no test has patched anything or frozen time."""
    config = session.config
    if session.items and not config.option.collectonly:
        from .bench import Bench  # noqa: PLC0415

        config.stash[_BENCH] = bench = Bench(config)
        config.add_cleanup(bench.close)
        bench.prepare()
        stepping.watch(config, session.items)


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(
    fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
) -> Generator[None, Any, Any]:
    """Give the test's Home Assistant a sandbox."""
    result = yield
    item = request.node
    if (
        fixturedef.argname == "hass"
        and isinstance(item, pytest.Item)
        and _LANE not in item.stash
        and (lane := item.config.stash[_BENCH].lane_for(item, result))
    ):
        item.stash[_LANE] = lane
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Say what the test made of the sandbox. That travels back from xdist's workers."""
    report = yield
    lane = item.stash.get(_LANE, None)
    if lane and lane.skip_reason and (call.when == "call" or report.failed):
        report.outcome = "passed" if call.when == "teardown" else "skipped"
        report.longrepr = (
            str(item.path),
            (item.location[1] or 0) + 1,
            lane.skip_reason,
        )
    usage = lane.usage() if lane else Usage(routed=False, lent=[], asks=[], gaps=[])
    report.user_properties.append((PROPERTY, usage))
    if lane and report.failed and (lacking := [*usage["asks"], *usage["gaps"]]):
        report.sections.append(("Refused in the sandbox", "\n".join(lacking)))
    if lane and call.when == "call":
        lane.on_test_end()
    if lane and call.when == "teardown":
        lane.close()
        del item.stash[_LANE]
    return report
