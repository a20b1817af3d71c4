"""Turns rules about system calls into a seccomp program. There is no I/O here."""

from collections.abc import Iterable
from dataclasses import dataclass
from struct import Struct
from typing import Final

ALLOW: Final = 0x7FFF_0000
ASK_BROKER: Final = 0x7FC0_0000
_KILL: Final = 0x8000_0000
_FAIL: Final = 0x0005_0000

INSTRUCTION: Final = Struct("HBBI")
_LOAD, _AND, _RETURN = 0x20, 0x54, 0x06
_IF_EQUAL, _IF_GREATER = 0x15, 0x25
# Where the kernel puts these for the program to load.
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_WHOLE: Final = 0xFFFF_FFFF


def fail(code: int) -> int:
    """Return the action that ends a call with an error number."""
    return _FAIL | code


@dataclass(frozen=True, slots=True)
class Argument:
    """A test of one argument's low 32 bits, which is all the kernel reads of an int."""

    index: int
    equals: int
    mask: int = _WHOLE


@dataclass(frozen=True, slots=True)
class Rule:
    """What becomes of a call whose arguments pass all these tests."""

    number: int
    action: int
    tests: tuple[Argument, ...] = ()


def assemble(
    architecture: int, rules: Iterable[Rule], newest: int, for_newer: int
) -> bytes:
    """Return a program in which the first rule that matches decides.

    A call that no rule matches is allowed, unless its number is above `newest`.
    """
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, architecture),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_GREATER, 0, 1, newest),
        (_RETURN, 0, 0, for_newer),
    ]
    for rule in rules:
        # Built from its end, so that each test knows how far to jump when it fails.
        body = [(_RETURN, 0, 0, rule.action)]
        for test in reversed(rule.tests):
            body[:0] = (
                (_LOAD, 0, 0, _ARGUMENTS + 8 * test.index),
                (_AND, 0, 0, test.mask),
                (_IF_EQUAL, 0, len(body), test.equals),
            )
        if rule.tests:
            body.append((_LOAD, 0, 0, _NUMBER))
        program += ((_IF_EQUAL, 0, len(body), rule.number), *body)
    program.append((_RETURN, 0, 0, ALLOW))
    return b"".join(INSTRUCTION.pack(*each) for each in program)
