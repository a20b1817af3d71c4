"""Which of a child's stream sources main may hand to PyAV and go2rtc.

Both also open files and run commands, if a source asks for that.
"""

import re

SCHEMES = ("http", "https", "rtmp", "rtmps", "rtsp", "rtsps", "rtspx")

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]{0,19}):")
_HOST = re.compile(r"[a-z]+://[^/?]")


def fault_of(source: object) -> str | None:
    """Return why a source is refused, if it is. The words hold none of its secrets."""
    if not isinstance(source, str) or not (scheme := _SCHEME.match(source)):
        return "that is no URL"
    if scheme[1] not in SCHEMES:
        return f"with the scheme {scheme[1]}"
    if not _HOST.match(source):
        return "without a host"
    if "#" in source:
        return "with # options"
    # go2rtc splits the command line that it makes for FFmpeg at white space.
    if " " in source or not source.isprintable():
        return "with white space"
    return None
