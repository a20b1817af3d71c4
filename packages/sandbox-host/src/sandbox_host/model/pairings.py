"""Which groups run on other machines, and the keys of those. The functions block."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Final

from sandbox_protocol.link.codes import Key

from ..util.disk import envelope, write_file
from .group_names import check_group_name
from .stores import reading_store

PAIRINGS_FILE: Final = ".storage/sandbox.pairings"

_VERSION = 1


@dataclass(frozen=True, slots=True)
class Pairing:
    """What main keeps of a group's client."""

    key: Key
    paired_at: datetime
    hello: bytes
    """Its latest `Hello`, so that a client that is away can still be named."""
    address: str


def load_pairings(config_dir: Path) -> dict[str, Pairing | None]:
    """Return the remote groups. One that was unpaired has None, and still waits."""
    with reading_store(config_dir / PAIRINGS_FILE, _VERSION) as data:
        groups = {} if data is None else data["groups"]
        return {
            check_group_name(group): None if each is None else _pairing(each)
            for group, each in groups.items()
        }


def save_pairings(config_dir: Path, pairings: Mapping[str, Pairing | None]) -> None:
    """Store the remote groups, for no other user to read."""
    path = config_dir / PAIRINGS_FILE
    groups = {group: each and _stored(each) for group, each in pairings.items()}
    write_file(path, envelope(path, _VERSION, {"groups": groups}), 0o600)


def _pairing(stored: dict[str, str]) -> Pairing:
    return Pairing(
        Key.checked(stored["key_id"], bytes.fromhex(stored["secret"])),
        datetime.fromisoformat(stored["paired_at"]),
        bytes.fromhex(stored["hello"]),
        str(stored["address"]),
    )


def _stored(pairing: Pairing) -> dict[str, Any]:
    return {
        "key_id": pairing.key.id,
        "secret": pairing.key.secret.hex(),
        "paired_at": pairing.paired_at.isoformat(),
        "hello": pairing.hello.hex(),
        "address": pairing.address,
    }
