"""The built-in integrations that the first release could not run in a sandbox.

It stored each that had an entry as `preexisting`, like those that it could. Later
releases store the true reason, so this list never changes.
"""

from typing import Final

_NAMES = """
    acaia adax aerosmart airthings_ble airzone alpha_bidet_infrared androidtv anthropic
    apple_tv aranet asuswrt august avea aws_s3 axis azure_data_explorer azure_event_hub
    azure_storage backblaze_b2 benq_projector_infrared besen bluemaestro bluetti_modbus
    broadlink bthome casper_glow cast chef_iq chirpstack cloudflare_r2 collection_image
    color_extractor croma_infrared daikin_infrared datadog dialogflow dormakaba_dkey
    downloader drop_connect dropbox dsmr_reader dwd_weather_warnings dynalite
    dyson_infrared e3dc edifier_infrared elevenlabs energenie_power_sockets energyid
    eq3btsmart esphome eufylife_ble eurotronic_cometblue exicom_spin_ble file fish_audio
    fjaraskupan flexit flic_button forecast_solar forked_daapd fronius fujitsu_infrared
    fully_kiosk gardena_bluetooth generic google_assistant_sdk google_cloud google_drive
    google_generative_ai_conversation google_translate google_travel_time govee_ble
    gree_infrared greencell here_travel_time homekit_controller honeywell_string_lights
    hr_energy_qube hue_ble husqvarna_automower_ble ibeacon icloud idasen_desk idrive_e2
    ifttt imap improv_ble inels influxdb inkbird insteon intesis_modbus ios iron_os
    iseo_argo_ble kaco_modbus kegtron keyboard_remote keymitt_ble klik_aan_klik_uit knx
    kulersky lamarzocco lcn ld2410_ble leaone led_ble led_infrared lg_infrared litellm
    llama_cpp local_file marantz_infrared mastodon matter mcp mcp_server medcom_ble
    media_extractor melnor microsoft mitsubishi_comfort moat mobile_app mopeka
    motionblinds_ble music_assistant mysensors nad_infrared neopool nibe_heatpump
    nmap_tracker novy_cooker_hood ntfy nws okok_scale ollama onedrive
    onedrive_for_business open_meteo open_router openai_conversation opendisplay oralb
    osram_infrared otbr ovhcloud_ai_endpoints owntracks persang_infrared pglab
    philips_infrared picotts ping plex private_ble_device probe_plus profiler ps4 qbus
    qingping rapt_ble reolink ruuvi_gateway ruuvitag_ble samsung_infrared schlage scrape
    seafile sensecap_lorawan sensirion_ble sensorpro sensorpush sentry sftp_storage
    shelly shopping_list silla_prism silvercrest_infrared slack smlight smtp snooz sofar
    solaredge_modbus sonos sony_infrared specialized_turbo splunk sql
    steamvr_base_station stiebel_eltron switchbot synology_dsm systemmonitor tasmota
    telegram_bot teslemetry thermobeacon thermopro thethingsnetwork_lorawan tile_ble
    tilt_ble togrill tuya victron_ble vlc_telnet voip waze_travel_time webdav wyoming
    xiaomi_ble yale yalexs_ble zerproc zha zwave_js
"""
DID_NOT_CROSS: Final = frozenset(_NAMES.split())
