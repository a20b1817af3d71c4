"""When a scan runs, given that it competes with a set-up for the processor."""

import asyncio
from types import SimpleNamespace

from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import HomeAssistant
import pytest

from sandbox_host.model import limits
from sandbox_host.supervision.needs import records
from sandbox_protocol.tables.findings import checked

BUSY, LOADED = ConfigEntryState.SETUP_IN_PROGRESS, ConfigEntryState.LOADED


@pytest.mark.parametrize(
    ("may_wait", "states", "looks"),
    [
        (True, [BUSY, BUSY, LOADED, LOADED], 3),
        (True, [BUSY] * 50, limits.MAX_SCAN_DELAYS),
        (False, [BUSY], 0),
    ],
    ids=["set-up ends", "set-up hangs", "a user waits"],
)
async def test_a_scan_gives_way_to_a_set_up(
    tmp_path, monkeypatch, may_wait, states, looks
):
    seen, scans = [], []

    def entries(_):
        seen.append(states[len(seen)])
        return [SimpleNamespace(state=LOADED), SimpleNamespace(state=seen[-1])]

    async def scan(*_):
        await asyncio.sleep(0)
        scans.append(len(seen))
        return checked({})

    monkeypatch.setattr(limits, "SCAN_DELAY_SECONDS", 0)
    monkeypatch.setattr(records, "async_scan", scan)
    hass = HomeAssistant(str(tmp_path))
    hass.config_entries = SimpleNamespace(async_entries=entries)
    kept = records.NeedRecords(hass, None)

    for _ in range(2):
        found = await kept.async_findings("acme", tmp_path / "acme", may_wait=may_wait)
        assert found == checked({})

    assert scans == [looks]
    assert len(seen) == looks
    await hass.async_stop(force=True)
