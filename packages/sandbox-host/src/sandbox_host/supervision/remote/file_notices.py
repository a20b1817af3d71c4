"""Tells the user of a remote group's files that are set aside, or in no backup."""

from collections.abc import Sequence
import logging
import os
from pathlib import PurePath

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from sandbox_protocol.limits import MAX_NAMED_FILES
from sandbox_protocol.messages.remote.folders_pb2 import Outcome
from sandbox_protocol.text import shown

from ...model.const import DOMAIN
from ...model.file_names import file_path
from ...model.issues import async_raise_issue
from ...util.markdown import code

_LOGGER = logging.getLogger(__name__)


@callback
def async_show(hass: HomeAssistant, group: str, outcome: Outcome) -> None:
    """Show what a round has come to."""
    if outcome.set_aside:
        words = _words(group, outcome.set_aside)
        _LOGGER.warning("Sandbox %(group)s has set files aside:\n%(files)s", words)
        # To have ignored the last ones must not hide these.
        ir.async_delete_issue(hass, DOMAIN, issue_id := f"set_aside_{group}")
        async_raise_issue(
            hass, "set_aside", words, issue_id=issue_id, is_persistent=True
        )
    issue_id = f"not_backed_up_{group}"
    if outcome.left_out:
        words = _words(group, outcome.left_out)
        async_raise_issue(hass, "not_backed_up", words, issue_id=issue_id)
    else:
        ir.async_delete_issue(hass, DOMAIN, issue_id)


def _words(group: str, paths: Sequence[bytes]) -> dict[str, str]:
    names = (PurePath(os.fsdecode(each)) for each in paths[:MAX_NAMED_FILES])
    lines = [f"- {code(shown(each))}" for each in names]
    return {
        "group": group,
        "folder": code(str(file_path(group, PurePath()))),
        "files": "\n".join([*lines, "- …"] if len(paths) > MAX_NAMED_FILES else lines),
    }
