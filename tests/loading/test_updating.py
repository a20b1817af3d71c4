"""A custom integration is replaced, as HACS does it, while the home runs."""

from functools import partial
import json
import os
import shutil
import signal

import pytest

from sandbox_testing import Home, eventually

INIT = """
from importlib import import_module

from homeassistant.core import SupportsResponse

async def async_setup_entry(hass, entry):
    async def tell(call):
        late = await hass.async_add_executor_job(import_module, f"{{__name__}}.late")
        return {{"edition": late.EDITION, "entry": entry.version}}

    for name in ("tell", "only_{edition}"):
        hass.services.async_register(
            "tide", name, tell, supports_response=SupportsResponse.ONLY
        )
    await hass.config_entries.async_forward_entry_setups(entry, {platforms})
    return True

async def async_migrate_entry(hass, entry):
    hass.config_entries.async_update_entry(entry, version={edition})
    return True
"""
FLOW = """
from homeassistant.config_entries import ConfigFlow

class Flow(ConfigFlow, domain="tide"):
    VERSION = {edition}

    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Tide", data={{}})
"""
SENSOR = """
from homeassistant.components.sensor import SensorEntity
from tide_tables import HEIGHT

class Height(SensorEntity):
    _attr_name = "Height"
    _attr_native_value = HEIGHT

async def async_setup_entry(hass, entry, add):
    add([Height()])
"""
DIAGNOSTICS = """
async def async_get_config_entry_diagnostics(hass, entry):
    return {"level": "high"}
"""
TRIGGER = """
from homeassistant.helpers.trigger import Trigger

async def async_get_triggers(hass):
    return {"turned": Trigger}
"""


def trigger_files(field):
    described = {"turned": {"fields": {field: {"selector": {"text": None}}}}}
    return {"trigger.py": TRIGGER, "triggers.yaml": json.dumps(described)}


async def has_trigger_field(home, field):
    events = await home.subscribe("trigger_platforms/subscribe")
    await home.ws("get_config")
    return any(field in e.get("tide.turned", {}).get("fields", ()) for e in events)


def install(folder, edition, *, more=None, **manifest):
    more = more or {}
    manifest = {
        "domain": "tide",
        "version": f"{edition}.0",
        "config_flow": True,
    } | manifest
    files = {
        "manifest.json": json.dumps(manifest),
        "__init__.py": INIT.format(
            edition=edition, platforms=["sensor"] if "sensor.py" in more else []
        ),
        "config_flow.py": FLOW.format(edition=edition),
        "late.py": f"EDITION = {edition}",
        "services.yaml": f"tell:\n  fields:\n    field_{edition}: {{}}",
        "translations/en.json": json.dumps({"title": f"Tide {edition}"}),
    }
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "translations").mkdir(parents=True)
    for name, text in (files | more).items():
        (folder / name).write_text(text)
    return folder


async def shown(home):
    """Return the edition of the code, and of all that main has of it."""
    told = await home.call("tide.tell", return_response=True)
    [field] = (await home.ws("get_services"))["tide"]["tell"]["fields"]
    titles = await home.ws("frontend/get_translations", language="en", category="title")
    manifest = await home.ws("manifest/get", integration="tide")
    title = titles["resources"]["component.tide.title"]
    return {*told.values(), *map(int, (field[-1], title[-1], manifest["version"][0]))}


