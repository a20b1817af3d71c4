"""The types that a child's entries must have."""

from ...ha.releases import vol

_SCALAR = vol.Any(None, str, int, float)

# Home Assistant takes these on trust, and would fail on others at its next start.
ENTRY_FIELDS = vol.Schema(
    {
        "data": dict,
        "minor_version": _SCALAR,
        "options": dict,
        "pref_disable_new_entities": bool,
        "pref_disable_polling": bool,
        "subentries": [
            {
                vol.Required("data"): dict,
                "subentry_id": str,
                vol.Required("subentry_type"): str,
                vol.Required("title"): _SCALAR,
                "unique_id": _SCALAR,
            }
        ],
        "title": _SCALAR,
        "unique_id": _SCALAR,
        "version": _SCALAR,
    },
    extra=vol.REMOVE_EXTRA,
)
