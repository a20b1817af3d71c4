"""The tables of components that the child lacks.

`webhook`, `websocket_api` and `frontend` announce no registration, so the child puts
its own tables where they keep theirs.
"""

# Keys of `hass.data`. Importing them would load the whole frontend.
COMMANDS = "websocket_api"
WEBHOOKS = "webhook"
PANELS = "frontend_panels"
MODULES = "frontend_extra_module_url"
ES5_SCRIPTS = "frontend_extra_js_url_es5"
