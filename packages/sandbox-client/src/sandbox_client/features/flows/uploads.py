"""Lets `process_uploaded_file` find the copies of what a user has submitted."""

from collections.abc import Callable

from sandbox_protocol.messages.flows import uploads_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.uploads import open_uploads
from ..base import Feature
from ..storage.files import FileReceiver


class UploadReceiver(Feature):
    """The child's `file_upload`."""

    files = needs(FileReceiver)

    def register(self) -> None:
        """Take main's offers."""
        files = self.files
        self._names = _Names(self._on_used)
        open_uploads(self.hass, files.folder, self._names)
        files.on_drop = self._names.withdraw
        self.channel.on_call(pb.OfferUpload, self._async_offer)

    async def _async_offer(self, offer: pb.OfferUpload) -> None:
        self._names[offer.file_id] = offer.name

    def _on_used(self, file_id: str) -> None:
        self.push_from_any_thread(pb.UploadUsed(file_id=file_id))


class _Names(dict[str, str]):
    """The uploads' names by their id. Processing one, in any thread, pops it."""

    def __init__(self, on_used: Callable[[str], None]) -> None:
        super().__init__()
        self._on_used = on_used

    def pop(self, file_id: str, /) -> str | None:  # type: ignore[override]
        self._on_used(file_id)
        # Its flow may have ended meanwhile.
        return super().pop(file_id, None)

    def withdraw(self, file_id: str) -> None:
        super().pop(file_id, None)
