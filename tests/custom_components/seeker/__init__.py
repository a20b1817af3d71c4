"""Searches the home in the ways that integrations do, for its own things or others'."""

# ruff: noqa: C416, ERA001, PERF401, PTH103, PTH118, PTH207, PTH208, PTH211

import glob
import logging
import os
from pathlib import Path
import re

# from homeassistant.components.counter import async_setup
from homeassistant.components import zone
from homeassistant.core import SupportsResponse
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    label_registry as lr,
    service,
)
from homeassistant.helpers.template import Template
from homeassistant.setup import (
    async_get_loaded_integrations,
    async_setup_component,
    async_wait_component,
    async_when_setup,
)

DOMAIN = "seeker"
# As aiofiles does.
bound_open = open
BINARY = re.compile(r"^helper-\d+$")


class Searches:
    def __init__(self, hass):
        self.hass, self.heard = hass, []
        self.rows, self.devices = er.async_get(hass), dr.async_get(hass)
        self.at_set_up = "input_boolean" in hass.config.components
        async_when_setup(hass, "gadget", self._on_set_up)

    async def _on_set_up(self, hass, domain):
        self.heard.append(domain)

    async def own(self, call):
        hass, entries = self.hass, self.hass.config_entries
        found = [e for e in self.rows.entities.values() if e.platform == DOMAIN]
        for device in self.devices.devices:
            if any(each[0] == DOMAIN for each in device.identifiers):
                found.append(device)
        found += [e for e in entries.async_entries() if e.domain == DOMAIN]
        found += [e for e in hass.states.async_all() if DOMAIN in e.entity_id]
        found += [key for key in hass.data if str(key).startswith(f"{DOMAIN}_")]
        self.rows.async_get_entity_id("sensor", DOMAIN, "none")
        self.devices.async_get_devices(identifiers={(DOMAIN, "none")})
        ar.async_get(hass).async_get_or_create("Kitchen")
        await async_setup_component(hass, "input_boolean", {})
        return len(found) + await hass.async_add_executor_job(self._own_files)

    def _own_files(self):
        root = self.hass.config.config_dir
        os.makedirs(f"{root}/www/{DOMAIN}", exist_ok=True)
        Path(root, ".storage").exists()
        return len(
            [
                *Path(root).glob("seeker*.json"),
                *[name for name in os.listdir(root) if BINARY.match(name)],
                *os.listdir(f"{root}/www/{DOMAIN}"),
            ]
        )

    async def components(self, call):
        hass = self.hass
        names = ("gadget", "input_boolean", "hue")
        return {
            "at set-up": self.at_set_up,
            "in": [each for each in names if each in hass.config.components],
            "listed": sorted(e for e in hass.config.components if e in names),
            "loaded": sorted(async_get_loaded_integrations(hass) & {*names}),
            "waited": [await async_wait_component(hass, each) for each in names],
            "heard": self.heard,
        }

    async def own_log(self, call):
        logging.getLogger(__name__).warning("Out of %s", "milk")
        records = self.hass.data["system_log"].records
        own = [each.to_dict() for key, each in records.items() if DOMAIN in str(key)]
        return [[e["message"], e["source"]] for e in own if e["name"] == __name__]

    async def caller(self, call):
        user = await self.hass.auth.async_get_user(call.context.user_id)
        return [user.name, user.is_owner]

    async def users(self, call):
        return [e.name for e in await self.hass.auth.async_get_users() if e.is_owner]

    async def siblings(self, call):
        device_id, found = call.data["with"], []
        for row in self.rows.entities.values():
            if row.device_id != device_id or row.domain != "light":
                continue
            found.append(row.entity_id)
        return found

    async def is_registered(self, call):
        return self.rows.async_is_registered("input_boolean.safe")

    async def of_domain(self, call):
        rows = list(self.rows.entities.items())
        return sorted(key for key, _ in rows if key.startswith("input_boolean."))

    async def every_device(self, call):
        return sorted(each.name for each in self.devices.devices)

    async def in_area(self, call):
        return [e.name for e in dr.async_entries_for_area(self.devices, "kitchen")]

    async def places(self, call):
        areas, labels = ar.async_get(self.hass), lr.async_get(self.hass)
        return [
            sorted(each.name for each in areas.async_list_areas()),
            bool(labels.async_get_label_by_name("Shared")),
        ]

    async def entries(self, call):
        entries = self.hass.config_entries
        loaded = entries.async_loaded_entries("gadget")
        return [entries.async_has_entries("gadget"), [each.title for each in loaded]]

    async def target(self, call):
        return sorted(await service.async_extract_entity_ids(call))

    async def zones(self, call):
        found = zone.async_active_zone(self.hass, 10, 10)
        return found and found.entity_id

    async def template(self, call):
        return Template("{{ " + call.data["with"] + " }}", self.hass).async_render()

    async def files(self, call):
        how, path = call.data["with"]
        root = self.hass.config.config_dir
        path = os.path.join(root, path)

        def look():
            if how == "exists":
                return Path(path).exists()
            if how == "glob":
                return sorted(Path(each).name for each in glob.glob(path))
            if how == "link":
                return os.symlink("elsewhere", path)
            if how == "list":
                return sorted(e for e in os.listdir(path) if e.endswith(".csv"))
            with bound_open(path) as file:
                return [Path(path).read_text(), file.read()]

        try:
            return await self.hass.async_add_executor_job(look)
        except OSError:
            return None

    async def out_of_reach(self, call):
        hass = self.hass
        [entry] = hass.config_entries.async_entries("gadget")
        hass.auth.async_get_refresh_token_by_token("any")
        return [entry.data.get("host"), len([each for each in hass.data.values()]) > 0]


async def async_setup(hass, config):
    searches = Searches(hass)

    async def do(call):
        return {"result": await getattr(searches, call.data["deed"])(call)}

    hass.services.async_register(
        DOMAIN, "do", do, supports_response=SupportsResponse.ONLY
    )
    return True


async def async_setup_entry(hass, entry):
    rows = er.async_get(hass).entities.values()
    found = [each for each in rows if each.platform == "gadget"]
    hass.states.async_set("seeker.found", str(bool(found)))
    return True


async def async_unload_entry(hass, entry):
    return True
