"""What a child may say about the form of speech.

Main puts a format's name on ffmpeg's command line, in a file's name, and in a URL that
needs no sign-in, whose content type follows from it. Some of ffmpeg's formats open
other files, so only those of plain audio pass.
"""

from collections.abc import Collection
from typing import Any

from sandbox_protocol import ProtocolError
from sandbox_protocol.text import one_line

from ...model.limits import MAX_LANGUAGE_CHARS, MAX_LANGUAGES

_FORMATS = frozenset(
    {
        *("aac", "ac3", "adts", "aiff", "alaw", "amr", "au", "caf", "flac", "m4a"),
        *("mp3", "mp4", "mpeg", "mulaw", "oga", "ogg", "opus", "pcm", "raw", "s16le"),
        *("spx", "ulaw", "wav", "webm"),
    }
)

# Main converts to these, and holds the result in memory. Each is that of studio audio.
_HIGHEST = {
    "preferred_bitrate": 10_000,
    "preferred_sample_bytes": 4,
    "preferred_sample_channels": 8,
    "preferred_sample_rate": 192_000,
}


def checked_format(name: object) -> str:
    """Return the name of an audio format, or raise."""
    if not isinstance(name, str) or name.lower() not in _FORMATS:
        raise ProtocolError(f"{one_line(str(name), 50)} is no format of speech")
    return name


def checked_options(options: dict[Any, Any]) -> dict[str, Any]:
    """Return the options of speech, or raise if main could not convert to them."""
    if not all(isinstance(each, str) for each in options):
        raise ProtocolError("The name of an option is text")
    if (name := options.get("preferred_format")) is not None:
        checked_format(name)
    for option, highest in _HIGHEST.items():
        if (value := options.get(option)) is not None and not _is_up_to(value, highest):
            raise ProtocolError(f"{option} is a number up to {highest}")
    return options


def _is_up_to(value: Any, highest: int) -> bool:
    try:
        return 0 <= int(value) <= highest
    except OverflowError, TypeError, ValueError:
        return False


def require_languages(languages: Collection[str]) -> None:
    """Raise unless these can be part of the name of a file in the cache of speech."""
    if len(languages) > MAX_LANGUAGES:
        raise ProtocolError(f"An engine may have {MAX_LANGUAGES} languages")
    for each in languages:
        if len(each) > MAX_LANGUAGE_CHARS or "/" in each or not each.isprintable():
            raise ProtocolError(f"{one_line(each, 50)} is no language")
