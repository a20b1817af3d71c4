"""A backup on the wire: what describes it, and its bytes."""

from collections.abc import AsyncIterator, Mapping
from io import BytesIO
from typing import Any

from ..limits import CHUNK_BYTES
from ..messages.backup.backups_pb2 import Backup

_FLAGS = ("database_included", "homeassistant_included", "protected")


def as_message(fields: Mapping[str, Any]) -> Backup:
    """Return the message for what `AgentBackup.as_dict` gives."""
    extra = fields["extra_metadata"] or {}
    message = Backup(
        backup_id=fields["backup_id"],
        name=fields["name"],
        date=fields["date"],
        size=max(int(fields["size"] or 0), 0),
        homeassistant_version=fields["homeassistant_version"],
        addons=[Backup.Addon(**each) for each in fields["addons"]],
        folders=map(str, fields["folders"]),
        extra_flags={k: v for k, v in extra.items() if isinstance(v, bool)},
        extra_texts={k: str(v) for k, v in extra.items() if not isinstance(v, bool)},
    )
    for name in _FLAGS:
        setattr(message, name, bool(fields[name]))
    return message


def as_fields(message: Backup) -> dict[str, Any]:
    """Return what `AgentBackup.from_dict` takes."""
    return {
        **{
            name: getattr(message, name)
            for name in ("backup_id", "name", "date", "size", *_FLAGS)
        },
        "homeassistant_version": _optional(message, "homeassistant_version"),
        "addons": [
            {
                "slug": each.slug,
                "name": _optional(each, "name"),
                "version": _optional(each, "version"),
            }
            for each in message.addons
        ],
        "folders": list(message.folders),
        "extra_metadata": dict(
            sorted({**message.extra_texts, **message.extra_flags}.items())
        ),
    }


def _optional(message: Any, name: str) -> str | None:
    return getattr(message, name) if message.HasField(name) else None


class Content:
    """A backup's bytes, which come in pieces of any size, as a stream's source."""

    def __init__(self, pieces: AsyncIterator[bytes]) -> None:
        """Hold one piece at a time."""
        self._pieces = aiter(pieces)
        self._piece = BytesIO()

    async def async_read(self) -> bytes:
        """Return the next chunk, or nothing at the end."""
        while not (chunk := self._piece.read(CHUNK_BYTES)):
            if (piece := await anext(self._pieces, None)) is None:
                break
            self._piece = BytesIO(piece)
        return chunk
