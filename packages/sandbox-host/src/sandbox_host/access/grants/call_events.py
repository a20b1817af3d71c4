"""What a child gets to hear of the calls that others make.

`call_service` carries every call's data, such as an alarm's code, so it is cut down
to what the child may read.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
import re
from typing import Any

from homeassistant.const import ATTR_ENTITY_ID, ENTITY_MATCH_ALL
from homeassistant.core import HomeAssistant

from .call_data import ENTITY_DOMAINS, named_in
from .calls import TARGET_FIELDS, resolve, targets_in

_SECRET = re.compile(
    r"(authorization|code|credential|key|passphrase|passw(or)?d|secret|variable)s?$"
    r"|(^|[_-])(auth|cookie|otp|pass|pin|psk|pwd)s?$",
    re.IGNORECASE,
)
# What these do shows in an entity's state. To control one is to be told that someone
# else has, since an integration must know that to leave their choice alone.
_SWITCHING = ("toggle", "turn_off", "turn_on")


@dataclass(frozen=True, slots=True)
class CallEventFilter:
    """The grants that bear on what one sandbox hears."""

    hass: HomeAssistant
    listens: bool
    reads_everything: bool
    may_read: Callable[[str], bool]
    may_control: Callable[[str], bool]

    def visible_data(
        self, domain: str, service: str, data: Mapping[str, Any]
    ) -> dict[str, Any] | None:
        """Return a call's data as the child may see it, or None to say nothing."""
        if self.listens and self.reads_everything:
            return dict(_without_secrets(data))
        if not self.listens and service not in _SWITCHING:
            return None
        if not (targets := set(targets_in(data))):
            return {} if self.listens else None
        if not (heard := sorted(filter(self._hears, self._entities(domain, targets)))):
            return None
        shown = {
            key: value
            for key, value in _without_secrets(data).items()
            if key not in (*TARGET_FIELDS, "exclude") and self._may_see(key, value)
        }
        is_plain = all(
            key == ATTR_ENTITY_ID and value in heard for key, value in targets
        )
        if isinstance(exclude := data.get("exclude"), Mapping):
            left_out = self._entities(domain, set(targets_in(exclude)))
            heard, is_plain = [each for each in heard if each not in left_out], False
        if not heard:
            return None
        return shown | {ATTR_ENTITY_ID: data[ATTR_ENTITY_ID] if is_plain else heard}

    def _hears(self, entity_id: str) -> bool:
        return self.may_read(entity_id) and (
            self.listens or self.may_control(entity_id)
        )

    def _entities(self, domain: str, targets: set[tuple[str, str]]) -> set[str]:
        found: set[str] = set()
        for key, value in targets:
            if (key, value) == (ATTR_ENTITY_ID, ENTITY_MATCH_ALL):
                found.update(self.hass.states.async_entity_ids(domain))
                continue
            entities = resolve(self.hass, key, value, primary=True)
            if key != ATTR_ENTITY_ID and domain in ENTITY_DOMAINS:
                entities = {each for each in entities if each.startswith(f"{domain}.")}
            found |= entities
        return found

    def _may_see(self, key: str, value: Any) -> bool:
        return self.reads_everything or all(
            kind == ATTR_ENTITY_ID and self.may_read(each)
            for kind, each in named_in(self.hass, {key: value})
        )


def _without_secrets(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {
            key: _without_secrets(item)
            for key, item in value.items()
            if not _SECRET.search(str(key))
        }
    if isinstance(value, list | tuple):
        return type(value)(map(_without_secrets, value))
    return value
