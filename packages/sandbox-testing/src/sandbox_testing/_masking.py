"""Replace what differs between any two runs, and as little else as possible.

Every mask can hide a real difference. So ids are numbered rather than blanked, a
time keeps its type and UTC offset, and a token is known by where it stands.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path
import re
from typing import Any

_ID = re.compile(
    r"""(?<![0-9a-z])(?:
        0[0-9a-hjkmnp-tv-z]{25}                      # ULID: entries, flows
      | [0-9a-f]{32}                                 # devices, rows, users
      | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}  # UUID
    )(?![0-9a-z])""",
    re.VERBOSE | re.IGNORECASE,
)
_TOKEN = re.compile(r"[0-9a-f]{32,}")
_TOKEN_IN_TEXT = re.compile(rf"(?<=token=){_TOKEN.pattern}|eyJ[\w-]+\.[\w-]+\.[\w-]+")
_TIME = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?P<offset>Z|[+-]\d\d:\d\d)?"
)
_CONTEXT_FIELDS = {"id", "parent_id", "user_id"}

# Allows for times cut to the minute, and is too little to hide a wrong time zone.
_CLOCK_SLACK = 60.0


@dataclass
class Masker:
    """Masks the observations of one home that ran from `started` to `ended`."""

    config_dir: Path
    port: int
    time_zone: tzinfo
    started: float
    ended: float
    _numbers: dict[str, int] = field(default_factory=dict, init=False)

    def mask(self, value: Any, key: object = None) -> Any:
        """Return a masked copy of `value`, which was found under `key`."""
        match value:
            case str():
                is_token = str(key).endswith("token") and _TOKEN.fullmatch(value)
                return "<token>" if is_token else self._text(value)
            case int() if value == self.port and str(key).endswith("port"):
                return "<port>"
            case int() | float() if self._is_now(value):
                return f"<now:{type(value).__name__}>"
            case Mapping():
                return self._mapping(value)
            case list():
                return [self.mask(item) for item in value]
            case tuple():
                return tuple(self.mask(item) for item in value)
            case set() | frozenset():
                return type(value)(map(self.mask, sorted(value, key=self._rank)))
        return value

    def _mapping(self, mapping: Mapping[Any, Any]) -> dict[Any, Any]:
        if mapping.keys() == _CONTEXT_FIELDS:
            # Whether two states share a context depends on timing, so no numbers.
            ids = {key: mapping[key] and "<context>" for key in ("id", "parent_id")}
            mapping = {**mapping, **ids}
        masked: dict[Any, Any] = {}
        for key in sorted(mapping, key=self._rank):
            name = self.mask(key)
            # Keys that mask alike, such as two times, must not swallow each other.
            while name in masked:
                name = f"{name}'"
            masked[name] = self.mask(mapping[key], key)
        return masked

    def _rank(self, key: object) -> str:
        """Order keys the same way in any home, so that ids get the same numbers."""
        last = len(self._numbers) + 1
        return _ID.sub(lambda id_: f"{self._numbers.get(id_[0], last):09}", repr(key))

    def _text(self, text: str) -> str:
        text = text.replace(str(self.config_dir), "<config>")
        text = re.sub(rf"(\.\d+|localhost):{self.port}\b", r"\1:<port>", text)
        text = _TOKEN_IN_TEXT.sub("<token>", text)
        text = _TIME.sub(self._time, text)
        return _ID.sub(self._id, text)

    def _id(self, found: re.Match[str]) -> str:
        return f"<id:{self._numbers.setdefault(found[0], len(self._numbers) + 1)}>"

    def _time(self, found: re.Match[str]) -> str:
        try:
            moment = datetime.fromisoformat(found[0])
        except ValueError:
            return found[0]
        moment = moment.replace(tzinfo=moment.tzinfo or self.time_zone)
        if not self._is_now(moment.timestamp()):
            return found[0]
        offset = found["offset"] or ""
        if moment.utcoffset() and offset:
            # Named, because the home's own offset changes with the season.
            local = moment.astimezone(self.time_zone)
            offset = "+local" if moment.utcoffset() == local.utcoffset() else offset
        return f"<now{offset}>"

    def _is_now(self, timestamp: float) -> bool:
        return self.started - _CLOCK_SLACK <= timestamp <= self.ended + _CLOCK_SLACK
