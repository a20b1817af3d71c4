"""The parts of granting that need no home."""

import json
import random

import pytest

from sandbox_host.access.grants.book import GrantRecords
from sandbox_host.access.grants.kinds import Grant, from_lists
from sandbox_host.access.grants.picks import SelectorReader
from sandbox_host.access.grants.tokens import may_hold_token, without_tokens
from sandbox_host.model import limits
from sandbox_host.model.errors import GrantError
from sandbox_protocol.tables.grants import Kind

ENTITY = {"selector": {"entity": {}}}
TEXT = {"selector": {"text": {}}}


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("Light.Desk", "light.desk"),
        ("light.*", "light.*"),
        ("*", "*"),
        ("area:kitchen", "area:kitchen"),
    ],
)
def test_a_scope(given, stored):
    assert Grant.checked(Kind.READ, given).value == stored


@pytest.mark.parametrize(
    "value",
    [
        "",
        "light",
        "*.desk",
        "light.d*",
        "floor:top",
        "area:",
        "area:*",
        "a.b\n",
        "a." + "b" * 300,
    ],
)
def test_what_is_no_scope(value):
    with pytest.raises(GrantError, match="is no value for read: give"):
        Grant.checked(Kind.READ, value)


def test_the_first_stored_format():
    data = {
        "integrations": {"moon": {"control": ["light.*"], "read": ["*", "sun.sun"]}}
    }

    book = GrantRecords.from_stored(data)

    assert book == {
        "moon": {("control", "light.*"), ("read", "*"), ("read", "sun.sun")}
    }
    assert json.loads(json.dumps(book.as_stored())) == data | {
        "declined": {},
        "seen": {},
    }


def test_too_many_grants_change_nothing():
    book = GrantRecords()
    many = from_lists({"read": [f"a.b{n}" for n in range(limits.MAX_GRANTS)]})
    assert book.change("moon", add=many)

    with pytest.raises(GrantError, match="moon may have 5000 grants"):
        book.change("moon", add=[Grant(Kind.READ, "a.c")])

    assert book == {"moon": many}


def chosen(*forms, submitted):
    picker = SelectorReader()
    for form in forms:
        picker.show(form)
    return [each.value for each in picker.picks(submitted) if each.is_users]


def test_what_a_user_types():
    picker = SelectorReader()
    picker.show([{"name": "carried", "selector": {"select": {"options": ["c"]}}}])
    picker.show(
        [
            {"name": "plain", "type": "string"},
            {"name": "several", "selector": {"text": {"multiple": True}}},
            {"name": "filled", "type": "string", "default": "f"},
            {"name": "carried", "type": "string"},
            {"name": "listed", "type": "select", "options": [["l", "l"]]},
        ]
    )
    submitted = {"plain": "p", "several": ["s", "f"], "filled": "f"}
    submitted |= {"carried": "c", "listed": "l", "unasked": "u"}

    assert set(picker.texts(submitted)) == {("p", True), ("s", True), ("f", False)}
    assert not list(picker.picks(submitted))


def test_what_a_user_picks():
    inner = [
        {"name": "d", "selector": {"device": {}}},
        {"name": "a", "selector": {"area": {}}},
    ]
    form = [
        {"name": "e", "selector": {"entity": {"include_entities": ["a.b"]}}},
        {"name": "more", "type": "expandable", "schema": inner},
    ]
    submitted = {"e": ["a.b", "a.c", 3], "more": {"d": "d1", "a": "hall"}, "d": "d2"}

    assert chosen(form, form, submitted=submitted) == [
        "a.b",
        "a.c",
        "area:hall",
        "device:d1",
    ]


@pytest.mark.parametrize(
    "forms",
    [
        pytest.param([[ENTITY | {"default": "a.b"}]], id="default"),
        pytest.param([[ENTITY | {"default": ("a.b",)}]], id="among the defaults"),
        pytest.param(
            [[ENTITY | {"description": {"suggested_value": "a.b"}}]], id="suggested"
        ),
        pytest.param([[TEXT]], id="text"),
        pytest.param([[{"selector": {"target": {}}}]], id="target"),
        pytest.param([[TEXT, ENTITY]], id="two fields of one name"),
        pytest.param([[{"selector": {"text": {}, "entity": {}}}]], id="two selectors"),
        pytest.param([[ENTITY | {"type": "select"}]], id="another type"),
        pytest.param([[TEXT], [ENTITY]], id="text in an earlier form"),
        pytest.param([[ENTITY | {"default": "a.b"}], [ENTITY]], id="earlier default"),
        pytest.param([[ENTITY], None], id="no form now"),
        pytest.param(
            [[ENTITY, {"name": "", "type": "grid", "schema": [TEXT | {"name": "e"}]}]],
            id="namesake in a grid",
        ),
        pytest.param(
            [[ENTITY | {"default": [*range(6000)]}], [ENTITY]],
            id="too much to remember",
        ),
    ],
)
def test_what_is_not_the_users_pick(forms):
    named = [form and [{"name": "e"} | field for field in form] for form in forms]

    assert chosen(*named, submitted={"e": "a.b"}) == []


@pytest.mark.parametrize("value", ["*", "light.*", "area:hall"])
def test_a_pick_is_one_thing(value):
    assert chosen([{"name": "e"} | ENTITY], submitted={"e": value}) == []


def test_no_token_is_left_and_nothing_else_is_lost():
    rng = random.Random(1)

    def pair(depth):
        """Return a value with tokens in it, and the same without."""
        match rng.randrange(4 if depth else 2):
            case 0:
                return (rng.choice([1, None, "a=b", "why?", "token"]),) * 2
            case 1:
                kept = rng.sample(["cache=1", "w=2"], rng.randrange(3))
                given = [*kept]
                name = rng.choice(["token", "authSig", "access_token"])
                given.insert(rng.randrange(len(kept) + 1), f"{name}=SECRET")
                return "/p?" + "&".join(given), ("/p?" + "&".join(kept)).rstrip("?")
            case 2:
                pairs = [pair(depth - 1) for _ in range(rng.randrange(3))]
                return [each[0] for each in pairs], [each[1] for each in pairs]
        given, kept = pair(depth - 1)
        return {"access_token": "SECRET", "a": given}, {"a": kept}

    for _ in range(500):
        given, kept = pair(3)
        assert without_tokens(given) == kept
        assert given == kept or may_hold_token(json.dumps(given).encode())
