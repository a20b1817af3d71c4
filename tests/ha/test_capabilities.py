"""A release that changes what only some integrations need costs only those."""

from pathlib import Path
import re
import subprocess

import homeassistant
import pytest

from sandbox_client.features.lifecycle.capability_use import used_in
from sandbox_protocol.tables.capabilities import CAPABILITIES
from sandbox_testing import eventually

# Each with the capabilities that it costs.
RENAMED = {
    # Main finds these out.
    "_async_get_or_create_notifications": ["notifications"],
    "_encode_jwt": ["oauth"],
    # And this one only once there is a camera.
    "get_dynamic_camera_stream_settings": ["cameras", "own_streams", "webrtc"],
    # A child finds these out.
    "HomeAssistantRequest": ["cloud", "resources", "signatures", "web", "webhooks"],
    "_async_add_entities": ["fast_adding"],
    # Both do.
    "StatisticsShortTerm": ["history", "statistics"],
    # Neither needs these.
    "SynchronizeTask": [],
    "_async_admin_handler": [],
    "_platform_state": [],
    "pip_kwargs": [],
}


def refactor(folder, words):
    """Make a Home Assistant in which words are renamed. All else is linked to."""
    real, pattern = Path(homeassistant.__file__).parent, "|".join(words)
    grep = ["grep", "-rlwE", "--include=*.py", pattern, real]
    changed = set(map(Path, subprocess.check_output(grep, text=True).splitlines()))
    parents = {parent for each in changed for parent in each.parents}

    def mirror(source, target):
        if source in changed:
            text = re.sub(rf"\b({pattern})\b", r"\1_next", source.read_text())
            target.write_text(text)
        elif source in parents:
            target.mkdir(parents=True)
            for each in source.iterdir():
                if each.name != "__pycache__":
                    mirror(each, target / each.name)
        else:
            target.symlink_to(source)

    mirror(real, folder / real.name)
    return {"PYTHONPATH": str(folder)}


async def test_a_home_runs_with_several_capabilities_off(kit):
    env = refactor(kit.directory / "release", RENAMED)
    yaml = "recorder:\ndependent:\n"
    async with kit.home("gadget", "dependent", configuration=yaml, env=env) as home:
        await kit.main_job(home)
        await home.wait_for_state("sensor.dependent", "7")
        await home.sandbox_pid("dependent")

        async def named():
            issue = (await kit.issues(home))["gaps_dependent"]
            return "cameras" in issue["translation_placeholders"]["missed"] and issue

        issue = await eventually(named)
        assert (issue["translation_key"], issue["is_fixable"]) == ("changes", True)
        assert issue["translation_placeholders"]["missed"].splitlines() == [
            "- cameras",
            "- its own pages and files on the web server",
            "- reading and writing statistics",
        ]
        assert "gaps_gadget" not in await kit.issues(home)

        assert await home.state("camera.dependent") is None
        error = await kit.error(home.call("dependent.count"))
        assert "Until Sandbox is updated" in error["message"]
        assert "statistics" in error["message"]
        await home.call("dependent.erase")
        async with home.as_user() as guest:
            refused = await kit.error(guest.call("dependent.erase"))
        assert refused["message"] == "Unauthorized"

        warned = re.findall(r"WARNING .* do without (.*)\. A repair issue", home.log)
        off = [each for costs in RENAMED.values() for each in costs]
        assert sorted(warned) == sorted(CAPABILITIES[each].label for each in off)
        assert "unknown message" not in home.log


@pytest.mark.parametrize(
    ("name", "text", "used"),
    [
        ("sensor.py", "from homeassistant.components.sensor import Sensor", []),
        ("api.py", "import cloud, usb, paho.mqtt", []),
        ("manifest.json", '{"requirements": [], "iot_class": "cloud_push"}', []),
        ("manifest.json", '{"requirements": ["a"]}', ["requirements"]),
        ("manifest.json", '{"mqtt": ["a/#"]}', ["mqtt"]),
        ("a/b.py", "from homeassistant.components import http, mqtt", ["mqtt"]),
        ("a.py", "from homeassistant.components import (\n  x,\n  usb,\n)", ["usb"]),
        ("a.py", "from homeassistant.components.ssdp import SsdpChange", ["ssdp"]),
        ("a.py", "history.get_significant_states(hass)", ["history"]),
        ("diagnostics/__init__.py", "", ["diagnostics"]),
        ("device_tracker.py", "", ["trackers"]),
        ("README.md", "async_sign_path", []),
    ],
)
def test_a_use_is_told_from_the_files(tmp_path, name, text, used):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(text)

    assert sorted(used_in(tmp_path, CAPABILITIES)) == used
