"""Home Assistant takes whatever a flow has for its version."""

import json


async def test_a_version_that_is_no_whole_number(kit):
    async with kit.home("homebody") as home:
        await home.flow("homebody", {})
        await home.restart()
        await home.entry("homebody")
        await home.sandbox_pid("homebody")

    stored = json.loads((home.config_dir / ".storage/core.config_entries").read_text())
    [entry] = (e for e in stored["data"]["entries"] if e["domain"] == "homebody")
    assert (entry["version"], entry["minor_version"]) == ("1.0.0", 0.5)
