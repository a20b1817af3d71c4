"""What is taken from a git source, and what is refused."""

import gzip
from io import BytesIO
import json
import tarfile

import pytest

from sandbox_host import GitSource
from sandbox_host.loading.sources.archive import unpack
from sandbox_host.loading.sources.cache import _archive_url
from sandbox_host.model import limits
from sandbox_host.model.errors import SourceError

SHA = "a" * 40
LAMP = "top/custom_components/lamp"
MANIFEST = json.dumps({"domain": "lamp", "version": "1"})
GOOD = {f"{LAMP}/manifest.json": MANIFEST}


def tarball(members, commit=SHA):
    """Each member is a file's text, or the type of anything else."""
    with tarfile.open(
        fileobj=(content := BytesIO()), mode="w:gz", pax_headers={"comment": commit}
    ) as archive:
        for name, value in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(value, str):
                member.size = len(value)
                archive.addfile(member, BytesIO(value.encode()))
            else:
                member.type, member.linkname = value, f"{LAMP}/manifest.json"
                archive.addfile(member)
    return content.getvalue()


def unpacked(config, content):
    path = config.write("tarball", content)
    unpack(path, SHA, config.path / "cache/lamp")
    return set(config.files()) - {"tarball"}


def test_only_the_integration_is_taken(config):
    others = {"top/README.md": "", "top/link": tarfile.SYMTYPE, LAMP: tarfile.DIRTYPE}
    assert unpacked(config, tarball(GOOD | others | {f"{LAMP}/a/b.py": ""})) == {
        "cache/lamp/manifest.json",
        "cache/lamp/a/b.py",
    }


def test_the_integration_may_be_the_whole_repository(config):
    content = tarball({"top": tarfile.DIRTYPE, "top/manifest.json": MANIFEST})
    assert unpacked(config, content) == {"cache/lamp/manifest.json"}


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (tarball(GOOD | {f"{LAMP}/../../../x": ""}), "leads out"),
        (tarball(GOOD | {"/x": ""}), "leads out"),
        (tarball(GOOD | {f"{LAMP}/x": tarfile.SYMTYPE}), "is a link"),
        (tarball(GOOD | {f"{LAMP}/x": tarfile.LNKTYPE}), "is a link"),
        (tarball(GOOD | {f"{LAMP}/x": tarfile.FIFOTYPE}), "special file"),
        (tarball(GOOD | {f"{LAMP}/x": tarfile.CHRTYPE}), "special file"),
        (tarball(GOOD | {"top/x": tarfile.GNUTYPE_SPARSE}), "sparse file"),
        (tarball(GOOD | {"top/big": " " * 100_000}), "unpacks to over 100000 bytes"),
        (tarball(GOOD | {f"top/{n}": "" for n in range(10)}), "over 10 files"),
        (tarball(GOOD | {"x" * 10_000: ""}), "oversized header"),
        (tarball(GOOD | {"x/" * 100: ""}), "nested over"),
        (tarball(GOOD, commit="b" * 40), "of another commit"),
        (tarball({f"{LAMP}/__init__.py": ""}), "no custom_components/lamp/manifest"),
        (tarball({f"{LAMP}/manifest.json": tarfile.DIRTYPE}), "is refused"),
        (tarball({f"{LAMP}/manifest.json": "["}), "not a JSON object"),
        (tarball({f"{LAMP}/manifest.json": '{"domain": "a"}'}), "not that of lamp"),
        (tarball({f"{LAMP}/manifest.json": '{"domain": "lamp"}'}), "has no version"),
        (tarball(GOOD)[:-20], "no valid tarball"),
        (gzip.compress(b"<html>"), "no valid tarball"),
        (b"<html>", "no valid tarball"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_is_refused_and_leaves_nothing(config, monkeypatch, content, why):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBERS", 10)
    with pytest.raises(SourceError, match=why):
        unpacked(config, content)
    assert [each.name for each in config.path.parent.rglob("*")] == [
        "config",
        "tarball",
    ]


@pytest.mark.parametrize(
    ("url", "commit", "why"),
    [
        ("https://forge.invalid/lamp", SHA.upper(), "not a full commit sha"),
        ("https://forge.invalid/lamp", f"{SHA}\n", "not a full commit sha"),
        ("https://forge.invalid/lamp", None, "not a full commit sha"),
        ("http://forge.invalid/lamp", SHA, "does not use https"),
        ("file:///lamp", SHA, "does not use https"),
        ("https://me:secret@forge.invalid/lamp", SHA, "has a user"),
    ],
)
def test_a_source_is_refused_before_any_request(url, commit, why):
    with pytest.raises(SourceError, match=why):
        _archive_url(GitSource(url, commit))
