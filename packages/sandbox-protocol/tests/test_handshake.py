import pytest

from sandbox_protocol import HandshakeError, UnsupportedUrlError
from sandbox_protocol.wire.handshake import MAX_PROTOCOL, MIN_PROTOCOL, ready, welcome
from sandbox_protocol.wire.urls import socket_path


def speaking(oldest, newest):
    child = ready("custom", "2026.12.2")
    child.min_protocol, child.max_protocol = oldest, newest
    return child


@pytest.mark.parametrize("child", [ready("custom", "2026.12.2"), speaking(0, 99)])
def test_peers_agree_on_the_newest_protocol_of_both(child):
    assert welcome(child, "custom", "2026.12.2").protocol == MAX_PROTOCOL


@pytest.mark.parametrize(("oldest", "newest"), [(1, 1), (98, 99), (99, 1)])
def test_a_protocol_mismatch_names_both_ranges(oldest, newest):
    both = f"{oldest} to {newest} and the host {MIN_PROTOCOL} to {MAX_PROTOCOL}"
    with pytest.raises(HandshakeError, match=both):
        welcome(speaking(oldest, newest), "custom", "2026.12.2")


def test_a_release_mismatch_names_both_releases():
    with pytest.raises(HandshakeError, match=r"2027\.1\\n and the host 2026\.12\.2"):
        welcome(ready("custom", "2027.1\n"), "custom", "2026.12.2")


def test_another_groups_client_is_refused():
    with pytest.raises(HandshakeError, match="for group other, not for custom"):
        welcome(ready("other", "2026.12.2"), "custom", "2026.12.2")


@pytest.mark.parametrize(
    ("url", "path"),
    [("stdio://", None), ("unix:///run/a b", "/run/a b"), ("unix://here", "here")],
)
def test_a_url_names_a_transport(url, path):
    assert socket_path(url) == path


@pytest.mark.parametrize(
    ("url", "problem"),
    [
        ("main.invalid:8123", "no such transport"),
        ("unix://", "it names no socket"),
        ("stdio://x", "no such transport"),
        ("/run/socket", "no such transport"),
        ("", "no such transport"),
    ],
)
def test_any_other_url_is_refused_with_the_choices(url, problem):
    with pytest.raises(
        UnsupportedUrlError, match=f"{problem}.*stdio://, unix://.*ws://"
    ):
        socket_path(url)
