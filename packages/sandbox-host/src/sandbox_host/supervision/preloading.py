"""Has the template ready when the first sandbox needs it, with what they will share."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
import re

from homeassistant.core import HomeAssistant, callback

from sandbox_protocol.limits import MIB
from sandbox_protocol.processes.template import Template
from sandbox_protocol.tables.preloads import ON_REQUEST

from ..features import optional
from ..model.const import MAIN, PACKAGE
from ..placement.placer import Placer
from ..util.early_imports import import_job, queue_early
from .processes.home_template import async_keep_through_boot, async_template

_IMPORT = re.compile(rb"homeassistant\.components(\.\w+| import \([\w\s,]+| import .+)")

# Far more than an integration's own code. What is missed only costs memory.
_MAX_FILES, _MAX_BYTES = 1000, MIB


@callback
def async_fitted_template(hass: HomeAssistant, placer: Placer) -> Template:
    """Return the home's template, which is to import what these placements need."""
    template = async_template(hass)
    template.find_components_with(partial(components_named, placer))
    return template


def start_early(hass: HomeAssistant, placer: Placer) -> None:
    """Start the template and main's own imports, if the boot needs them. It blocks."""
    is_needed = bool(_forked(placer, {*placer.entries, *placer.in_yaml}))
    hass.loop.call_soon_threadsafe(_async_prepare, hass, placer, is_needed)


@callback
def _async_prepare(hass: HomeAssistant, placer: Placer, is_needed: bool) -> None:
    template = async_fitted_template(hass, placer)
    if not is_needed:
        # It may have had a head start.
        template.discard()
        return
    async_keep_through_boot(hass)
    for name in ("config_flow", "admin.startup"):
        queue_early(hass, import_job, f"{PACKAGE}.{name}")
    queue_early(hass, optional.survey)


def components_named(placer: Placer) -> set[str]:
    """Return the heavy components that sandboxed integrations import. This blocks."""
    domains = {*placer.entries, *placer.in_yaml, *placer.placed}
    return components_in(_forked(placer, domains))


def components_in(folders: Iterable[Path]) -> set[str]:
    """Return the heavy components that the code in these imports. This blocks."""
    named = {
        word.decode()
        for folder in folders
        for source in _sources(folder)
        for clause in _IMPORT.findall(source)
        for word in re.findall(rb"\w+", clause)
    }
    return named & ON_REQUEST


def _forked(placer: Placer, domains: Iterable[str]) -> list[Path]:
    """Return the folders of those whose sandbox comes from the template."""
    found = []
    for folder in filter(None, map(placer.find, domains)):
        if (group := placer.place_folder(folder).group) != MAIN:
            own = placer.settings.of(group)
            is_here = not (own.external or group in placer.settings.remote)
            if is_here and not (own.cold_start or own.python):
                found.append(folder)
    return found


def _sources(folder: Path) -> Iterator[bytes]:
    for path in islice(filter(Path.is_file, folder.rglob("*.py")), _MAX_FILES):
        with suppress(OSError), path.open("rb") as file:
            yield file.read(_MAX_BYTES)
