"""An update goes wrong, and the user goes back to the version that worked."""

import asyncio
from functools import partial
import json
import shutil
import signal

from sandbox_testing import Home, eventually

INIT = """
import os

from homeassistant.config_entries import ConfigEntry, ConfigSubentry
from homeassistant.core import SupportsResponse
from homeassistant.exceptions import ConfigEntryNotReady
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.storage import Store
from tide_tables import HEIGHT

DOMAIN, EDITION, FAULT = {domain!r}, {edition}, {fault!r}

if FAULT == "import":
    import no_such_module

async def async_setup_entry(hass, entry):
    if entry.title == "offline":
        raise ConfigEntryNotReady("No answer")
    if FAULT == "crash":
        os.abort()
    store = Store(hass, 1, DOMAIN)

    async def tell(call):
        if call.data:
            await store.async_save(dict(call.data))
        return {{
            "code": (EDITION, HEIGHT),
            "entry": (entry.version, dict(entry.data), dict(entry.options)),
            "subentries": [each.title for each in entry.subentries.values()],
            "stores": (
                await store.async_load(),
                await Store(hass, 1, f"{{DOMAIN}}.new").async_load(),
            ),
        }}

    hass.services.async_register(
        DOMAIN, "tell", tell, supports_response=SupportsResponse.ONLY
    )
    await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])
    return True

async def async_migrate_entry(hass, entry):
    entries, new = hass.config_entries, {{"by": EDITION}}
    entries.async_update_entry(entry, version=EDITION, data=new, options=new)
    if entry.title == "offline":
        return True
    entries.async_add_subentry(
        entry, ConfigSubentry(data={{}}, subentry_type="a", title="new", unique_id=None)
    )
    await er.async_migrate_entries(
        hass, entry.entry_id, lambda _: {{"new_unique_id": str(EDITION)}}
    )
    devices = dr.async_get(hass)
    for device in dr.async_entries_for_config_entry(devices, entry.entry_id):
        identifiers = {{(DOMAIN, str(EDITION))}}
        devices.async_update_device(device.id, new_identifiers=identifiers)
    if FAULT == "migration":
        await entries.async_add(
            ConfigEntry(
                domain=DOMAIN, title="offline", source="user", data=new, options=new,
                version=EDITION, minor_version=1, unique_id=None, discovery_keys={{}},
                subentries_data=(),
            )
        )
    for key in (DOMAIN, f"{{DOMAIN}}.new"):
        await Store(hass, 1, key).async_save(new)
    return FAULT != "migration"
"""
FLOW = """
from homeassistant.config_entries import ConfigFlow

class Flow(ConfigFlow, domain={domain!r}):
    VERSION = {edition}

    async def async_step_user(self, user_input=None):
        title = "offline" if self._async_current_entries() else "online"
        return self.async_create_entry(title=title, data={{"password": "hunter2"}})
"""
SENSOR = """
from homeassistant.components.sensor import SensorEntity

class Height(SensorEntity):
    _attr_name = {domain!r}
    _attr_unique_id = "{edition}"
    _attr_native_value = {edition}
    _attr_device_info = dict(identifiers={{({domain!r}, "{edition}")}}, name="Gauge")

async def async_setup_entry(hass, entry, add):
    add([Height()])
"""
POWER_CUT = """
import os

_put_back = Snapshot.put_back

def _put_back_and_die(self):
    records = _put_back(self)
    if (cut := self._config_dir / "cut").exists():
        cut.unlink()
        os.kill(os.getpid(), 9)
    return records

Snapshot.put_back = _put_back_and_die
"""
FIRST = {
    "code": [1, 1],
    "entry": [1, {"password": "hunter2"}, {}],
    "subentries": [],
    "stores": [{"token": "first"}, None],
}


def install(root, edition, fault=None, needs="tide-tables<3", domain="tide"):
    manifest = {"domain": domain, "version": f"{edition}.0", "config_flow": True}
    shutil.rmtree(folder := root / domain, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "manifest.json").write_text(
        json.dumps(manifest | {"requirements": [needs]})
    )
    for name, text in (("__init__", INIT), ("config_flow", FLOW), ("sensor", SENSOR)):
        source = text.format(domain=domain, edition=edition, fault=fault)
        (folder / f"{name}.py").write_text(source)
    return folder


