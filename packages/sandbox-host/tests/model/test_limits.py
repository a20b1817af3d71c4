"""The parts of the host that bound what a child can do, each on its own."""

from homeassistant.core import Context
from homeassistant.util.file import WriteError
import pytest

from sandbox_host.access.namespaces import is_own_event
from sandbox_host.features.contexts import Contexts
from sandbox_host.model import limits
from sandbox_host.model.folders import GroupFolders, StoreFolder
from sandbox_host.supervision.crashes.crash import CrashBudget
from sandbox_host.util.markdown import code
from sandbox_protocol.tables.components import in_namespace


@pytest.mark.parametrize(
    ("crashes", "waits"),
    [
        pytest.param([(0, 1), (30, 1), (60, 1)], [0, 0, 60], id="three in a minute"),
        pytest.param([(0, 9), (31, 9), (62, 9), (93, 9)], [0] * 4, id="further apart"),
        pytest.param([(0, 9), (59, 9), (61, 1), (63, 1)], [0, 0, 0, 60], id="sliding"),
        pytest.param([(0, None), (40, None), (80, None)], [0, 0, 60], id="never ready"),
        pytest.param(
            [(0, None), (40, None), (80, 5), (120, None)], [0] * 4, id="ready once"
        ),
        pytest.param(
            [(0, 1), (1, 1), (2, 1), *((1000 * n, 1) for n in range(1, 6))],
            [0, 0, 60, 120, 240, 480, 900, 900],
            id="backing off",
        ),
        pytest.param(
            [(0, 1), (1, 1), (2, 1), (200, 61), (201, 1), (202, 1)],
            [0, 0, 60, 0, 0, 60],
            id="a good run is a fresh start",
        ),
    ],
)
def test_the_wait_after_each_crash(crashes, waits):
    budget = CrashBudget()

    assert [budget.spend(now, uptime) for now, uptime in crashes] == waits


def test_a_context_that_was_handed_down_is_restored():
    contexts, context = Contexts(), Context(user_id="ada", parent_id="parent")
    message = contexts.hand_down(context)

    assert (message.user_id, message.parent_id) == ("ada", "parent")
    assert contexts.restore(message.id) is context


def test_any_other_id_gets_a_context_of_mains_making():
    contexts, foreign = Contexts(), Context(user_id="ada")
    made = contexts.restore(foreign.id)

    assert made.id != foreign.id
    assert made.user_id is None
    assert contexts.restore(foreign.id) is made
    assert contexts.restore("") is not contexts.restore("")


def test_a_context_expires_unless_it_is_handed_down_again(monkeypatch):
    now = 0
    monkeypatch.setattr("sandbox_host.features.contexts.monotonic", lambda: now)
    contexts, once, twice = Contexts(), Context(user_id="ada"), Context(user_id="bo")
    contexts.hand_down(once)
    contexts.hand_down(twice)

    now = 15 * 60 - 1
    assert contexts.restore(once.id) is once
    contexts.hand_down(twice)
    now = 15 * 60
    assert contexts.restore(once.id).user_id is None
    assert contexts.restore(twice.id) is twice


def test_the_context_that_was_handed_down_longest_ago_makes_room():
    contexts = Contexts()
    handed = [Context() for _ in range(limits.MAX_CONTEXTS)]
    for context in (*handed, handed[0], Context()):
        contexts.hand_down(context)

    assert [each for each in handed if contexts.restore(each.id) is not each] == [
        handed[1]
    ]


def test_a_childs_own_ids_are_bounded_and_push_out_none_of_mains():
    contexts, handed = Contexts(), Context()
    contexts.hand_down(handed)
    first = contexts.restore("first")
    for number in range(limits.MAX_CONTEXTS):
        contexts.restore(str(number))

    assert contexts.restore("first") is not first
    assert contexts.restore(handed.id) is handed


