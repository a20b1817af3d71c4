"""Offers media, uses that of others, signs paths and takes uploads."""

from datetime import timedelta

from homeassistant.components import media_source as sources
from homeassistant.components.http.auth import async_sign_path
from homeassistant.components.media_player import (
    SearchMediaQuery,
    async_process_play_media_url,
)
from homeassistant.core import SupportsResponse


async def async_setup_entry(hass, entry):
    async def use(call):
        """Use the media in `id`, or that which `parts` spell without naming it."""
        media_id = call.data.get("id") or "".join(call.data["parts"])
        match call.data["how"]:
            case "read":
                media = await sources.async_resolve_media(hass, media_id, None)
                text = await hass.async_add_executor_job(media.path.read_text)
                return {"name": media.path.name, "text": text}
            case "resolve":
                media = await sources.async_resolve_media(hass, media_id, None)
                return {"url": async_process_play_media_url(hass, media.url)}
            case "browse":
                item = await sources.async_browse_media(hass, media_id)
                return {"of": [[c.domain, c.identifier] for c in item.children]}
            case "search":
                query = SearchMediaQuery(search_query="b")
                found = await sources.async_search_media(hass, media_id, query)
                return found.as_dict()
            case "image":
                image = await sources.async_get_media_image(hass, media_id)
                return {"image": image and [image.content.decode(), image.mime_type]}
            case "sign":
                lasts = timedelta(seconds=call.data.get("seconds", 600))
                return {"url": async_sign_path(hass, media_id, lasts)}

    hass.services.async_register(
        "jukebox", "use", use, supports_response=SupportsResponse.ONLY
    )
    await hass.config_entries.async_forward_entry_setups(entry, ["media_player"])
    return True
