"""Which of a child's sentences main may give to its conversation agent.

The agent matches all triggers in the event loop, at each thing that a user says. One
sentence that it cannot match, or that takes for ever, would cost the home its voice.
"""

from math import factorial, prod

from hassil.expression import (
    Alternative,
    Expression,
    Group,
    ListReference,
    Permutation,
    RuleReference,
)
from hassil.parse_expression import parse_sentence

from ...model.limits import MAX_SENTENCE_CHARS, MAX_SENTENCE_READINGS

# A wildcard may end at any word of what was said.
_WILDCARD_READINGS = 5


def is_matchable(sentence: str) -> bool:
    """Return whether a sentence is well formed, and has few enough readings."""
    if len(sentence) > MAX_SENTENCE_CHARS:
        return False
    try:
        return _readings(parse_sentence(sentence).expression) <= MAX_SENTENCE_READINGS
    except Exception:  # noqa: BLE001
        # hassil also fails with assertions, and by recursion.
        return False


def _readings(part: Expression) -> int:
    if isinstance(part, RuleReference):
        raise ValueError("A trigger has no expansion rules")
    if isinstance(part, ListReference):
        if numbers := part.get_inline_range():
            # hassil spells out each number once, and then looks them up.
            first, last, step = numbers
            if not 0 < len(range(first, last + 1, step)) <= MAX_SENTENCE_READINGS:
                raise ValueError("The range is empty or too long")
        elif part.list_name != part.slot_name:
            raise ValueError("A trigger has no lists but its wildcards")
        return _WILDCARD_READINGS
    if not isinstance(part, Group):
        return 1
    each = [_readings(item) for item in part.items]
    if isinstance(part, Alternative):
        return max(sum(each), 1)
    return prod(each) * (factorial(len(each)) if isinstance(part, Permutation) else 1)
