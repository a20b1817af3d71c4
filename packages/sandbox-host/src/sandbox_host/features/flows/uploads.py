"""Hands the child the uploaded files that a user submits to one of its flows."""

from contextlib import suppress
from typing import Any

from homeassistant.components.file_upload import process_uploaded_file

from sandbox_protocol.messages.flows import uploads_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.uploads import uploaded_path
from ...util.strings import strings_in
from ..base import Feature
from ..storage.files import FileSender


class UploadSender(Feature):
    """Main keeps each upload until the child has processed its copy."""

    _files = needs(FileSender)

    def register(self) -> None:
        """Take the child's word that it has processed one."""
        self._flow_ids: dict[str, str] = {}
        """By file id, the flow for which the child has a copy."""
        self.peer.on_push(pb.UploadUsed, self._on_used)

    async def async_hand_over(self, flow_id: str, user_input: Any) -> None:
        """Copy the uploads that a step's input names."""
        for file_id in strings_in(user_input):
            path = uploaded_path(self.hass, file_id)
            if path is None or file_id in self._flow_ids:
                continue
            self._flow_ids[file_id] = flow_id
            try:
                await self._files.async_copy(file_id, path)
            except BaseException:
                self._flow_ids.pop(file_id, None)
                raise
            if file_id not in self._flow_ids:
                # The flow has ended during the copy.
                self._files.drop(file_id)
                return
            await self.peer.call(pb.OfferUpload(file_id=file_id, name=path.name))

    def take_back(self, flow_id: str) -> None:
        """Have the copies deleted that a flow has left unprocessed."""
        for file_id in [k for k, v in self._flow_ids.items() if v == flow_id]:
            del self._flow_ids[file_id]
            self._files.drop(file_id)

    def _on_used(self, message: pb.UploadUsed) -> None:
        if self._flow_ids.pop(message.file_id, None):
            self.hass.async_add_executor_job(self._use_up, message.file_id)

    def _use_up(self, file_id: str) -> None:
        # The user may have deleted it meanwhile.
        with suppress(ValueError), process_uploaded_file(self.hass, file_id):
            pass
