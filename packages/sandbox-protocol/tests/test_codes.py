"""Pairing codes, as people type them."""

import random
import shlex

import pytest

from sandbox_protocol.errors import CodeError
from sandbox_protocol.link.codes import Key, key_in, new_code

CODE = "AAAQE-AYEAU-DAOCA-JBIFQ-YDIOB-4IBCE-QTCQK-RMTCA"


def test_a_code_is_one_word_with_a_secret_of_128_bits():
    codes = [new_code() for _ in range(200)]

    assert all(shlex.quote(each) == each and each[0].isalnum() for each in codes)
    assert {len(key_in(each).secret) for each in codes} == {16}
    assert len({key_in(each).secret for each in codes}) == len(codes)
    assert len({key_in(each).id for each in codes}) == len(codes)


@pytest.mark.parametrize(
    "typed",
    [
        str.lower,
        lambda code: code.replace("-", ""),
        lambda code: code.replace("-", " "),
        lambda code: code.replace("-", "\N{EN DASH}"),
        lambda code: f" '{code}'\N{ZERO WIDTH SPACE}\r\n",
        lambda code: code.translate(str.maketrans("OIB", "018")),
    ],
)
def test_case_and_separators_do_not_matter(typed):
    assert key_in(typed(CODE)) == Key(bytes(range(7)).hex(), bytes(range(7, 23)))


@pytest.mark.parametrize(
    ("typed", "fault"),
    [(CODE[:-1], "cut short"), ("", "cut short"), (CODE + "A", "too long")],
)
def test_a_wrong_length_is_named(typed, fault):
    with pytest.raises(CodeError, match=fault):
        key_in(typed)


def test_every_wrong_character_is_noticed():
    for at, right in enumerate(text := CODE.replace("-", "")):
        for wrong in {*"ABCDEFGHIJKLMNOPQRSTUVWXYZ2345679É"} - {right}:
            with pytest.raises(CodeError, match="wrong character"):
                key_in(text[:at] + wrong + text[at + 1 :])


def test_any_other_text_is_refused_in_words():
    chance = random.Random(21)
    for _ in range(1000):
        size = chance.randrange(38, 44)
        with pytest.raises(CodeError):
            key_in("".join(chance.choices("aZ29=-ß٣\0\ud800", k=size)))


def test_a_key_does_not_show_its_secret():
    key = Key.new()

    assert repr(key) == f"Key(id={key.id!r})"
