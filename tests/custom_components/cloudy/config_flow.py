import logging

from homeassistant.helpers.config_entry_oauth2_flow import AbstractOAuth2FlowHandler

from . import server


class Flow(AbstractOAuth2FlowHandler, domain="cloudy"):
    DOMAIN = "cloudy"
    logger = logging.getLogger(__name__)

    async def async_oauth_create_entry(self, data):
        api = f"{server(self.hass)}/who"
        return await super().async_oauth_create_entry(data | {"api": api})

    async def async_step_reauth(self, data):
        return self.async_show_form(step_id="reauth_confirm")

    async def async_step_reauth_confirm(self, user_input=None):
        return await self.async_step_user()
