"""Checks what an agent says of one backup, before the manager believes it."""

from contextlib import suppress
import re

from homeassistant.components.backup import AgentBackup
from homeassistant.util import dt as dt_util

from sandbox_protocol.messages.backup.backups_pb2 import Backup
from sandbox_protocol.text import one_line
from sandbox_protocol.values.backups import as_fields

from ...model import limits

# An id becomes the name of a file in a restore, and part of the Supervisor's URLs.
_PLAIN = re.compile(r"\w[\w.@+=:~-]{0,199}", re.ASCII)


def is_plain_id(text: str) -> bool:
    """Return whether an id stays one name within a path or a URL."""
    return _PLAIN.fullmatch(text) is not None


def believable(message: Backup) -> AgentBackup | None:
    """Return a backup, unless it would mislead the manager or make it fail."""
    if not (
        message.ByteSize() <= limits.MAX_BACKUP_DETAILS_BYTES
        and is_plain_id(message.backup_id)
        and all(is_plain_id(each.slug) for each in message.addons)
    ):
        return None
    with suppress(ValueError):
        dt_util.parse_datetime(message.date, raise_on_error=True)
        name = one_line(message.name, limits.MAX_NAME_CHARS)
        return AgentBackup.from_dict(as_fields(message) | {"name": name})
    return None
