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
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS, Integration
from homeassistant.util.file import WriteError

from sandbox_protocol.folders.tidying import remove_tree

from ..ha import loader as seam
from ..model.const import DATA_FILES_FOLDER, DOMAIN, MAIN
from ..placement.fallback.start_stop import is_script
from ..placement.placer import Placer
from ..util.markdown import code
from .code_copies import ChangingError, code_to_run
from .data_files import CheckedCopy, copy_checked
from .previous.kept_code import is_declined, prune_copies, whole_copy
from .previous.record import peek_record
from .stand_in import StandIn
from .stand_ins import stand_ins_of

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
    hass: HomeAssistant, domain: str, load: seam.Load
) -> Integration | None:
    """Return the stand-in of custom code, loaded from checked copies of its files."""
    stand_ins = stand_ins_of(hass)
    placer, present = stand_ins.placer, stand_ins.by_domain.get(domain)
    installed = placer.find(domain)
    if installed is None or placer.place_folder(installed).group == MAIN:
        return None
    try:
        # The loader may look again at any time, and that is no update.
        folder = (present and present.custom_folder) or own_code(placer, installed)
        folder, integration, copy = _load_or_last(placer, folder, load)
    except Exception as err:  # noqa: BLE001
        # Whatever one integration's files cause must not keep the others from loading.
        _LOGGER.error("The manifest of %s is refused: %s", domain, err)
        hass.loop.call_soon_threadsafe(_async_show_refusal, hass, domain, str(err))
        return seam.blocked(hass, domain, f"Its manifest is refused: {err}")
    if integration:
        _give_stand_in(hass, integration, installed, folder, copy.names, copy.gaps)
        stand_ins.by_domain[domain].load = load
    return integration


def own_code(placer: Placer, installed: Path) -> Path:
    """Return the folder that an integration is to run from, and drop older copies."""
    # A git source's folder never changes, and a script runs beside the real home.
    if installed.name in placer.pins or is_script():
        return installed
    config_dir, domain = placer.config_dir, installed.name
    record, folder = peek_record(config_dir, domain), None
    if record and is_declined(installed, record):
        folder = whole_copy(config_dir, domain, record.running)
    try:
        folder = folder or code_to_run(config_dir, installed)
    except ChangingError:
        folder = installed
    prune_copies(config_dir, domain, folder)
    return folder


def _load_or_last(
    placer: Placer, folder: Path, load: seam.Load
) -> tuple[Path, Integration | None, CheckedCopy]:
    """Load a folder. If that is refused, the code that ran last goes on running."""
    config_dir, domain = placer.config_dir, folder.name

    def last() -> Path | None:
        record = None if is_script() else peek_record(config_dir, domain)
        if not record or domain in placer.pins:
            return None
        if found := whole_copy(config_dir, domain, record.running):
            _LOGGER.warning("%s keeps its code, as the new code is refused", domain)
        return found

    try:
        integration, copy = load_checked(config_dir, folder, load)
        if integration or not (other := last()):
            return folder, integration, copy
    except ValueError:
        if not (other := last()):
            raise
    return other, *load_checked(config_dir, other, load)


def load_checked(
    config_dir: Path, folder: Path, load: seam.Load
) -> tuple[Integration | None, CheckedCopy]:
    """Have the loader read checked copies of the data files in a folder."""
    copies, copy = _copy(folder, config_dir / DATA_FILES_FOLDER)
    checked_root = ModuleType(PACKAGE_CUSTOM_COMPONENTS)
    checked_root.__path__ = [str(copies)]
    return load(checked_root), copy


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
        _give_stand_in(hass, integration, folder, folder, seam.file_names(integration))
    else:
        seam.block(integration, f"Its folder, {folder.name}, is not named {domain}")


def _give_stand_in(
    hass: HomeAssistant,
    integration: Integration,
    installed: Path,
    folder: Path,
    names: Collection[str],
    gaps: Iterable[tuple[str, str]] = (),
) -> None:
    by_domain = stand_ins_of(hass).by_domain
    if stand_in := by_domain.get(integration.domain):
        for gap in gaps:
            hass.loop.call_soon_threadsafe(stand_in.gaps.async_add, *gap)
    else:
        stand_in = StandIn(hass, integration, installed, folder, gaps)
        by_domain[integration.domain] = stand_in
    stand_in.replace_code_of(integration, names)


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
