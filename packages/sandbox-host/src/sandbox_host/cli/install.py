"""`hass-sandbox install` and `uninstall`."""

from pathlib import Path
import re
import shutil
from tempfile import TemporaryDirectory

from homeassistant.config import YAML_CONFIG_FILE
from homeassistant.exceptions import HomeAssistantError

from .. import hook
from ..const import (
    MAIN,
    PLACEMENTS_FILE,
    PRIVATE_FOLDER,
    REQUIREMENTS_FOLDER,
    STORES_FOLDER,
)
from ..placement import Placer
from .home import (
    command_line,
    installed_folder,
    installed_version,
    is_running,
    require_stopped,
)

_SOURCE = Path(__file__).parent.parent


def install(config_dir: Path) -> str:
    """Add the Sandbox integration to a config folder, or upgrade it.

    Integrations that are already set up or installed stay where they are.
    """
    target = installed_folder(config_dir)
    _require_ours(target)
    is_upgrade = (target / "boot.py").is_file()
    Placer(config_dir).keep_what_is_on_main()
    target.parent.mkdir(exist_ok=True)
    # The old copy stays in place until the new one is complete.
    with TemporaryDirectory(dir=target.parent, prefix=".sandbox-") as staging:
        new = Path(staging, "new")
        shutil.copytree(_SOURCE, new, ignore=shutil.ignore_patterns("__pycache__"))
        if target.exists(follow_symlinks=False):
            target.rename(Path(staging, "old"))
        new.rename(target)
    hook.add(config_dir)

    done = "Upgraded Sandbox to" if is_upgrade else "Installed Sandbox"
    lines = [f"{done} {installed_version(config_dir)} in {target}."]
    if not (config_dir / YAML_CONFIG_FILE).exists():
        # A file of that one line would keep Home Assistant from writing its own.
        lines.append(
            f"There is no {YAML_CONFIG_FILE} here yet. Once Home Assistant has made"
            " one, add the line `sandbox:` to it."
        )
    elif not _is_configured(config_dir):
        lines.append(f"Add the line `sandbox:` to {YAML_CONFIG_FILE}.")
    verb = "Restart" if is_running(config_dir) else "Start"
    lines.append(
        f"{verb} Home Assistant to use it."
        if is_upgrade
        else f"{verb} Home Assistant. Integrations that you add from then on run in"
        " a sandbox where they can."
    )
    return "\n".join(lines)


def uninstall(config_dir: Path) -> str:
    """Remove the Sandbox integration from a config folder.

    Home Assistant must be stopped. This refuses while a sandbox has an integration.
    """
    target = installed_folder(config_dir)
    if not target.exists() and not hook.is_present(config_dir):
        raise HomeAssistantError(f"Sandbox is not installed in {config_dir}")
    _require_ours(target)
    require_stopped(config_dir)
    placer = Placer(config_dir)
    if groups := placer.groups():
        steps = "".join(
            f"\n  {domain} (in {group}): "
            + (
                "delete its entries in Home Assistant, then "
                if placer.entries[domain]
                else ""
            )
            + f"run {command_line(config_dir, 'assign', domain, MAIN)}"
            for group, domains in groups.items()
            for domain in domains
        )
        raise HomeAssistantError(
            f"Uninstalling would strand the data of these integrations:{steps}"
        )
    hook.remove(config_dir)
    if target.is_symlink():
        target.unlink()
    elif target.exists():
        shutil.rmtree(target)
    (config_dir / PLACEMENTS_FILE).unlink(missing_ok=True)
    shutil.rmtree(config_dir / REQUIREMENTS_FOLDER, ignore_errors=True)
    kept = [
        each for each in (STORES_FOLDER, PRIVATE_FOLDER) if (config_dir / each).exists()
    ]
    lines = ["Removed Sandbox."]
    if _is_configured(config_dir):
        lines.append(f"Take `sandbox:` out of {YAML_CONFIG_FILE}.")
    if kept:
        lines.append(f"What sandboxes once stored is still in {' and '.join(kept)}.")
    return "\n".join(lines)


def _is_configured(config_dir: Path) -> bool:
    path = config_dir / YAML_CONFIG_FILE
    return path.is_file() and bool(re.search(rb"(?m)^sandbox:", path.read_bytes()))


def _require_ours(target: Path) -> None:
    # Deleting the folder through version control leaves Python's caches behind.
    files = (each for each in target.rglob("*") if each.is_file())
    is_taken = target.is_file() or any(each.suffix != ".pyc" for each in files)
    if is_taken and not (target / "boot.py").is_file():
        raise HomeAssistantError(
            f"{target} holds something other than Sandbox. Move it away first"
        )
