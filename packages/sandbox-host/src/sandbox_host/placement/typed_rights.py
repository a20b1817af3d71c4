"""The grants that follow from what a user has typed for a built-in integration."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..access.grants.kinds import Grant
from ..model.errors import GrantError
from .lists import TYPED_RIGHTS


def typed_rights(domain: str, fields: Mapping[str, Any]) -> Iterator[Grant]:
    """Yield what the values of some fields give. No sandbox may have chosen them."""
    for name, patterns in TYPED_RIGHTS.get(domain, {}).items():
        value = fields.get(name)
        if not isinstance(value, str) or not (text := value.strip().rstrip("/#")):
            continue
        for kind, pattern in patterns.items():
            # A field that may name an entity may as well hold an address.
            with suppress(GrantError):
                yield Grant.checked(kind, pattern.format(text))
