"""The manifest. Main merges all integrations' matchers, and shows their links."""

from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from homeassistant.helpers.json import json_bytes

from sandbox_protocol.folders import nofollow

from ...access.grants.topics import check_filter
from ...ha.releases import vol
from ...model.limits import MAX_DISCOVERY_TOPICS, MAX_MANIFEST_BYTES
from .json_files import Refuse, load_object

MANIFEST = PurePath("manifest.json")
# Under its own key, main would subscribe to these topics whatever is granted.
MQTT_TOPICS = "sandbox_mqtt"

_LINK = vol.All(str, vol.Match(r"(?i)https?://|\Z"))
_SHAPES: dict[str, Any] = {
    "disabled integration_type iot_class name quality_scale version": str,
    "config_flow import_executor single_config_entry": bool,
    "documentation issue_tracker": _LINK,
    "after_dependencies categories connectivity dependencies": [str],
    "loggers requirements": [str],
    # One that raised in Bluetooth's manager would stop every device of the home.
    "bluetooth": [
        {
            "connectable": bool,
            "local_name": vol.All(str, vol.Match(r"[^*[]{3}|[^*[]*\Z")),
            "manufacturer_data_start": [vol.All(int, vol.Range(0, 255))],
            "manufacturer_id": int,
            "service_data_uuid": str,
            "service_uuid": str,
        }
    ],
    "dhcp": [{str: vol.Any(str, int, [int])}],
    "homekit": {str: [str]},
    "mqtt": vol.All([vol.All(str, check_filter)], vol.Length(max=MAX_DISCOVERY_TOPICS)),
    "preview_features": {str: {str: _LINK}},
    "ssdp": [{str: str}],
    "usb": [{str: vol.Any(str, [str])}],
    "zeroconf": [
        vol.Any(str, {vol.Required("type"): str, "properties": {str: str}, str: str})
    ],
}
_SCHEMAS = {
    key: vol.Schema(shape) for keys, shape in _SHAPES.items() for key in keys.split()
}


def text_in_manifest(folder: Path, key: str) -> str:
    """Return a value of a folder's manifest as text, or else "". This blocks."""
    with suppress(OSError, ValueError):
        content = nofollow.read_file(folder, MANIFEST, MAX_MANIFEST_BYTES)
        return str(load_object(content).get(key) or "")
    return ""


def check_manifest(content: bytes, domain: str, refuse: Refuse) -> bytes:
    """Return the manifest less any key of the wrong shape, or raise ValueError."""
    manifest = load_object(content)
    # Placement goes by the folder, and a manifest must not borrow another's place.
    if manifest.get("domain") != domain:
        raise ValueError(f"its domain is not {domain}, which is its folder's name")
    manifest.pop(MQTT_TOPICS, None)
    for key in sorted(manifest.keys() & _SCHEMAS.keys()):
        try:
            _SCHEMAS[key](manifest[key])
        except vol.Invalid:
            if manifest.pop(key):
                refuse(MANIFEST, f"only its key {key}, which is malformed")
    if topics := manifest.pop("mqtt", None):
        manifest[MQTT_TOPICS] = topics
    manifest.setdefault("name", domain)
    return json_bytes(manifest)
