"""What a sandboxed agent lists is checked, and costs no other location a backup."""

import asyncio
from contextlib import nullcontext
from dataclasses import replace
import gzip
from io import BytesIO
import random
import tarfile
from types import SimpleNamespace

from homeassistant.components.backup import AddonInfo, AgentBackup, Folder
import pytest
from securetar import SecureTarArchive

from sandbox_host.features.backup.listings import believable
from sandbox_host.features.backup.retention import Witnesses, is_automatic
from sandbox_host.features.backup.transfers import Upload
from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.values.backups import Content, as_message
from sandbox_protocol.wire.streams import Streams

HOME = "home"


def backup(name, day, automatic=True):
    return AgentBackup(
        addons=[AddonInfo(name=None, slug="core_ssh", version="1")],
        backup_id=name,
        date=f"2026-01-{day:02}T05:00:00+01:00",
        database_included=True,
        extra_metadata={"instance_id": HOME, "with_automatic_settings": automatic},
        folders=[Folder.ADDONS],
        homeassistant_included=False,
        homeassistant_version=None,
        name="Nightly",
        protected=True,
        size=2**33,
    )


def expired(lists, copies):
    """Return the ids that the manager's count deletes, with the first list's word."""
    merged = {each.backup_id: each for listed in lists[::-1] for each in listed}
    counted = [each for each in merged.values() if is_automatic(each, HOME)]
    counted.sort(key=lambda each: each.date)
    return {each.backup_id for each in counted[: max(len(counted) - copies, 0)]}


def vetted(claims, others, sent=(), is_on_main=False):
    witnesses = Witnesses(HOME, {each.backup_id: each.date for each in sent})
    witnesses.hear(others, is_on_main=is_on_main)
    return [witnesses.vetted(each) for each in claims]


def test_no_list_has_more_deleted_elsewhere():
    draw = random.Random(20)
    for _ in range(2000):
        days = draw.sample(range(5, 25), draw.randint(1, 6))
        real = [backup(f"r{day}", day, draw.random() < 0.8) for day in days]
        sent = [e for e in real if is_automatic(e, HOME) and draw.random() < 0.5]
        names = [*(each.backup_id for each in real), "x", "y", "z"]
        lies = [
            backup(name, draw.randint(1, 28), draw.random() < 0.8)
            for name in draw.sample(names, draw.randint(1, len(names)))
        ]
        shown = vetted(lies, real, sent, is_on_main=draw.random() < 0.5)
        copies = draw.randint(1, 4)

        for lists in ([shown, real], [real, shown]):
            assert expired(lists, copies) - {"x", "y", "z"} <= expired([real], copies)


def test_honest_backups_from_before_the_sandbox_stay_automatic():
    old = [backup(f"b{day}", day) for day in (1, 2, 3)]

    assert vetted(old, []) == old
    assert vetted(old, old[1:], is_on_main=True) == old
    assert vetted(old, old) == old
    assert vetted(old, old[1:]) == old


def test_locations_that_agree_on_a_lie_cost_a_third_nothing():
    real, lie = [backup("r", 1)], backup("x", 2)
    witnesses = Witnesses(HOME, {})
    witnesses.hear([lie], is_on_main=False)
    witnesses.hear(real, is_on_main=False)

    assert not is_automatic(witnesses.vetted(lie), HOME)


async def test_nothing_is_opened_once_an_upload_has_ended():
    begun, ready, opened = asyncio.Event(), asyncio.Event(), []

    async def open_stream():
        begun.set()
        await ready.wait()
        opened.append("a thread that encrypts")

    upload = Upload(Streams(None), open_stream, None, 1, lambda _: None)
    async with asyncio.timeout(None) as limit:
        with upload.under_way(limit):
            request = asyncio.create_task(upload.async_open())
            await begun.wait()
            ready.set()

    with pytest.raises(ConnectionResetError):
        await request
    assert not opened


