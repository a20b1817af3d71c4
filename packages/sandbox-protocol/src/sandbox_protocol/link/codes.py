"""The keys that open a link, and the codes in which a user carries the first one.

A code is itself a random key, too long to guess from a recorded handshake. The client
uses it once, to give main a key that no one has seen.
"""

from base64 import b32decode, b32encode
from binascii import crc_hqx
from dataclasses import dataclass, field
import re
import secrets
from typing import Self
import unicodedata

from ..errors import CodeError

_ID_BYTES, _SECRET_BYTES = 16, 32
# With two bytes that catch a slip, these fill 40 characters.
_CODE_ID_BYTES, _CODE_SECRET_BYTES = 7, 16
_CODE_CHARS, _CHARS_IN_A_ROW = 40, 5
# Base 32 has no digit that looks like one of its letters.
_LOOK_ALIKES = str.maketrans("018", "OIB")


@dataclass(frozen=True, slots=True)
class Key:
    """A secret that both ends have, and the public name by which main finds it."""

    id: str
    secret: bytes = field(repr=False)

    @classmethod
    def new(cls) -> Self:
        """Return a key for a client to keep."""
        return cls(secrets.token_hex(_ID_BYTES), secrets.token_bytes(_SECRET_BYTES))

    @classmethod
    def checked(cls, key_id: str, secret: bytes) -> Self:
        """Return a key like those of `new`, or raise `ValueError`."""
        is_id = re.fullmatch(f"[0-9a-f]{{{2 * _ID_BYTES}}}", key_id)
        if not is_id or len(secret) != _SECRET_BYTES:
            raise ValueError("That is not a key")
        return cls(key_id, secret)


def new_code() -> str:
    """Return a code, which a shell leaves alone."""
    body = secrets.token_bytes(_CODE_ID_BYTES + _CODE_SECRET_BYTES)
    text = b32encode(body + _check(body)).decode()
    starts = range(0, _CODE_CHARS, _CHARS_IN_A_ROW)
    return "-".join(text[each : each + _CHARS_IN_A_ROW] for each in starts)


def key_in(code: str) -> Key:
    """Return the key in a code, however that was typed, or raise `CodeError`."""
    plain = unicodedata.normalize("NFKC", code).upper().translate(_LOOK_ALIKES)
    text = "".join(filter(str.isalnum, plain))
    if len(text) != _CODE_CHARS:
        fault = "is cut short" if len(text) < _CODE_CHARS else "is too long"
        raise CodeError(
            f"The pairing code {fault}: it has {len(text)} letters and digits, and"
            f" needs {_CODE_CHARS}. Copy it again from the Sandbox panel"
        )
    data = b32decode(text) if re.fullmatch("[A-Z2-7]+", text) else b""
    if data[-2:] != _check(body := data[:-2]):
        raise CodeError(
            "The pairing code has a wrong character. Copy it again from the Sandbox"
            " panel"
        )
    return Key(body[:_CODE_ID_BYTES].hex(), body[_CODE_ID_BYTES:])


def _check(body: bytes) -> bytes:
    return crc_hqx(body, 0xFFFF).to_bytes(2)
