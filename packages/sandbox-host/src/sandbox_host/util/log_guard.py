"""Keeps text in the log from passing for a record that Home Assistant wrote.

Main quotes a sandbox in many records of its own: an entry's title, a unique id, an
error with its traceback. So the guard stands at the log's handlers, where all pass.
"""

import logging
import re

from sandbox_protocol.text import one_line

_BAN_LOGGER = "homeassistant.components.http.ban"
# fail2ban and CrowdSec find these words anywhere in a line, and ban the address after.
_FAILED_LOGIN = "Login attempt or request with invalid authentication"
_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"
_BEFORE_RECORD = re.compile(rf"\n(?={_TIME})")
# Some readers end a line at these, and a terminal writes over it.
_OTHER_BREAK = re.compile("\r(?!\n)|[\v\f\x1c-\x1e\x85\u2028\u2029]")
_IMITATION = re.compile(rf"{_TIME}\S* [A-Z]+ |Login.attempt")

_FORMATTER = logging.Formatter()


def guard_log() -> None:
    """Guard each of the log's handlers, if that is not done yet."""
    for handler in logging.root.handlers:
        handler.addFilter(_guard)


def disarm(text: str) -> str:
    """Return text in which no line passes for a record or reports a failed login."""
    text = _OTHER_BREAK.sub(lambda found: ascii(found[0])[1:-1], text)
    text = _BEFORE_RECORD.sub("\n ", text)
    return text.replace(_FAILED_LOGIN, _FAILED_LOGIN.replace(" ", "_"))


def is_imitation(line: str) -> bool:
    """Return whether a reader could take part of a line for Home Assistant's record."""
    return _IMITATION.search(line) is not None


def as_field(text: str, limit: int = 200) -> str:
    """Return a name that cannot end its field of a line, or start the logger's."""
    return disarm(one_line(text, limit)).replace("[", "(").replace("]", ")")


def _guard(record: logging.LogRecord) -> bool:
    """Change a record in place, since Home Assistant's handler takes no other."""
    if record.name == _BAN_LOGGER:
        return True
    try:
        message = record.getMessage()
        if record.exc_info and not record.exc_text:
            record.exc_text = _FORMATTER.formatException(record.exc_info)
    except Exception:  # noqa: BLE001
        # The handler meets the same error, and reports it.
        return True
    if (disarmed := disarm(message)) != message:
        record.msg, record.args = disarmed, None
    if record.exc_text:
        record.exc_text = disarm(f"\n{record.exc_text}")[1:]
    return True
