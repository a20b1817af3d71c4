"""`hass-sandbox install` and `uninstall`."""

from contextlib import suppress
from pathlib import Path
import re
import shutil
from tempfile import TemporaryDirectory

from homeassistant.config import YAML_CONFIG_FILE
from homeassistant.exceptions import HomeAssistantError

from .. import hook
from ..const import (
    DATA_FILES_FOLDER,
    MAIN,
    MOVES_FILE,
    PINS_FILE,
    PLACEMENTS_FILE,
    PRIVATE_FOLDER,
    REQUIREMENTS_FOLDER,
    SOURCES_FOLDER,
    STORES_FOLDER,
    TEMP_FOLDER,
)
from ..moving.journal import Journal
from ..moving.plan import make_plan
from ..placement import Placement, Placer, Reason
from .home import command_line, installed_folder, installed_version, is_running, stopped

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


def uninstall(config_dir: Path, bring_home: bool = False) -> str:
    """Remove the Sandbox integration from a config folder.

    Home Assistant must be stopped. This refuses while a sandbox has an integration,
    unless it is told to bring them all home.
    """
    target = installed_folder(config_dir)
    if not target.exists() and not hook.is_present(config_dir):
        raise HomeAssistantError(f"Sandbox is not installed in {config_dir}")
    _require_ours(target)
    with stopped(config_dir) as journal:
        lines = _empty_groups(config_dir, journal, bring_home)
        hook.remove(config_dir)
        if target.is_symlink():
            target.unlink()
        elif target.exists():
            shutil.rmtree(target)
        for name in (MOVES_FILE, PINS_FILE, PLACEMENTS_FILE):
            (config_dir / name).unlink(missing_ok=True)
    for name in (DATA_FILES_FOLDER, REQUIREMENTS_FOLDER, SOURCES_FOLDER, TEMP_FOLDER):
        shutil.rmtree(config_dir / name, ignore_errors=True)
    for name in (STORES_FOLDER, PRIVATE_FOLDER):
        for folder, _, _ in (config_dir / name).walk(top_down=False):
            with suppress(OSError):
                folder.rmdir()
    kept = [
        each for each in (STORES_FOLDER, PRIVATE_FOLDER) if (config_dir / each).exists()
    ]
    lines.append("Removed Sandbox.")
    if _is_configured(config_dir):
        lines.append(f"Take `sandbox:` out of {YAML_CONFIG_FILE}.")
    if kept:
        lines.append(f"What sandboxes once stored is still in {' and '.join(kept)}.")
    return "\n".join(lines)


def _empty_groups(config_dir: Path, journal: Journal, bring_home: bool) -> list[str]:
    """Move every sandboxed integration to main, all or none, and say what moved."""
    placer = Placer(config_dir)
    members = {
        domain: group
        for group, domains in placer.groups().items()
        for domain in domains
    }
    if not members:
        return []
    if not bring_home:
        listed = ", ".join(f"{name} (in {group})" for name, group in members.items())
        raise HomeAssistantError(
            f"Uninstalling would strand the data of {listed}. To move them to main"
            f" first, run {command_line(config_dir, 'uninstall', '--bring-home')}"
        )
    placements = dict.fromkeys(members, Placement(MAIN, Reason.ASSIGNED))
    plan = make_plan(placer, placements, journal.named)
    journal.carry_out(plan, placer)
    return plan.lines()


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
