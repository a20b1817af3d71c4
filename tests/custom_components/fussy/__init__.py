"""An integration with much to tell the user."""

from homeassistant.components import persistent_notification
from homeassistant.core import SupportsResponse
from homeassistant.helpers import device_registry as dr, issue_registry as ir

DOMAIN = "fussy"


async def async_setup(hass, config):
    def raise_issue(domain=DOMAIN, **fields):
        defaults = {"is_fixable": False, "severity": ir.IssueSeverity.WARNING}
        ir.async_create_issue(hass, domain, translation_key="x", **defaults | fields)

    def known():
        issues = ir.async_get(hass).issues.values()
        return {each.issue_id: bool(each.dismissed_version) for each in issues}

    deeds = {
        "raise": raise_issue,
        "ignore": lambda issue_id: ir.async_ignore_issue(hass, DOMAIN, issue_id, True),
        "delete": lambda issue_id: ir.async_delete_issue(hass, DOMAIN, issue_id),
        "known": known,
        "complain": lambda **data: hass.bus.async_fire("fussy_complained", data),
        "notify": lambda **fields: persistent_notification.async_create(hass, **fields),
        "dismiss": lambda key: persistent_notification.async_dismiss(hass, key),
    }

    async def do(call):
        data = dict(call.data)
        return {"result": deeds[data.pop("deed")](**data)}

    hass.services.async_register(
        DOMAIN, "do", do, supports_response=SupportsResponse.OPTIONAL
    )
    return True


async def async_setup_entry(hass, entry):
    dr.async_get(hass).async_get_or_create(
        config_entry_id=entry.entry_id, identifiers={(DOMAIN, "box")}, name="Box"
    )
    await hass.services.async_call(
        "persistent_notification",
        "create",
        {"message": "Here I am", "notification_id": "hello"},
        blocking=True,
    )
    return True


async def async_unload_entry(hass, entry):
    return True
