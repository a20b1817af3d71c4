"""What main refuses of a child's speech and pipeline runs."""

from types import SimpleNamespace

import pytest

from sandbox_host.features.voice import budget, conversion, disk_cache
from sandbox_host.features.voice.audio_formats import checked_options, require_languages
from sandbox_host.features.voice.run_arguments import checked_arguments
from sandbox_host.ha.components.voice import open_conversion
from sandbox_host.model.limits import MAX_SPEECH_CACHE_BYTES, SPEECH_SECONDS
from sandbox_protocol import ProtocolError


@pytest.mark.parametrize(
    "options",
    [
        {"preferred_format": "html"},
        {"preferred_format": "mp3/../x"},
        {"preferred_format": ["wav"]},
        {"preferred_sample_rate": 10**9},
        {"preferred_sample_channels": "many"},
        {"preferred_bitrate": float("inf")},
        {1: "a"},
    ],
)
def test_options_that_main_would_not_convert_to(options):
    with pytest.raises(ProtocolError):
        checked_options(options)


def test_usual_options_pass():
    options = {"preferred_format": "flac", "preferred_sample_rate": "48000", "voice": 1}

    assert checked_options(options) == options


def test_a_language_is_no_path():
    require_languages(["en-US", "zh_Hans", "English (UK)"])
    with pytest.raises(ProtocolError, match="no language"):
        require_languages(["../en"])


@pytest.mark.parametrize(
    ("arguments", "has_satellite"),
    [
        ({"device_id": "another"}, True),
        ({"start_stage": "none"}, True),
        ({"audio_settings": {"auto_gain_dbfs": 99}}, True),
        ({"wake_word_settings": {"audio_seconds_to_buffer": 10**6}}, False),
        ({"stt_metadata": {"language": "en"}}, False),
        ({"tts_audio_output": "hls"}, False),
    ],
)
def test_arguments_that_start_no_run(arguments, has_satellite):
    with pytest.raises(ProtocolError):
        checked_arguments(arguments, has_satellite=has_satellite)


def test_a_budget_is_renewed(monkeypatch):
    monkeypatch.setattr(budget, "monotonic", lambda: 1)
    speech = budget.Budget(10, "bytes")
    speech.spend(10)
    with pytest.raises(ProtocolError, match="10 bytes"):
        speech.spend(1)

    monkeypatch.setattr(budget, "monotonic", lambda: 1 + SPEECH_SECONDS)
    speech.spend(10)


async def test_converted_speech_is_bounded_and_read_to_its_end(monkeypatch):
    monkeypatch.setattr(conversion, "MAX_SPEECH_BYTES", 25)
    engine, kept, left = conversion.BoundedEngine(), [], [bytes(10)] * 5
    engine.hosted = SimpleNamespace(hass=SimpleNamespace(data={}), group="crier")

    async def converted():
        while left:
            yield left.pop()

    async def cache():
        async for chunk in engine.watched(converted(), {}):
            kept.append(chunk)  # noqa: PERF401

    with pytest.raises(ProtocolError, match="25 bytes of converted speech"):
        await cache()
    assert (len(kept), left) == (2, [])


def test_a_full_cache_takes_no_more_from_sandboxes(monkeypatch, tmp_path, caplog):
    class Manager:
        cache_dir = str(tmp_path)
        _async_generate_tts_audio = print

        def _load_data_into_cache(self, cache, engine, text, store, language, options):
            return store

    manager, engine, now = Manager(), conversion.BoundedEngine(), [0]
    hass = SimpleNamespace(
        data={"tts_manager": manager},
        async_add_executor_job=lambda job, *args: job(*args),
    )
    engine.hosted = SimpleNamespace(hass=hass)
    monkeypatch.setattr(disk_cache, "monotonic", lambda: now[0])
    open_conversion(hass)

    def is_stored_later(engine):
        now[0] += SPEECH_SECONDS
        load = manager._load_data_into_cache
        load(None, engine, "This starts a measurement", True, "en", {})
        return load(None, engine, "Hello", True, "en", {})

    with (tmp_path / "long.mp3").open("wb") as sparse:
        sparse.truncate(MAX_SPEECH_CACHE_BYTES - 100)
    assert is_stored_later(engine)
    (tmp_path / "empty.mp3").touch()
    assert not is_stored_later(engine)
    assert not is_stored_later(engine)
    assert is_stored_later("an engine on main")
    assert caplog.text.count("is full") == 1
    (tmp_path / "long.mp3").unlink()
    assert is_stored_later(engine)
