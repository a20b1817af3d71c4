"""`hass-sandbox grant`, `revoke` and `grants`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from homeassistant.helpers.storage import STORAGE_DIR

from ..grants.book import KEY, VERSION, Book, to_give, to_withdraw
from ..placement import Placer
from ..stores import reading_store, save_store
from .home import require_installed, stopped
from .table import table


def grant(config_dir: Path, domain: str, **lists: Any) -> str:
    """Let a sandboxed integration see or do more.

    Home Assistant must be stopped. While it runs, use the action sandbox.grant.
    SCOPE is an entity id, DOMAIN.*, device:ID, area:ID, label:ID, or * for everything.
    """
    with _changing(config_dir) as book:
        book.change(domain, add=to_give(Placer(config_dir), domain, lists))
    return grants(config_dir, domain)


def revoke(config_dir: Path, domain: str, **lists: Any) -> str:
    """Withdraw an integration's grants.

    Home Assistant must be stopped. While it runs, use the action sandbox.revoke.
    """
    with _changing(config_dir) as book:
        book.change(domain, remove=to_withdraw(book, domain, lists))
    return grants(config_dir, domain)


def grants(config_dir: Path, domain: str | None = None) -> str:
    """Show what each integration has been granted."""
    require_installed(config_dir)
    book, placer = _read(config_dir), Placer(config_dir)
    shown = [each for each in sorted(book) if domain in (None, each)]
    if not shown:
        return f"{domain} has no grants." if domain else "No integration has a grant."
    rows = [(each, *held) for each in shown for held in sorted(book[each])]
    shared = [
        f"{each} shares a process, and so its grants, with {', '.join(others)}."
        for each in shown
        if (others := placer.neighbours(each))
    ]
    return "\n".join([*table(("INTEGRATION", "KIND", "VALUE"), *rows), *shared])


def _read(config_dir: Path) -> Book:
    with reading_store(config_dir / STORAGE_DIR / KEY, VERSION) as data:
        return Book.from_stored(data)


@contextmanager
def _changing(config_dir: Path) -> Iterator[Book]:
    require_installed(config_dir)
    with stopped(config_dir):
        yield (book := _read(config_dir))
        save_store(config_dir / STORAGE_DIR / KEY, VERSION, book.as_stored())
