"""The tables of components that the child lacks.

These announce no registration, so the child puts its own tables where they keep theirs.
"""

# Keys of `hass.data`. Importing them would load the whole frontend.
AGENT_MANAGER = "conversation_agent"
COMMANDS = "websocket_api"
ICE_SERVERS = "web_rtc_ice_servers"
WEBRTC_PROVIDERS = "camera_webrtc_providers"
LOVELACE = "lovelace"
WEBHOOKS = "webhook"
PANELS = "frontend_panels"
MODULES = "frontend_extra_module_url"
ES5_SCRIPTS = "frontend_extra_js_url_es5"
