"""An Assist pipeline made of the services in `tests.devices.wyoming`."""

CONFIGURATION = """
assist_pipeline:
input_boolean:
  lamp:
    name: Lamp
"""
_PIPELINE = {
    "name": "Local",
    "language": "en",
    "conversation_engine": "conversation.home_assistant",
    "conversation_language": "en",
    "stt_engine": "stt.scribe",
    "stt_language": "en",
    "tts_engine": "tts.mouth",
    "tts_language": "en",
    "tts_voice": "bob",
    "wake_word_entity": "wake_word.ear",
    "wake_word_id": "hey",
}


async def add_services(home, services):
    """Add the services, and let Assist switch the lamp."""
    await home.ws("config/core/update", internal_url=home.url)
    await home.ws(
        "homeassistant/expose_entity",
        assistants=["conversation"],
        entity_ids=["input_boolean.lamp"],
        should_expose=True,
    )
    await home.flow("wyoming", services.address)
    for each in ("stt.scribe", "tts.mouth", "wake_word.ear"):
        await home.wait_for_state(each, "unknown")


async def add_pipeline(home, *, is_preferred=True, **changes):
    made = await home.ws("assist_pipeline/pipeline/create", **_PIPELINE | changes)
    if is_preferred:
        await home.ws("assist_pipeline/pipeline/set_preferred", pipeline_id=made["id"])


async def gaps(kit, home):
    return [
        each["translation_placeholders"] for each in (await kit.issues(home)).values()
    ]
