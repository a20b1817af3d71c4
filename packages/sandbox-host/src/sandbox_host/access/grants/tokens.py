"""Takes access tokens out of what a child gets to see.

With a camera's or an image's token, anyone can fetch its pictures from main. Other
entities copy those URLs, so this looks at every value and not at the domain.
"""

from collections.abc import Mapping
import re
from typing import Any

from sandbox_protocol.values import ValueCodec

_PARAMETER = re.compile(
    r"(?<=[?&])(?:\w*token|authSig)=[^&#\s\"'<>)]*&?", re.IGNORECASE
)
_LEFT_OVER = re.compile(r"[?&]$")


def may_hold_token(encoded: bytes) -> bool:
    """Return whether an encoded value is worth going through."""
    lower = encoded.lower()
    return b"token" in lower or b"authsig" in lower


def plain_without_tokens(values: ValueCodec, value: Any) -> Any:
    """Like `without_tokens`, for a value that may hold objects such as states.

    Those become plain data first, which shows their tokens.
    """
    return without_tokens(values.decode_any_size(values.encode(value, lenient=True)))


def without_tokens(value: Any) -> Any:
    """Return a value without keys that end in `token`, and without tokens in URLs."""
    if isinstance(value, str):
        text, count = _PARAMETER.subn("", value) if "=" in value else (value, 0)
        return _LEFT_OVER.sub("", text) if count else value
    if isinstance(value, Mapping):
        return {
            key: without_tokens(item)
            for key, item in value.items()
            if not (isinstance(key, str) and key.lower().endswith("token"))
        }
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind(map(without_tokens, value))
    return value
