"""The built-in integrations that are placed in a sandbox use only what crosses."""

import ast
import re

from sandbox_host.access.grants.kinds import as_lists, from_lists
from sandbox_host.placement import rules
from sandbox_host.placement.links import LINKED, PLAYERS
from sandbox_host.placement.lists import (
    REACHES_INTO_MAIN,
    READS_ALLOWED,
    RIGHTS,
    WRITES_ALLOWED,
)
from sandbox_host.placement.placer import Placer
from sandbox_host.placement.rules import Reason

# Parsing only these is much faster than parsing whole files.
IMPORTS = re.compile(r"from homeassistant\.components\S* import (?:\([^)]*\)|.*)")

# Imports that need nothing of main: types, helpers, or a harmless question.
HARMLESS_IMPORTS = {"analytics", "device_automation", "logbook", "mjpeg", "onboarding"}

SIGNS = {
    "other integrations' states": (
        "async_track_state_change",
        "find_coordinates",
        " EVENT_STATE_CHANGED",
        "states.async_all",
        "EntitySelector",
        "TemplateSelector",
        "entityfilter",
        "render_complex",
    ),
    "other integrations' actions": ("services.async_call", "services.call"),
    "other integrations' intents": ("intent.async_handle(",),
    "tools outside a conversation": ("llm.async_get_api(",),
    "other integrations' pictures": ("camera.async_get_image(",),
    "its own streams": ("create_stream(", "register_webrtc_provider"),
    "a Bluetooth scanner": ("async_register_scanner(",),
    "main's database": ("get_instance(hass).db_url", "session_scope"),
    "main's users": ("hass.auth",),
    "main's web server": ("http.app", "web.WebSocketResponse"),
}
# These were found by reading: no one word in their code shows it.
BY_READING = {
    "google_assistant_sdk",
    "mcp_server",
    "asuswrt",
    "collection_image",
    "downloader",
    "energenie_power_sockets",
    "improv_ble",
    "keyboard_remote",
    "local_file",
    "nibe_heatpump",
    "nmap_tracker",
    "owntracks",
    "private_ble_device",
    "profiler",
    "sentry",
    "sftp_storage",
    "sql",
    "systemmonitor",
    "teslemetry",
}
# In these, a sign concerns only the integration's own entities and actions.
OWN_ONLY = {"comelit", "ifttt", "lifx", "purpleair"}


def first_sign(folder):
    """Return what an integration's code uses of main, if anything."""
    text = "".join(path.read_text() for path in sorted(folder.rglob("*.py")))
    imported = set()
    for statement in IMPORTS.findall(text):
        [node] = ast.parse(statement).body
        _, _, *below = node.module.split(".")
        imported.update(below[:1] or (each.name for each in node.names))
    signs = [sign for sign, marks in SIGNS.items() if any(m in text for m in marks)]
    if folder.name in OWN_ONLY:
        del signs[0]
    signs += sorted(imported - rules.CROSSING - HARMLESS_IMPORTS - {folder.name})
    return next(iter(signs), None)


def test_the_list_is_what_the_source_shows(tmp_path, monkeypatch):
    monkeypatch.setattr(rules, "REACHES_INTO_MAIN", {})
    placer = Placer(tmp_path)
    folders = filter(None, map(placer.find, sorted(placer.domains)))
    placed = [f for f in folders if placer.place_folder(f).reason is Reason.BUILT_IN]

    found = {f.name: sign for f in placed if (sign := first_sign(f))}

    assert len(placed) > 200
    assert {k: v for k, v in REACHES_INTO_MAIN.items() if k not in BY_READING} == {
        k: v for k, v in found.items() if k not in BY_READING
    }
    assert REACHES_INTO_MAIN.keys() >= BY_READING


def test_each_with_rights_has_valid_ones_and_a_sandbox_of_its_own(tmp_path):
    placed = Placer(tmp_path).place_all(RIGHTS)

    assert {k: v.group for k, v in placed.items()} == {
        each: PLAYERS if each in LINKED else f"built-in.{each}" for each in RIGHTS
    }
    for rights in RIGHTS.values():
        assert as_lists(from_lists(rights)) == {k: sorted(v) for k, v in rights.items()}


def test_each_placed_one_has_the_right_to_its_backups_and_modbus(tmp_path):
    placer = Placer(tmp_path)
    found = {}
    for folder in filter(None, map(placer.find, placer.domains)):
        if placer.place_folder(folder).reason in (Reason.BUILT_IN, Reason.OWN_RIGHTS):
            uses = placer.built_in_manifest(folder.name).get("dependencies", ())
            file = folder / "backup.py"
            if file.exists() and "async_get_backup_agents" in file.read_text():
                found[folder.name] = {"backups"}
            elif "modbus" in uses:
                found[folder.name] = {"modbus", *["modbus_serial"] * ("usb" in uses)}

    assert len(found) > 20
    assert {k: {*RIGHTS.get(k, {}).get("use", ())} for k in found} == found


def test_those_that_open_allowed_files_are_known(tmp_path):
    placer = Placer(tmp_path)
    folders = filter(None, map(placer.find, placer.domains))

    found = {
        folder.name
        for folder in folders
        if placer.place_folder(folder).reason in (Reason.BUILT_IN, Reason.OWN_RIGHTS)
        and any("is_allowed_path" in each.read_text() for each in folder.rglob("*.py"))
    }

    assert found == READS_ALLOWED | WRITES_ALLOWED