async def test_an_update_needs_no_restart_of_the_home(kit, index):
    index.add_wheel("tide_tables", "1.0", "HEIGHT = 7")
    home = Home(
        kit.directory / "home",
        sandboxes={},
        custom_components=[install(kit.directory / "tide", 1)],
        # Main itself would want a library for its default two-factor module.
        configuration="homeassistant:\n  auth_mfa_modules: []\ndiagnostics:",
        skip_pip=False,
        env=index.env,
        forked=True,
    )
    folder = home.config_dir / "custom_components/tide"
    async with home:
        # What has not run yet starts on the newest code.
        install(folder, 2)
        await home.flow("tide")
        await home.entry("tide")
        pid = await home.sandbox_pid("tide")

        shutil.rmtree(folder)
        assert await shown(home) == {2}
        for manifest, cause in (
            (None, "its folder is missing"),
            ({"domain": "other"}, "its domain is not tide"),
            ({"version": "what"}, "Home Assistant refuses it"),
        ):
            if manifest:
                install(folder, 9, **manifest)
            error = await kit.error(home.call("sandbox.restart", integration="tide"))
            assert cause in error["message"]
        assert await home.sandbox_pid("tide") == pid

        more = {"sensor.py": SENSOR, "diagnostics.py": DIAGNOSTICS, "repairs.py": ""}
        more |= trigger_files("ebb")
        install(folder, 3, more=more, requirements=["tide-tables==1.0"])
        os.kill(pid, signal.SIGKILL)
        await kit.replaced(home, pid, "tide")
        assert await shown(home) == {2}

        async def is_offered():
            return "code_changed_tide" in await kit.issues(home)

        await eventually(is_offered, 90)
        assert (await kit.fix(home, "code_changed_tide"))["type"] == "create_entry"
        await home.wait_for_state("sensor.height", "7", timeout=90)
        assert await shown(home) == {3}
        issues = await kit.issues(home)
        assert "code_changed_tide" not in issues
        late = issues["restart_for_update_tide"]["translation_placeholders"]
        assert late["platforms"] == "`repairs`"
        path = f"/api/diagnostics/config_entry/{(await home.entry('tide'))['entry_id']}"
        await eventually(partial(has_trigger_field, home, "ebb"))
        assert (await home.request("GET", path))["data"] == {"level": "high"}

        install(folder, 4, more=trigger_files("flood"), dependencies=["moon"])
        error = await kit.error(home.call("sandbox.restart", integration="tide"))
        assert "Move moon to its sandbox, custom.tide" in error["message"]
        await home.call("sandbox.assign", integration="moon", group="custom.tide")
        await home.call("sandbox.restart", integration="tide")
        assert await shown(home) == {4}
        assert "moon" in (await home.ws("get_config"))["components"]
        await eventually(partial(has_trigger_field, home, "flood"))

        install(folder, 5)
        await home.restart()
        await home.entry("tide")
        assert await shown(home) == {5}
        await home.sandbox_pid("tide")
        assert len([*home.config_dir.glob(".cache/sandbox.code/tide/*")]) == 2


HOARDER = """
from importlib import import_module
from pathlib import Path

from homeassistant.core import SupportsResponse

HERE = Path(__file__).resolve().parent

def hoard(by_config):
    cache = HERE / "cache.txt"
    cache.write_text((cache.read_text() if cache.exists() else "") + "x")
    late = import_module(f"{__name__}.late")
    seen = {
        "cache": (by_config / "cache.txt").read_text(),
        "edition": late.EDITION,
        "beside": (by_config / "late.py").read_text(),
    }
    try:
        (HERE / "late.py").write_text("EDITION = 0")
    except PermissionError:
        (HERE / "draft").write_text("EDITION = 0")
        (HERE / "draft").replace(HERE / "late.py")
        (HERE / "translations/en.json").write_text('{"title": "Mine"}')
        return seen

async def async_setup_entry(hass, entry):
    async def tell(call):
        by_config = Path(hass.config.path("custom_components/tide"))
        return await hass.async_add_executor_job(hoard, by_config)

    hass.services.async_register(
        "tide", "tell", tell, supports_response=SupportsResponse.ONLY
    )
    return True

async def async_migrate_entry(hass, entry):
    return True
"""


@pytest.mark.parametrize("mechanism", ["landlock", "namespaces"])
async def test_what_it_writes_beside_its_code_is_data(kit, mechanism):
    more = {"__init__.py": HOARDER}
    home = Home(
        kit.directory / "home",
        sandboxes={"tide": "first"},
        custom_components=[install(kit.directory / "tide", 1, more=more)],
        env={"HASS_SANDBOX_CONFINEMENT": mechanism},
    )
    folder = home.config_dir / "custom_components/tide"

    async def sees(cache, edition):
        await home.entry("tide")
        assert await home.call("tide.tell", return_response=True) == {
            "cache": cache,
            "edition": edition,
            "beside": f"EDITION = {edition}",
        }

    async with home:
        await home.flow("tide")
        if (await kit.group(home, "first"))["confinement"] != mechanism:
            pytest.skip(f"This machine does not offer {mechanism}")
        await sees("x", 1)
        await home.restart()
        await sees("xx", 1)
        assert not (folder / "cache.txt").exists()
        titles = await home.ws(
            "frontend/get_translations", language="en", category="title"
        )
        assert titles["resources"]["component.tide.title"] == "Tide 1"

        install(folder, 2, more=more)
        await home.call("sandbox.restart", integration="tide")
        await sees("xxx", 2)
        await home.ws("sandbox/assign", integration="tide", group="second")
        await sees("xxxx", 2)
        assert (
            home.config_dir / "sandbox/second/custom_components/tide/cache.txt"
        ).exists()
