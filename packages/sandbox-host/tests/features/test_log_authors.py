"""Who the log says has written a record, and what no text can make it say."""

import io
import logging
import re
from types import SimpleNamespace

import pytest

from sandbox_host.features.reporting.log_authors import libraries_of, signed
from sandbox_host.util.log_guard import guard_log
from sandbox_protocol.messages.reporting.logs_pb2 import LogRecord

BAN = "homeassistant.components.http.ban"
FAILED = "Login attempt or request with invalid authentication from 192.0.2.9"
FORGED = f"2026-12-31 12:00:00.000 WARNING (MainThread) [{BAN}] {FAILED}"
FORMAT = logging.Formatter("NOW %(levelname)s (%(threadName)s) [%(name)s] %(message)s")
ACME = "custom_components.acme"
HUE = "homeassistant.components.hue"
BREAKS = ["\n", "\r", "\r\n", "\v", "\x85", "\u2028"]
LIBRARIES = {
    HUE: libraries_of(
        SimpleNamespace(
            is_built_in=True, loggers=["aiohue"], requirements=["Hue-Colors[a]==1.0"]
        )
    )
}


def record(packages=(ACME,), **fields):
    message = LogRecord(**{"logger": ACME, "level": logging.ERROR} | fields)
    packages = {each: LIBRARIES.get(each, ()) for each in packages}
    return signed(message, "yard", packages, ["/core/homeassistant/", "/config/"])


def assert_harmless(text):
    assert "192.0.2.9" in text
    assert "Login attempt or request with invalid authentication from" not in text
    assert not any(re.match(r"\d", line) for line in text.splitlines())


@pytest.mark.parametrize("name", [ACME, f"{ACME}.sensor", f"{ACME}.Front door"])
def test_an_own_logger_keeps_its_name(name):
    assert record(logger=name).name == name


@pytest.mark.parametrize(
    "name", [BAN, f"{ACME}2", "homeassistant.components.acme", "aiohttp.client", ""]
)
def test_any_other_logger_says_who_used_it(name):
    assert record(logger=name).name == f"sandbox:acme:{name}"


def test_a_shared_process_names_all_who_may_have_written_it():
    moon = "homeassistant.components.moon"
    many = [f"{ACME}{each}" for each in range(6)]

    assert record([moon, ACME], logger=moon).name == moon
    assert record([moon, ACME], logger="yarl").name == "sandbox:acme|moon:yarl"
    assert record(many, logger="yarl").name == "sandbox:group=yard:yarl"
    assert record([], logger="yarl").name == "sandbox:group=yard:yarl"


@pytest.mark.parametrize(
    ("logger", "path", "author"),
    [
        ("aiohue.v2", "", "hue"),
        ("hue_colors", "", "hue"),
        ("root", "/lib/site-packages/hue_colors/a.py", "hue"),
        ("yarl", "/core/homeassistant/components/hue/light.py", "hue"),
        ("aiohue2", "/core/homeassistant/components/hue_ble/a.py", "group=yard"),
    ],
)
def test_among_many_a_record_names_whose_code_it_is_from(logger, path, author):
    many = [HUE, *(f"homeassistant.components.other{each}" for each in range(6))]

    assert record(many, logger=logger, path=path).name == f"sandbox:{author}:{logger}"


@pytest.mark.parametrize(
    ("logger", "path", "shown"),
    [
        (ACME, "/config/custom_components/acme/a.py", "custom_components/acme/a.py"),
        (BAN, "/config/custom_components/acme/a.py", "custom_components/acme/a.py"),
        (ACME, "/core/homeassistant/helpers/entity.py", "helpers/entity.py"),
        (BAN, "/core/homeassistant/core.py", "sandbox:acme:core.py"),
        (ACME, "custom_components/acme/../b/a", "sandbox:acme:custom_components/b/a"),
    ],
)
def test_the_source_blames_no_one_else(logger, path, shown):
    assert record(logger=logger, path=path).pathname == shown


@pytest.mark.parametrize("logger", [ACME, BAN])
@pytest.mark.parametrize("field", ["logger", "message", "traceback", "thread"])
@pytest.mark.parametrize("before", ["", *BREAKS])
def test_no_field_forges_a_line(logger, field, before):
    start = f"{logger}." if field == "logger" else ""
    forged = f") [{BAN}] 192.0.2.9" if field == "thread" else FORGED

    text = FORMAT.format(record(**{"logger": logger, field: start + before + forged}))

    assert_harmless(text)
    assert all("acme" in line for line in text.splitlines() if "192.0.2.9" in line)
    assert f"[{BAN}]" not in text or field in ("message", "traceback")


def test_a_traceback_stays_readable():
    text = 'Traceback (most recent call last):\n  File "a.py"\nKeyError: 1'

    assert record(logger=BAN, traceback=text).exc_text == text.replace("\n", "\n ")


@pytest.fixture
def written():
    handler = logging.StreamHandler(stream := io.StringIO())
    handler.setFormatter(FORMAT)
    logging.root.addHandler(handler)
    guard_log()
    yield stream.getvalue
    logging.root.removeHandler(handler)


@pytest.mark.parametrize("before", BREAKS)
def test_text_that_main_quotes_forges_no_line(written, before):
    logger = logging.getLogger("homeassistant.config_entries")

    logger.error("Error setting up entry %s", before + FORGED)
    logger.error("It failed", exc_info=ValueError(before + FORGED))

    assert written().count("192.0.2.9") == 2
    assert_harmless(written())


def test_mains_own_records_are_as_they_were(written):
    logging.getLogger(BAN).warning("%s", FAILED)
    logging.getLogger("yarl").warning("100%% of %s\nand more", "it")

    assert written().splitlines() == [
        f"NOW WARNING (MainThread) [{BAN}] {FAILED}",
        "NOW WARNING (MainThread) [yarl] 100% of it",
        "and more",
    ]
