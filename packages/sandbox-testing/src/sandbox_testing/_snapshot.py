"""Everything that a home shows of one integration, in an order that repeats."""

from typing import Any

from ._client import Client

# The device registry keeps these as sets, so their order means nothing.
_UNORDERED = ("config_entries", "connections", "identifiers", "labels")


async def take_snapshot(client: Client, domain: str) -> dict[str, Any]:
    """Return the entries, devices, registry rows, states and actions of `domain`."""
    entries = await client.ws("config_entries/get", domain=domain)
    rows = await _registry_rows(client, domain)
    # Sources name entities that have no row; rows name those that are not loaded.
    sources = await client.ws("entity/source")
    owned = {key for key, source in sources.items() if source["domain"] == domain}
    states = {state["entity_id"]: state for state in await client.ws("get_states")}
    return {
        "entries": entries,
        "devices": await _devices(client, [entry["entry_id"] for entry in entries]),
        "entities": rows,
        "states": {key: states[key] for key in sorted(states.keys() & {*owned, *rows})},
        "actions": (await client.ws("get_services")).get(domain, {}),
    }


async def _registry_rows(client: Client, domain: str) -> dict[str, Any]:
    listed = await client.ws("config/entity_registry/list")
    entity_ids = sorted(row["entity_id"] for row in listed if row["platform"] == domain)
    rows: dict[str, Any] = await client.ws(
        "config/entity_registry/get_entries", entity_ids=entity_ids
    )
    for row in filter(None, rows.values()):
        row["labels"].sort()
    return rows


async def _devices(client: Client, entry_ids: list[str]) -> list[dict[str, Any]]:
    registry = await client.ws("config/device_registry/list")
    for device in registry:
        for field in device.keys() & _UNORDERED:
            device[field].sort(key=repr)
    # Platforms are set up concurrently, so the order of creation is a race.
    registry.sort(
        key=lambda device: repr(
            (device["name"], device["identifiers"], device.get("connections"))
        )
    )
    return [
        device
        for entry_id in entry_ids
        for device in registry
        if device["config_entry_id"] == entry_id
    ]
