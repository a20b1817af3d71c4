import pytest

from sandbox_host.features.entities.settling import Settling

RELEASE, END = "|", "."


@pytest.mark.parametrize(
    ("domain", "shown", "steps", "wanted"),
    [
        ("lock", "on", "unavailable unknown on |", "on"),
        ("lock", "on", "| unavailable unknown on", "on"),
        ("lock", "on", "on | unavailable on", "on on"),
        ("lock", "on", "off on |", "on"),
        ("lock", "on", "unknown off |", "off"),
        ("lock", "on", "on off on |", "on off on"),
        ("lock", "on", "on | off unavailable", "on off unavailable"),
        ("lock", "on", "unavailable | .", "unavailable"),
        ("lock", "on", "on unavailable .", "on unavailable"),
        ("lock", "unavailable", "unknown unavailable | unknown on", "unavailable on"),
        ("lock", "unavailable", "unavailable off on |", "on"),
        ("sensor", "21", "22 unavailable |", "22 unavailable"),
        ("button", "unavailable", "unknown | .", "unknown"),
        ("sensor", "250", "200 240 250 |", "250"),
        ("event", "t2", "unknown t1 | .", ""),
        ("event", "t2", "t3 t4 |", "t3 t4"),
        ("event", "t2", "unavailable | .", "unavailable"),
        ("button", "unknown", "unknown | t1", "unknown t1"),
    ],
)
def test_only_what_has_really_happened_is_shown(domain, shown, steps, wanted):
    settling, written = Settling(domain, shown, is_held=True), []

    for step in steps.split():
        if step == RELEASE:
            written += settling.release()
        else:
            written += settling.end() if step == END else settling.add(step, step)

    assert written == wanted.split()
