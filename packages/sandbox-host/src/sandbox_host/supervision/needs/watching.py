"""Lets an integration that leaves main go on seeing what it saw there.

On main it could read everything, so nothing that it has stored there gains it more.
The move is the user's word. Anything that acts on the home is still only proposed,
except for the emitters and receivers in its entries, which the user has picked.
"""

from collections.abc import Collection
from contextlib import suppress
import glob
import logging
from pathlib import Path

from homeassistant.core import HassJob, HomeAssistant, callback

from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.tables.signals import signal_domain

from ...access.grants.kinds import Grant
from ...access.grants.paths import files_named
from ...access.grants.picks import kinds_given_by
from ...access.grants.store import DATA_GRANTS
from ...features.hosted import DATA_HOSTED
from ...ha.tracking import async_tracked
from ...model.const import MAIN
from ...model.errors import GrantError
from ...model.file_names import is_named_after
from ...model.limits import MAX_NAME_CHARS
from ...placement.lists import READS_ALLOWED, RIGHTS, WRITES_ALLOWED
from ...placement.moving.arrivals import Arrivals
from ...placement.placer import Placer
from ...placement.typed_rights import typed_rights
from ...util.strings import strings_in
from .names import Names, chosen_in, names_in_stores
from .records import keeps_to_itself
from .wanted import as_grants, of_others

_LOGGER = logging.getLogger(__name__)


@callback
def async_tracked_on_main(hass: HomeAssistant, placer: Placer) -> dict[str, list[str]]:
    """Return the others' entities that each integration that could move follows."""
    could_move = {*placer.custom, *hass.config_entries.async_domains()}
    could_move -= hass.data.get(DATA_HOSTED, {}).keys()
    return {
        domain: foreign
        for domain, entity_ids in async_tracked(hass).items()
        if domain in could_move and (foreign := of_others(hass, domain, entity_ids))
    }


async def async_watching(
    hass: HomeAssistant, placer: Placer, domain: str, tracked: Collection[str]
) -> list[Grant]:
    """Return what a move from main gives an integration. It follows `tracked`."""
    chosen = chosen_in(hass.config_entries.async_entries(domain, include_ignore=False))

    def look() -> tuple[Names, list[str]]:
        folder, placed = placer.find(domain), placer.placed.get(domain)
        group, names = placed.group if placed else MAIN, []
        if folder and not keeps_to_itself(folder):
            names.append(Names.of(chosen))
            # Nothing else tells what one that is set up in its own panel follows.
            if not tracked:
                names += names_in_stores(placer, domain, group).values()
        elif domain in RIGHTS:
            # What was picked in its forms on main gave no grant.
            names.append(Names.of(chosen))
        return Names.of_all(names), _files(hass, placer, domain, group, chosen)

    names, files = await hass.async_add_executor_job(look)
    read = of_others(hass, domain, {*tracked, *names.words, *names.looked_at})
    pairs = [*((Kind.READ, e) for e in read), *((Kind.FILES, e) for e in files)]
    picked = of_others(hass, domain, strings_in(chosen))
    pairs += (
        (kind, each)
        for each in filter(signal_domain, picked)
        for kind in kinds_given_by(each)
    )
    if domain not in placer.custom:
        pairs += (each for part in chosen for each in typed_rights(domain, part))
    declined = hass.data[DATA_GRANTS].book.declined_of(domain)
    return [each for each in as_grants(pairs) if each not in declined]


def _files(
    hass: HomeAssistant, placer: Placer, domain: str, group: str, chosen: object
) -> list[str]:
    """Return the files that its entries name, and that the move leaves out of reach."""
    root, own = placer.config_dir.absolute(), placer.settings.of(group)
    reachable = [root / e for e in (*own.read_paths, *own.write_paths, f"www/{domain}")]
    if domain in READS_ALLOWED | WRITES_ALLOWED:
        reachable += map(Path, hass.config.allowlist_external_dirs)
    return sorted(
        {
            glob.escape(str(name))
            for text in strings_in(chosen)
            if len(text) <= MAX_NAME_CHARS
            for name in files_named(root, [text])
            if (root / name).is_file()
            and not any(map((root / name).is_relative_to, reachable))
            and (Path(text.strip()).is_absolute() or not is_named_after(name, domain))
        }
    )


async def async_welcome(hass: HomeAssistant, placer: Placer) -> None:
    """Grant those that have left main what they saw. No sandbox may have run yet."""
    run, grants = hass.async_add_executor_job, hass.data[DATA_GRANTS]
    arrivals = await run(Arrivals, placer.config_dir)
    try:
        for domain in await run(arrivals.take):
            if placer.stored_groups().get(domain, MAIN) != MAIN:
                tracked = arrivals.tracked.get(domain, ())
                watching = await async_watching(hass, placer, domain, tracked)
                # One that names too much must not cost the others theirs.
                with suppress(GrantError):
                    grants.async_change(domain, add=watching)
    except OSError as err:
        _LOGGER.warning("A moved integration must ask for what it saw: %s", err)

    async def async_note() -> None:
        tracked = async_tracked_on_main(hass, placer)
        try:
            await run(lambda: Arrivals(placer.config_dir).note_tracked(tracked))
        except OSError as err:
            _LOGGER.debug("Cannot note what integrations are watching: %s", err)

    # Before the event, at which integrations stop listening.
    hass.async_add_shutdown_job(HassJob(async_note))