async def test_going_back(kit, index):
    index.add_wheel("tide_tables", "1.0", "HEIGHT = 1")
    home = Home(
        kit.directory / "home",
        sandboxes={"tide": "shore", "tide_pool": "shore"},
        custom_components=[
            install(kit.directory, 1, domain=each) for each in ("tide", "tide_pool")
        ],
        configuration="homeassistant:\n  auth_mfa_modules: []",
        skip_pip=False,
        env=index.env,
        forked=True,
    )
    root = home.config_dir / "custom_components"
    kept = home.config_dir / ".storage/sandbox.versions/tide"

    async def tell(domain="tide", **save):
        await home.entry(domain, timeout=90)
        return await home.call(f"{domain}.tell", return_response=True, **save)

    async def issue(name, cause=""):
        async def find():
            found = (await kit.issues(home)).get(f"{name}_tide")
            texts = found["translation_placeholders"] if found else {}
            return cause in texts.get("cause", "") and texts

        return await eventually(find, 90)

    async def rows():
        listed = await home.ws("config/entity_registry/list")
        fields = ("entity_id", "device_id")
        return [{k: e[k] for k in fields} for e in listed if e["platform"] == "tide"]

    async def second_disabled():
        entries = await home.ws("config_entries/get", domain="tide")
        disabled = [each["entry_id"] for each in entries if each["disabled_by"]]
        return len(disabled) == 2 and disabled[1]

    async def is_back(offer="code_declined"):
        assert await tell() == FIRST
        await home.wait_for_state(sensor["entity_id"], "1")
        assert await rows() == [sensor]
        entries = await home.ws("config_entries/get", domain="tide")
        assert {e["entry_id"] for e in entries if not e["disabled_by"]} == {*entry_ids}
        assert len(entries) == 3
        assert (await issue(offer))["integration"] == "tide"
        assert "update_failed_tide" not in await kit.issues(home)

    async with home:
        entry_ids = [(await home.flow("tide"))[-1]["result"]["entry_id"] for _ in "ab"]
        await home.flow("tide_pool")
        assert await tell(token="first") == FIRST
        [sensor] = await rows()
        error = await kit.error(home.ws("sandbox/go_back", integration="tide"))
        assert error["translation_key"] == "no_previous_version"
        error = await kit.error(home.call("sandbox.go_back", integration="Tyde"))
        assert "Did you mean tide?" in error["message"]
        move = await home.ws("sandbox/assign", integration="Tide pool", group="SHORE ")
        assert move["integrations"] == ["tide_pool"]
        assert [*(await home.ws("sandbox/info"))["groups"]] == ["shore"]

        # The previous manifest would be content with the new library.
        index.add_wheel("tide_tables", "2.0", "HEIGHT = 2")
        install(root, 2, "migration", "tide-tables==2.0")
        await home.call("sandbox.restart", integration="tide")
        offer = await issue("update_failed", "online")
        assert (offer["version"], offer["previous"]) == ("`2.0`", "`1.0`")
        await tell("tide_pool", token="since")
        await home.request("DELETE", f"/api/config/config_entries/entry/{entry_ids[1]}")
        assert (await kit.fix(home, "update_failed_tide"))["type"] == "create_entry"
        await is_back()
        assert (await tell("tide_pool"))["stores"][0] == {"token": "since"}
        [aside] = kept.glob("aside-*/stores/tide.new")
        assert json.loads(aside.read_text())["data"] == {"by": 2}

        # An automation's restart keeps to that choice. Only the user's word undoes it.
        pid = await home.sandbox_pid("tide")
        await home.call("sandbox.restart", integration="tide")
        await is_back()
        assert await home.sandbox_pid("tide") != pid
        for choose in (
            partial(home.ws, "sandbox/update", integration="tide"),
            partial(kit.fix, home, "code_declined_tide"),
        ):
            await choose()
            assert (await issue("update_failed", "online"))["version"] == "`2.0`"
            await home.ws("sandbox/go_back", integration="tide")
            # Each try has added an entry that the previous version cannot read.
            again = await eventually(second_disabled)
            await home.request("DELETE", f"/api/config/config_entries/entry/{again}")
            await is_back()

        # A backup is restored, which has no caches.
        await home.stop()
        shutil.rmtree(home.config_dir / ".cache/sandbox.code")
        install(root, 2, "migration", "tide-tables==2.0")
        path = root / "sandbox/loading/previous/snapshot_files.py"
        path.write_text(path.read_text() + POWER_CUT)
        await home.start()
        await is_back()

        # One broken version after another, the first by a start of Home Assistant.
        install(root, 3, "import")
        await home.restart()
        await issue("update_failed", "no_such_module")
        install(root, 4, needs="no-such-library")
        await home.call("sandbox.restart", integration="tide")
        await issue("update_failed", "no-such-library")
        install(root, 5, "crash")
        await home.call("sandbox.restart", integration="tide")
        assert (await issue("update_failed", "tide"))["previous"] == "`1.0`"

        # The power fails between the stores and the entries. By the next start, a
        # version has been downloaded whose manifest is refused.
        (home.config_dir / "cut").touch()
        asking = asyncio.create_task(home.ws("sandbox/go_back", integration=" Tide"))
        assert await home.wait_for_exit() == -signal.SIGKILL
        asking.cancel()
        await asyncio.gather(asking, return_exceptions=True)
        await home.stop()
        (root / "tide/manifest.json").write_text('{"domain": "other"}')
        await home.start()
        await is_back(offer="code_changed")

        # The entry that was offline before is not held against a version that works.
        install(root, 6)
        await home.call("sandbox.restart", integration="tide")
        assert (await tell())["code"] == [6, 1]

        async def has_judged_all():
            return len(json.loads((kept / "record").read_text())["data"]["health"]) == 3

        await eventually(has_judged_all, 90)
        assert not [each for each in await kit.issues(home) if each.endswith("_tide")]
        names = sorted(each.name.partition("-")[0] for each in kept.iterdir())
        assert names == ["aside", "previous", "record"]
        assert len([*home.config_dir.glob(".cache/sandbox.code/tide/*")]) == 2
        await home.sandbox_pid("tide")
        answer = await home.ws("sandbox/go_back", integration="tide")
        assert answer == {"group": "shore", "version": "1.0"}
