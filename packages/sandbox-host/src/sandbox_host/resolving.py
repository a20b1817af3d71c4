"""Decides what the loader gets for a domain. Everything here blocks."""

import atexit
from collections.abc import Collection, Iterable
import logging
from pathlib import Path
from tempfile import mkdtemp
from types import ModuleType

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.start import async_at_start
from homeassistant.loader import Integration
from homeassistant.util.file import WriteError

from ._seams import loader as seam
from .const import DATA_FILES_FOLDER, DOMAIN, MAIN
from .data_files import CheckedCopy, copy_checked
from .markdown import code
from .stand_in import StandIn
from .stand_ins import stand_ins_of
from .tidying import remove_tree

_LOGGER = logging.getLogger(__name__)


def pinned_domains(hass: HomeAssistant) -> list[str]:
    """Return the domains that have a git source, and so need no installed folder."""
    return list(stand_ins_of(hass, is_boot=True).placer.pins)


def is_untrusted(hass: HomeAssistant, domain: str) -> bool:
    """Return whether a domain has custom code that must not run on main."""
    placer = stand_ins_of(hass, is_boot=True).placer
    if domain in placer.pins:
        return True
    folder = placer.find(domain)
    return bool(
        folder
        and not placer.is_built_in(folder)
        and placer.place_folder(folder).group != MAIN
    )


def resolve_untrusted(
    hass: HomeAssistant, root: ModuleType, domain: str, load: seam.Load
) -> Integration | None:
    """Return the stand-in of custom code, loaded from checked copies of its files."""
    placer = stand_ins_of(hass).placer
    folder = placer.find(domain)
    if folder is None or placer.place_folder(folder).group == MAIN:
        return None
    checked_root = ModuleType(root.__name__)
    try:
        copies, copy = _copy(folder, placer.config_dir / DATA_FILES_FOLDER)
        checked_root.__path__ = [str(copies)]
        integration = load(checked_root)
    except Exception as err:  # noqa: BLE001
        # Whatever one integration's files cause must not keep the others from loading.
        _LOGGER.error("The manifest of %s is refused: %s", domain, err)
        hass.loop.call_soon_threadsafe(_async_show_refusal, hass, domain, str(err))
        return seam.blocked(hass, domain, f"Its manifest is refused: {err}")
    if integration:
        _dress(hass, integration, folder, copy.names, copy.gaps)
    return integration


def _copy(folder: Path, cache: Path) -> tuple[Path, CheckedCopy]:
    """Check an integration's data files into the cache, or /tmp if that is full."""
    try:
        return cache, copy_checked(folder, cache / folder.name)
    except OSError, WriteError:
        atexit.register(remove_tree, cache := Path(mkdtemp(prefix="sandbox-")))
        return cache, copy_checked(folder, cache / folder.name)


def place_integration(hass: HomeAssistant, integration: Integration) -> None:
    """Turn what the loader has resolved itself into a stand-in, unless it is main's."""
    stand_ins = stand_ins_of(hass, is_boot=True)
    domain, folder = integration.domain, integration.file_path
    present = stand_ins.by_domain.get(domain)
    if integration.is_built_in and (
        domain in stand_ins.placer.pins or (present and present.custom_folder)
    ):
        seam.block(integration, "A custom integration replaces it")
    elif stand_ins.placer.place_folder(folder).group == MAIN:
        return
    elif integration.is_built_in:
        _dress(hass, integration, folder, seam.file_names(integration))
    else:
        seam.block(integration, f"Its folder, {folder.name}, is not named {domain}")


def _dress(
    hass: HomeAssistant,
    integration: Integration,
    folder: Path,
    names: Collection[str],
    gaps: Iterable[tuple[str, str]] = (),
) -> None:
    by_domain = stand_ins_of(hass).by_domain
    if stand_in := by_domain.get(integration.domain):
        for gap in gaps:
            hass.loop.call_soon_threadsafe(stand_in.gaps.async_add, *gap)
    else:
        stand_in = StandIn(hass, integration, folder, gaps)
        by_domain[integration.domain] = stand_in
    stand_in.dress(integration, names)


@callback
def _async_show_refusal(hass: HomeAssistant, domain: str, cause: str) -> None:
    @callback
    def show(_: HomeAssistant) -> None:
        ir.async_create_issue(
            hass,
            DOMAIN,
            f"manifest_refused_{domain}",
            is_fixable=False,
            severity=ir.IssueSeverity.ERROR,
            translation_key="manifest_refused",
            translation_placeholders={"integration": domain, "cause": code(cause)},
        )

    async_at_start(hass, show)