def test_nothing_unproven_counts_without_a_zone_or_all_the_lists():
    witnesses = Witnesses(HOME, {})
    naive = replace(backup("a", 1), date="2026-01-01T05:00:00")
    assert not is_automatic(witnesses.vetted(naive), HOME)

    witnesses.are_complete = False
    assert not is_automatic(witnesses.vetted(backup("a", 1)), HOME)


def test_a_backup_crosses_whole():
    assert believable(as_message(backup("a1b2c3d4", 1).as_dict())) == backup(
        "a1b2c3d4", 1
    )


@pytest.mark.parametrize(
    "change",
    [
        *({"backup_id": e} for e in ("", "..", "a/b", "a\\b", "a?b", "a%2f", "a\n")),
        {"date": "2026-13-01T00:00:00+00:00"},
        {"date": ""},
        {"folders": ["/etc"]},
        {"addons": [{"slug": "../x", "name": None, "version": None}]},
        {"extra_metadata": {"a": "a" * 2**17}},
    ],
    ids=lambda change: repr(change)[:40],
)
def test_what_would_mislead_the_manager_is_left_out(change):
    assert believable(as_message(backup("a", 1).as_dict() | change)) is None


async def test_pieces_of_any_size_become_chunks():
    draw = random.Random(20)
    sizes = (0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, 3 * CHUNK_BYTES + 1)
    given = [draw.randbytes(draw.choice(sizes)) for _ in range(50)]

    async def pieces():
        for each in given:
            yield each

    content, chunks = Content(pieces()), []
    while chunk := await content.async_read():
        chunks.append(chunk)

    assert b"".join(chunks) == b"".join(given)
    assert max(map(len, chunks)) == CHUNK_BYTES


def archive(members):
    with tarfile.open(fileobj=(content := BytesIO()), mode="w") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, BytesIO(data))
    return content.getvalue()


def written(password):
    content = BytesIO()
    with (
        SecureTarArchive(fileobj=content, mode="w", password=password) as outer,
        outer.create_tar("./homeassistant.tar.gz", gzip=True),
    ):
        pass
    return content.getvalue()


NOISE = random.Random(20).randbytes(2**21)
LABEL = {"./backup.json": b'{"protected": true}'}


@pytest.mark.parametrize(
    ("make", "is_encrypted"),
    [
        (lambda: written("key"), True),
        (lambda: archive(LABEL | {"ssl.tar": b"SecureTar" + NOISE}), True),
        (lambda: archive({"ssl.tar.gz": NOISE} | LABEL), True),
        (lambda: written(None), False),
        (lambda: archive(LABEL | {"ssl.tar.gz": gzip.compress(NOISE, 0)}), False),
        (lambda: archive({"ssl.tar.gz": archive({"key": NOISE})} | LABEL), False),
        (lambda: archive({"ssl.tar": archive({})} | LABEL), False),
        (lambda: archive(LABEL), False),
        (lambda: NOISE, False),
        (bytes, False),
    ],
)
@pytest.mark.parametrize("may_read", [False, True])
async def test_a_backup_is_judged_by_its_bytes(make, is_encrypted, may_read):
    content, sources, sent = make(), [], []

    async def pieces():
        for start in range(0, len(content), 5000):
            yield content[start : start + 5000]

    async def open_stream():
        return pieces()

    def require(is_readable):
        if is_readable and not may_read:
            raise PermissionError

    streams = SimpleNamespace(source=lambda read: nullcontext(sources.append(read)))
    upload = Upload(streams, open_stream, None, 1, require)
    is_sent = is_encrypted or may_read
    async with asyncio.timeout(None) as limit:
        with (
            nullcontext() if is_sent else pytest.raises(PermissionError),
            upload.under_way(limit),
        ):
            await upload.async_open()
            while chunk := await sources[0]():
                sent.append(chunk)

    assert b"".join(sent) == (content if is_sent else b"")
