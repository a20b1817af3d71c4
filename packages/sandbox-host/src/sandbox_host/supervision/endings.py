"""Why a process has ended, as phrases.

Their English is the `cause` of `sandbox_crashed`, which automations may compare.
"""

import signal
from typing import Final

from sandbox_protocol.text import one_line

from ..util.phrases import Phrase

FAULTS: Final[dict[int, str]] = {
    signal.SIGSEGV: "bad_memory",
    signal.SIGBUS: "unreadable_memory",
    signal.SIGILL: "bad_instruction",
    signal.SIGFPE: "bad_calculation",
    signal.SIGABRT: "aborted",
}
"""The signals that a process's own threads bring about."""
_SIGNALS = FAULTS | {signal.SIGKILL: "killed", signal.SIGSYS: "forbidden_call"}


def ending(key: str, **words: object) -> Phrase:
    """Return one of the causes in the translations."""
    return Phrase(f"crash.{key}", {name: str(each) for name, each in words.items()})


def by_error(error: object) -> Phrase:
    """Return a cause that is only an error's own text."""
    return ending("error", error=one_line(str(error), 1000))


def by_exit(code: int, last_line: str) -> Phrase:
    """Return what an exit code means, or a signal's negative."""
    if code < 0:
        name = signal.Signals(-code).name if -code in signal.Signals else -code
        return ending(_SIGNALS.get(-code, "told_to_end"), signal=name)
    if code and last_line:
        return ending("exited_saying", code=code, line=last_line)
    return ending("exited", code=code)
