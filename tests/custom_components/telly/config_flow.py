import logging

from homeassistant.helpers import config_entry_oauth2_flow as oauth2


class Flow(oauth2.AbstractOAuth2DeviceFlowHandler, domain="telly"):
    DOMAIN = "telly"
    logger = logging.getLogger(__name__)
