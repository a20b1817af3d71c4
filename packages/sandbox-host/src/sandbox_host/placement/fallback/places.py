"""Where each integration belongs, as far as the config folder still tells."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ...model import file_names
from ...model.const import (
    CUSTOM,
    DATA_FILES_FOLDER,
    DOMAIN,
    GROUP_NAME,
    MAIN,
    OWN_PREFIX,
    PLACEMENTS_FILE,
    PLACEMENTS_SPARE,
    PRIVATE_FOLDER,
    RELEASED_FILE,
    STORES_FOLDER,
)
from ...util.disk import DAMAGE, envelope, listing, read_data, write_file
from .restore import ENTITY_REGISTRY, RestoreFile, rows_by_domain

_RELEASED_VERSION = 1


def read_groups(config_dir: Path) -> dict[str, str]:
    """Return each placed domain's group, which may be main."""
    for name in (PLACEMENTS_FILE, PLACEMENTS_SPARE):
        with suppress(*DAMAGE):
            stored = read_data(config_dir / name)["domains"]
            groups = {domain: each["group"] for domain, each in stored.items()}
            if all(map(GROUP_NAME.fullmatch, groups.values())):
                return groups
    with suppress(OSError, *DAMAGE):
        return guess_groups(config_dir)
    return {}


def guess_groups(config_dir: Path) -> dict[str, str]:
    """Return the integrations that have data in a sandbox and none on main.

    A custom one without any data counts if main has checked its files for a sandbox.
    """
    folders = (listing(config_dir / each) for each in (STORES_FOLDER, PRIVATE_FOLDER))
    if not (groups := sorted(filter(GROUP_NAME.fullmatch, set().union(*folders)))):
        return {}
    installed = file_names.installed(config_dir)
    rows = rows_by_domain(read_data(config_dir / ENTITY_REGISTRY))

    def with_files(group: str) -> set[str | None]:
        return {
            file_names.owner(name, installed)
            for name, path in file_names.data_in(config_dir, group).items()
            if not (file_names.is_cores(name) or (config_dir / path).is_symlink())
        }

    def with_states(group: str) -> set[str]:
        file = RestoreFile(config_dir, group)
        return {each for each in rows if file.states_of(rows[each], is_trusted=True)}

    def by_default(domain: str) -> str:
        own = OWN_PREFIX + domain
        is_split = own in groups or CUSTOM not in groups
        return own if is_split and GROUP_NAME.fullmatch(own) else CUSTOM

    checked = set(listing(config_dir / DATA_FILES_FOLDER))
    found = {domain: by_default(domain) for domain in checked - with_states(MAIN)}
    for group in groups:
        owners = with_files(group) | with_states(group)
        found |= dict.fromkeys(filter(None, owners), group)
    # A child chooses its files' names. So it could claim one that is in use on main.
    on_main = with_files(MAIN) | {DOMAIN, MAIN}
    entries = read_data(config_dir / file_names.STORAGE / "core.config_entries")
    in_use = {each["domain"] for each in entries.get("entries", ())}
    in_use |= file_names.installed_custom(config_dir)
    return {
        domain: group
        for domain, group in found.items()
        if domain in in_use and domain not in on_main and group != MAIN
    }


def read_released(config_dir: Path) -> set[str]:
    """Return the integrations that the user runs on main until Sandbox works again."""
    with suppress(*DAMAGE):
        return set(map(str, read_data(config_dir / RELEASED_FILE)["domains"]))
    return set()


def save_released(config_dir: Path, domains: Collection[str]) -> None:
    """Store those integrations."""
    path = config_dir / RELEASED_FILE
    if domains:
        data = {"domains": sorted(domains)}
        write_file(path, envelope(path, _RELEASED_VERSION, data))
    else:
        path.unlink(missing_ok=True)
