"""Has the template ready when the first sandbox needs it, with what they will share."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from pathlib import Path
import re

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.start import async_at_started

from sandbox_protocol.limits import MIB
from sandbox_protocol.processes.template import Template
from sandbox_protocol.tables.preloads import ON_REQUEST

from ..features import optional
from ..model.const import MAIN, PACKAGE
from ..placement.placer import Placer
from ..util.early_imports import import_job, queue_early
from .processes.keeper import ROOTS
from .processes.sites import DATA_TEMPLATE

_IMPORT = re.compile(rb"homeassistant\.components(\.\w+| import \([\w\s,]+| import .+)")

# Far more than an integration's own code. What is missed only costs memory.
_MAX_FILES, _MAX_BYTES = 1000, MIB


@callback
def async_template(hass: HomeAssistant, placer: Placer) -> Template:
    """Return the home's template. That does not start it."""
    if DATA_TEMPLATE not in hass.data:
        hass.data[DATA_TEMPLATE] = Template(partial(components_named, placer), ROOTS)
    return hass.data[DATA_TEMPLATE]


def start_early(hass: HomeAssistant, placer: Placer) -> None:
    """Start the template and main's own imports, if the boot needs them. It blocks."""
    if _forked(placer, {*placer.entries, *placer.in_yaml}):
        hass.loop.call_soon_threadsafe(_async_keep_through_boot, hass, placer)


@callback
def _async_keep_through_boot(hass: HomeAssistant, placer: Placer) -> None:
    template, booting = async_template(hass, placer), ExitStack()
    booting.enter_context(template.in_use())
    template.start()
    for name in ("config_flow", "admin.startup"):
        queue_early(hass, import_job, f"{PACKAGE}.{name}")
    queue_early(hass, optional.survey)
    async_at_started(hass, callback(lambda _: booting.close()))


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
