"""`hass-sandbox install` and `uninstall`."""

from pathlib import Path
import shutil
from tempfile import TemporaryDirectory

from homeassistant.exceptions import HomeAssistantError

from .. import hook
from ..const import PLACEMENTS_FILE, PRIVATE_FOLDER, REQUIREMENTS_FOLDER, STORES_FOLDER
from ..placement import Placer
from .home import installed_folder, is_running, require_stopped

_SOURCE = Path(__file__).parent.parent


def install(config_dir: Path) -> str:
    """Add the Sandbox integration to a config folder, or upgrade it.

    Integrations that are already set up or installed stay where they are.
    """
    target = installed_folder(config_dir)
    _require_ours(target)
    placer = Placer(config_dir)
    placer.keep_what_is_on_main()
    target.parent.mkdir(exist_ok=True)
    # The old copy stays in place until the new one is complete.
    with TemporaryDirectory(dir=target.parent, prefix=".sandbox-") as staging:
        new = Path(staging, "new")
        shutil.copytree(_SOURCE, new, ignore=shutil.ignore_patterns("__pycache__"))
        if target.exists():
            target.rename(Path(staging, "old"))
        new.rename(target)
    hook.add(config_dir)
    verb = "Restart" if is_running(config_dir) else "Start"
    return (
        f"Installed Sandbox in {target}.\n"
        f"Add the line `sandbox:` to configuration.yaml. {verb} Home Assistant,"
        " and integrations that you add from then on run in a sandbox where they can."
    )


def uninstall(config_dir: Path) -> str:
    """Remove the Sandbox integration. This refuses while a sandbox has an integration."""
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
            + f"run `hass-sandbox assign {domain} main`"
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
    return "Removed Sandbox. Take `sandbox:` out of configuration.yaml." + (
        f"\nWhat sandboxes once stored is still in {' and '.join(kept)}."
        if kept
        else ""
    )


def _require_ours(target: Path) -> None:
    if target.exists() and not (target / "boot.py").is_file():
        raise HomeAssistantError(
            f"{target} holds something other than Sandbox. Move it away first"
        )
