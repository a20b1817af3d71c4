"""Names a state by its content, in the same way on both sides."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

import orjson

FINGERPRINT_BYTES = 16


def fingerprint(state: str, attributes: Mapping[str, Any]) -> bytes | None:
    """Return a digest of a state and its attributes, if they have a JSON form."""
    try:
        content = orjson.dumps(
            [state, dict(attributes)],
            default=str,
            option=orjson.OPT_NON_STR_KEYS | orjson.OPT_SORT_KEYS,
        )
    except TypeError:
        return None
    return blake2b(content, digest_size=FINGERPRINT_BYTES).digest()
