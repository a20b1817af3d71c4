"""The client's keys, in the folder that it keeps.

A key is on the disk before main hears of it. One is removed only when main has proved
that it takes a newer one, since anyone on the network can forge a refusal.
"""

from dataclasses import dataclass
import json
from pathlib import Path
from typing import Final

from atomicwrites import atomic_write

from sandbox_protocol.link.codes import Key

from .errors import CommandError

KEY_FILE: Final = "key.json"

_VERSION = 1


@dataclass(frozen=True, slots=True)
class Try:
    """What to dial with."""

    key: Key
    code: Key | None = None
    """If there is one, it opens the connection, and the key is offered to main."""

    @property
    def opener(self) -> Key:
        """Return what the connection is made with."""
        return self.code or self.key


class Keys:
    """The keys that main may know. Reading and writing them blocks."""

    def __init__(self, keep: Path, code: Key | None) -> None:
        """Read the keys, and make one for a new code, or raise `CommandError`."""
        self._path = keep / KEY_FILE
        # Each with the id of the code that it was made for, the newest first.
        self._keys = self._read()
        self.tries = [Try(key) for key in self._keys]
        """In the order in which to dial."""
        self._wanted = next(
            (key for key, origin in self._keys.items() if code and origin == code.id),
            None,
        )
        if code and self._wanted:
            # Main may not have heard of it yet.
            after = self.tries.index(Try(self._wanted)) + 1
            self.tries.insert(after, Try(self._wanted, code))
        elif code:
            self._wanted = key = Key.new()
            self._write({key: code.id} | self._keys)
            self.tries[:0] = (Try(key, code), Try(key))
        if not self.tries:
            raise CommandError(
                f"There is no key in {keep}. Pair this machine in the Sandbox panel,"
                " and add --pair CODE"
            )

    def is_of_the_code(self, key: Key) -> bool:
        """Return whether a key is the one that the command's code, if any, asks for."""
        return self._wanted in {key, None}

    def confirm(self, key: Key) -> None:
        """Note that main takes a key. It is tried first, and older ones are removed."""
        keys = list(self._keys)
        left = {each: self._keys[each] for each in keys[: keys.index(key) + 1]}
        others = [each for each in self.tries if each.key in left and each.key != key]
        self.tries = [Try(key), *others]
        if left != self._keys:
            self._write(left)

    def _read(self) -> dict[Key, str]:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] > _VERSION:
                raise CommandError(
                    f"{self._path} is from a newer Sandbox. Update this client, or"
                    " delete the file and pair again"
                )
            return {
                Key.checked(each["id"], bytes.fromhex(each["secret"])): each["code_id"]
                for each in stored["keys"]
            }
        except FileNotFoundError:
            return {}
        except OSError as err:
            raise CommandError(f"Cannot read {self._path}: {err.strerror}") from err
        except (LookupError, RecursionError, TypeError, ValueError) as err:
            raise CommandError(
                f"{self._path} is damaged. Delete it, and pair this machine again"
            ) from err

    def _write(self, keys: dict[Key, str]) -> None:
        listed = [
            {"id": key.id, "secret": key.secret.hex(), "code_id": origin}
            for key, origin in keys.items()
        ]
        try:
            # This syncs the file and its folder, and lets no other user read it.
            with atomic_write(self._path, overwrite=True) as file:
                json.dump({"version": _VERSION, "keys": listed}, file, indent=2)
        except OSError as err:
            raise CommandError(f"Cannot write {self._path}: {err.strerror}") from err
        self._keys = keys