@pytest.mark.parametrize(
    ("domain", "event_type", "is_own"),
    [
        ("hue", "hue_event", True),
        ("hue", "hue.button", True),
        ("hue", "hue", True),
        ("hue", "hue_bled", True),
        ("hue", "hue_ble_event", False),
        ("hue", "hue_ble", False),
        ("hue", "HUE_EVENT", True),
        ("enocean", "button_pressed", True),
        ("hue", "HUE_BLE_EVENT", False),
        ("battery_notes", "battery_notes_low", True),
        ("tag_scanned", "tag_scanned", False),
        ("state", "state_changed", False),
        ("user", "user_added", False),
        ("mobile", "mobile_app_notification_action", False),
        ("mobile_app_notification", "mobile_app_notification_action", False),
        ("zwave_js", "zwave_js_notification", True),
    ],
)
def test_whose_event_it_is(domain, event_type, is_own):
    installed = {
        domain,
        "battery",
        "button",
        "hue",
        "hue_ble",
        "mobile_app",
        "tag",
        "zwave_js",
    }

    assert in_namespace(event_type, domain)
    assert is_own_event(event_type, domain, installed) is is_own


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("[a](b) <img>", "`[a](b) <img>`"),
        ("a` [b](c) `", "`a' [b](c) '`"),
        ("a\n\n# b\r", r"`a\n\n# b\r`"),
        ("", "` `"),
        ("x" * 301, f"`{'x' * 300}…`"),
    ],
    ids=["markup", "backticks", "lines", "empty", "long"],
)
def test_text_cannot_leave_its_code_span(text, span):
    assert code(text) == span


@pytest.fixture
def root(tmp_path):
    return tmp_path / "stores" / "group"


@pytest.mark.parametrize("key", ["hue", "hue.a b", "hue/sub/é", "..a", "x" * 200])
def test_a_store_is_written_read_and_removed(root, key):
    stores = StoreFolder(root)
    assert stores.read(key) is None

    stores.write(key, b"old")
    stores.write(key, b"new")
    assert StoreFolder(root).read(key) == (root / key).read_bytes() == b"new"
    assert (root / key).stat().st_mode & 0o077 == 0

    stores.remove(key)
    stores.remove(key)
    assert stores.read(key) is None
    assert list(root.iterdir()) == []


@pytest.mark.parametrize(
    "key",
    [
        "",
        ".",
        "..",
        "../other",
        "a/../../other",
        "{}/other",
        "a//b",
        "a/",
        "a\0",
        "a\n",
        "\ud800",
        "é" * 101,
    ],
    ids=lambda key: ascii(key[:16]),
)
def test_a_bad_key_is_refused_by_every_operation(root, key):
    stores, key = StoreFolder(root), key.format(root.parent)
    root.mkdir(parents=True)
    (root.parent / "other").write_bytes(b"theirs")

    for operation in (stores.read, stores.remove, stores.set_aside):
        with pytest.raises(WriteError, match="is no store key"):
            operation(key)
    with pytest.raises(WriteError, match="is no store key"):
        stores.write(key, b"mine")
    assert (root.parent / "other").read_bytes() == b"theirs"


def test_the_number_of_stores_is_bounded(root, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STORES_PER_GROUP", 2)
    StoreFolder(root).write("earlier/run", b"")
    stores = StoreFolder(root)
    stores.write("a", b"")

    with pytest.raises(WriteError, match="may have 2 stores"):
        stores.write("b", b"")
    stores.write("a", b"again")
    stores.remove("a")
    stores.write("b", b"fits")
    assert stores.read("b") == b"fits"


def test_the_size_of_all_stores_is_bounded(root, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STORE_BYTES_PER_GROUP", 10)
    stores = StoreFolder(root)
    stores.write("a", bytes(6))
    stores.write("b", bytes(4))
    stores.write("a", b"sixsix")

    with pytest.raises(WriteError, match="may store 10 bytes"):
        stores.write("a", bytes(7))
    assert stores.read("a") == b"sixsix"
    stores.set_aside("a")
    with pytest.raises(WriteError, match="may store 10 bytes"):
        stores.write("a", bytes(1))


def test_a_corrupt_store_is_kept_under_another_name(root):
    stores, key = StoreFolder(root), "x" * limits.MAX_STORE_KEY_BYTES
    stores.write(key, b"{")
    aside = stores.set_aside(key)

    assert stores.read(key) is None
    assert aside.startswith(f"{root / key}.corrupt.")
    assert (root / aside).read_bytes() == b"{"


@pytest.mark.parametrize(("first", "second"), [("a", "a/b"), ("a/b", "a")])
def test_a_key_cannot_be_both_a_store_and_a_folder(root, first, second):
    stores = StoreFolder(root)
    stores.write(first, b"kept")

    with pytest.raises(WriteError):
        stores.write(second, b"")
    assert stores.read(first) == b"kept"


def test_preparing_drops_only_the_requirements_of_other_releases(tmp_path):
    folders, other = (GroupFolders(str(tmp_path), name) for name in ("one", "two"))
    stale = folders.requirements.with_name("2020.1.0-cpython-38")
    for folder in (stale, folders.requirements, other.requirements):
        folder.mkdir(parents=True)
    folders.prepare()

    assert (tmp_path / "sandbox/one/.storage").is_dir()
    assert not stale.exists()
    assert folders.requirements.is_dir()
    assert other.requirements.is_dir()
