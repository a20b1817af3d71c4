"""`hass-sandbox grant`, `revoke` and `grants`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from homeassistant.helpers.storage import STORAGE_DIR

from ....access import consent
from ....access.grants.book import KEY, VERSION, GrantRecords, to_give, to_withdraw
from ....access.grants.kinds import Grant
from ....model.errors import GrantError
from ....model.stores import reading_store, save_store
from ....placement.names import did_you_mean, known_domains
from ....placement.placer import Placer
from ....util.spelling import spelled_domain
from ..home import require_installed, stopped
from ..table import table

type _Row = tuple[str, str, str]

_HEAD = ("INTEGRATION", "KIND", "VALUE")


def grant(config_dir: Path, domain: str, **lists: Any) -> str:
    """Let a sandboxed integration see or do more.

    Home Assistant must be stopped. While it runs, use the action sandbox.grant.
    SCOPE is an entity id, DOMAIN.*, device:ID, area:ID, label:ID, or * for everything.
    """
    with _changing(config_dir) as book:
        domain = _domain(placer := Placer(config_dir), book, domain)
        book.change(domain, add=to_give(placer, domain, lists))
        # The user means the integration as it is now, whatever has gone since it ran.
        book.seen.pop(domain, None)
    return grants(config_dir, domain)


def revoke(config_dir: Path, domain: str, **lists: Any) -> str:
    """Withdraw an integration's grants.

    Home Assistant must be stopped. While it runs, use the action sandbox.revoke.
    """
    with _changing(config_dir) as book:
        domain = _domain(Placer(config_dir), book, domain)
        book.change(domain, remove=to_withdraw(book.of(domain), domain, lists))
    return grants(config_dir, domain)


def grants(config_dir: Path, domain: str | None = None) -> str:
    """Show what each integration has been granted, and what it has been declined."""
    require_installed(config_dir)
    book, placer = _read(config_dir), Placer(config_dir)
    if domain is not None:
        domain = _domain(placer, book, domain)
    with reading_store(config_dir / STORAGE_DIR / consent.KEY, consent.VERSION) as data:
        frontend = consent.Answers.from_stored(data).by_domain

    def rows(grants: Mapping[str, Iterable[Grant]], answer: bool) -> list[_Row]:
        found: list[_Row] = [(k, *each) for k, v in grants.items() for each in v]
        found += [(k, "frontend", "*") for k, v in frontend.items() if v is answer]
        return sorted(each for each in found if domain in (None, each[0]))

    if granted := rows(book, True):
        lines = list(table(_HEAD, *granted))
    else:
        lines = [
            f"{domain} has no grants." if domain else "No integration has a grant."
        ]
    lines += (
        f"{each} shares a process, and so its grants, with {', '.join(others)}."
        for each in sorted(book)
        if domain in (None, each) and (others := placer.neighbours(each))
    )
    if declined := rows(book.declined, False):
        lines += ("", "Declined:", *table(_HEAD, *declined))
    return "\n".join(lines)


def _domain(placer: Placer, book: GrantRecords, text: str) -> str:
    known = known_domains(placer).union(book.domains())
    if (domain := spelled_domain(text, known)) not in known:
        hint = did_you_mean(domain, known)
        raise GrantError(
            f"No integration {domain!r} is installed{hint}",
            "unknown_integration",
            integration=domain,
        )
    return domain


def _read(config_dir: Path) -> GrantRecords:
    with reading_store(config_dir / STORAGE_DIR / KEY, VERSION) as data:
        return GrantRecords.from_stored(data)


@contextmanager
def _changing(config_dir: Path) -> Iterator[GrantRecords]:
    require_installed(config_dir)
    with stopped(config_dir):
        yield (book := _read(config_dir))
        save_store(config_dir / STORAGE_DIR / KEY, VERSION, book.as_stored())
