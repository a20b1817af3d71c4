"""The grants that follow from what a user has typed for a built-in integration."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
import re
from typing import Any

from sandbox_protocol.tables.grants import Kind

from ..access.grants.kinds import Grant
from ..model.errors import GrantError
from .lists import TYPED_RIGHTS, TYPED_TEMPLATES

# As in `states('light.desk')` and `states.light.desk`.
_ENTITY_ID = re.compile(r"""(?:['"]|\bstates\.)([a-z_]+\.[a-z0-9_]+)""")


def typed_rights(domain: str, fields: Mapping[str, Any]) -> Iterator[Grant]:
    """Yield what the values of some fields give. No sandbox may have chosen them."""
    for name in TYPED_TEMPLATES.get(domain, ()):
        for entity_id in _ENTITY_ID.findall(str(fields.get(name))):
            with suppress(GrantError):
                yield Grant.checked(Kind.READ, entity_id)
    for name, patterns in TYPED_RIGHTS.get(domain, {}).items():
        value = fields.get(name)
        if not isinstance(value, str) or not (text := value.strip().rstrip("/#")):
            continue
        for kind, pattern in patterns.items():
            # A field that may name an entity may as well hold an address.
            with suppress(GrantError):
                yield Grant.checked(kind, pattern.format(text))
