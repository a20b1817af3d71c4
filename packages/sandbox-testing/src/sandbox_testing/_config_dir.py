"""Lay out the configuration folder of a home before its first start."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
import json
from pathlib import Path
import re
import shutil
from typing import Any

HOST = "127.0.0.1"
PROBE = "home_probe"

_CORE_SECTION = """\
homeassistant:
  name: Home
  latitude: 39.7392
  longitude: -104.9903
  elevation: 1609
  time_zone: America/Denver
  unit_system: us_customary
  country: US
  currency: USD
  language: en
"""


def lay_out(
    config_dir: Path,
    *,
    port: int,
    http: Mapping[str, Any],
    sandboxes: Mapping[str, str] | None,
    custom_components: Iterable[Path],
    configuration: str,
) -> None:
    """Write everything that a home needs. The folder may be an earlier home's."""
    config_dir.mkdir(parents=True, exist_ok=True)
    # Home Assistant would make this a moment after its first start, which restarts
    # each sandbox that may read there.
    (config_dir / "www").mkdir(exist_ok=True)
    sections = {"homeassistant": _CORE_SECTION, PROBE: f"{PROBE}:\n"}
    # Whatever is there before the sandbox stays on main, so the sandbox goes first.
    if sandboxes is not None:
        _hass_sandbox("install", config_dir)
        _copy_bytecode(config_dir / "custom_components" / "sandbox")
        sections["sandbox"] = "sandbox:\n"
    else:
        # So that twins can share a configuration that has settings for the sandbox.
        configuration = re.sub(r"(?m)^sandbox\s*:.*(\n[ \t].*)*", "", configuration)

    _copy_integration(Path(__file__).with_name("_probe"), config_dir, PROBE)
    for source in custom_components:
        _copy_integration(source, config_dir, source.name)
    if sandboxes is not None:
        for domain, group in {PROBE: "main", **sandboxes}.items():
            _hass_sandbox("assign", config_dir, domain, group)

    defaults = "".join(
        text
        for key, text in sections.items()
        if not re.search(rf"^{key}\s*:", configuration, re.MULTILINE)
    )
    (config_dir / "configuration.yaml").write_text(f"{defaults}{configuration}\n")

    # `http:` in YAML is only a trial, undone by a restart after five minutes. The
    # first version of the store migrates to a configuration that counts as confirmed.
    server = {"server_host": [HOST], "server_port": port, **http}
    _write_store(config_dir, "http", 1, server)
    if not _store(config_dir, "onboarding").exists():
        # Left to run, these steps add integrations that use the internet.
        skipped = ["core_config", "analytics", "integration"]
        _write_store(config_dir, "onboarding", 4, {"done": skipped})


def has_owner(config_dir: Path) -> bool:
    """Return whether onboarding has created the first user."""
    onboarding = json.loads(_store(config_dir, "onboarding").read_text())
    return "user" in onboarding["data"]["done"]


def _hass_sandbox(command: str, config_dir: Path, *arguments: str) -> None:
    """Run a command in this process, which then imports Home Assistant only once."""
    function = getattr(import_module("sandbox_host.admin.cli"), command)
    try:
        function(config_dir, *arguments)
    except Exception as err:
        invocation = " ".join([command, *arguments])
        raise AssertionError(f"hass-sandbox {invocation} failed: {err}") from err


def _copy_bytecode(folder: Path) -> None:
    """Spare each home a second of compiling. Python checks that a file is current."""
    bundle = import_module("sandbox_host.util.bundle")
    targets = {"sandbox_host": folder} | {
        name: folder / bundle.FOLDER / root / name
        for name, root in bundle.ROOTS.items()
    }
    for name, target in targets.items():
        source = Path(import_module(name).__path__[0])
        for caches in source.rglob("__pycache__"):
            # Another process may be writing there.
            with suppress(OSError):
                shutil.copytree(caches, target / caches.relative_to(source))


def _copy_integration(source: Path, config_dir: Path, domain: str) -> None:
    shutil.copytree(
        source,
        config_dir / "custom_components" / domain,
        ignore=shutil.ignore_patterns("__pycache__"),
        dirs_exist_ok=True,
    )


def _store(config_dir: Path, key: str) -> Path:
    return config_dir / ".storage" / key


def _write_store(config_dir: Path, key: str, version: int, data: Any) -> None:
    path = _store(config_dir, key)
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"key": key, "version": version, "data": data}))
