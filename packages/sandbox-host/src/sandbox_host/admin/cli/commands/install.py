"""`hass-sandbox install` and `uninstall`."""

from compileall import compile_dir
from contextlib import suppress
from pathlib import Path
import re
import shutil
import sys
from tempfile import TemporaryDirectory

from homeassistant.config import YAML_CONFIG_FILE
from homeassistant.exceptions import HomeAssistantError

from ....model.const import IS_VENDORED
from ....model.pairings import load_pairings
from ....placement import hook
from ....placement.moving.leaving import kept_folders, leave, sandboxed
from ....placement.placer import Placer
from ..folder import assemble, has_bundled
from ..home import (
    command_line,
    installed_folder,
    installed_version,
    is_installed,
    is_running,
    stopped,
)


def install(config_dir: Path) -> str:
    """Add the Sandbox integration to a config folder, or upgrade it.

    Integrations that are already set up or installed stay where they are.
    """
    target = installed_folder(config_dir)
    _require_ours(target)
    is_upgrade = is_installed(config_dir)
    Placer(config_dir).keep_what_is_on_main()
    lacking = [] if IS_VENDORED else _replace(target)
    hook.add(config_dir)

    done = "Upgraded Sandbox to" if is_upgrade else "Installed Sandbox"
    place = config_dir if IS_VENDORED else target
    lines = [f"{done} {installed_version(config_dir)} in {place}."]
    lines += (
        f"{name} is not installed here, so the folder lacks it. Install it with this"
        " Python and run this again, or make every group external."
        for name in lacking
    )
    if not is_upgrade:
        lines.append(
            "To see and manage sandboxes, add Sandbox under Settings, Devices &"
            " services."
        )
    verb = "Restart" if is_running(config_dir) else "Start"
    lines.append(
        f"{verb} Home Assistant to use it."
        if is_upgrade
        else f"{verb} Home Assistant. Integrations that you add from then on run in"
        " a sandbox where they can."
    )
    return "\n".join(lines)


def _replace(target: Path) -> list[str]:
    """Keep the old copy until the new one is complete. Return what that lacks."""
    target.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".sandbox-") as staging:
        lacking = assemble(new := Path(staging, "new"))
        if lost := [name for name in lacking if has_bundled(target, name)]:
            raise HomeAssistantError(
                f"{lost[0]} is not installed here, and the upgrade would drop it."
                " Install it with this Python first"
            )
        if sys.dont_write_bytecode:
            # Else every start would compile all of it again, which takes seconds.
            compile_dir(new, quiet=2)
        if target.exists(follow_symlinks=False):
            target.rename(Path(staging, "old"))
        new.rename(target)
    return lacking


def uninstall(config_dir: Path, bring_home: bool = False) -> str:
    """Remove the Sandbox integration from a config folder.

    Home Assistant must be stopped. This refuses while a sandbox has an integration,
    unless it is told to bring them all home.
    """
    target = installed_folder(config_dir)
    has_traces = not IS_VENDORED and (target.exists() or hook.is_present(config_dir))
    if not (has_traces or is_installed(config_dir)):
        raise HomeAssistantError(f"Sandbox is not installed in {config_dir}")
    _require_ours(target)
    with stopped(config_dir) as journal:
        placer = Placer(config_dir)
        if (members := sandboxed(placer)) and not bring_home:
            listed = ", ".join(
                f"{each} (in {group})" for each, group in members.items()
            )
            raise HomeAssistantError(
                f"Uninstalling would strand the data of {listed}. To move them to main"
                f" first, run {command_line(config_dir, 'uninstall', '--bring-home')}"
            )
        remote = _remote_groups(config_dir)
        lines = leave(config_dir, journal)
        if target.is_symlink():
            target.unlink()
        elif target.exists():
            shutil.rmtree(target)
        with suppress(OSError):
            target.parent.rmdir()
    lines.append("Removed Sandbox.")
    lines += (f"Stop the client of sandbox {each} on its machine." for each in remote)
    if _is_configured(config_dir):
        lines.append(f"Take `sandbox:` out of {YAML_CONFIG_FILE}.")
    if kept := kept_folders(config_dir):
        lines.append(f"What sandboxes once stored is still in {' and '.join(kept)}.")
    return "\n".join(lines)


def _remote_groups(config_dir: Path) -> list[str]:
    # A damaged record must not keep anyone from leaving.
    with suppress(HomeAssistantError):
        return sorted(k for k, pairing in load_pairings(config_dir).items() if pairing)
    return []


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
