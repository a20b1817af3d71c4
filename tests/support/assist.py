"""A home with one light that is exposed to Assist, and one that is not."""

PICTURE = bytes(range(256)) * 400
DOOR = {
    "media_content_id": "media-source://media_source/local/door.png",
    "media_content_type": "image/png",
}
_CONFIGURATION = """
assist_pipeline:
template:
  - light:
      - {name: Desk, unique_id: desk, turn_on: [], turn_off: []}
      - {name: Vault, unique_id: vault, turn_on: [], turn_off: []}
"""


def furnished(kit):
    """Put a picture in the media folder, and return the home's YAML."""
    (media := kit.directory / "media").mkdir()
    (media / "door.png").write_bytes(PICTURE)
    return f"homeassistant:\n  media_dirs:\n    local: {media}{_CONFIGURATION}"


async def expose_the_desk(home):
    await home.call("light.turn_off", entity_id=["light.desk", "light.vault"])
    for name in ("desk", "vault"):
        await home.ws(
            "homeassistant/expose_entity",
            assistants=["conversation"],
            entity_ids=[f"light.{name}"],
            should_expose=name == "desk",
        )


async def lights(home):
    return [(await home.state(f"light.{e}"))["state"] for e in ("desk", "vault")]


def speech(result):
    return result["response"]["speech"]["plain"]["speech"]


async def api_ids(home):
    return [each["id"] for each in (await home.ws("llm/api/list"))["apis"]]
