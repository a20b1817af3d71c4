"""The names that the host needs of Home Assistant, by what needs them.

These are the private ones, and the public ones whose loss would otherwise go unnoticed
at the start, such as a method that is overridden.
"""

from typing import Final

from sandbox_protocol.required_names import Need, Since, names

_CONDITION = "helpers.condition:Condition."
_DEVICES = "helpers.device_registry:"
_ENTITY = "helpers.entity:Entity."
_NOTIFICATIONS = "_async_get_or_create_notifications"
_OAUTH = "helpers.config_entry_oauth2_flow:"
_PLATFORM = "helpers.entity_platform:EntityPlatform."

ESSENTIAL: Final[tuple[Need, ...]] = (
    *names(
        "config_entries:",
        """ConfigEntries._async_update_entry ConfigEntries._hass_config
        ConfigEntry._async_set_state ConfigEntry.async_migrate""",
    ),
    *names("core:", "StateMachine.async_set_internal validate_state"),
    *names(
        _ENTITY,
        """_async_write_ha_state add_to_platform_start async_internal_added_to_hass
        async_internal_will_remove_from_hass async_registry_entry_updated
        async_request_call async_set_context
        internal_integration_suggested_object_id""",
    ),
    Since("2026.10", names(_ENTITY, "async_prepare_to_add_to_hass")),
    Since(
        "2026.10", names(_PLATFORM, "_async_add_entity_impl _entity_id_already_exists")
    ),
    Since(
        "2026.12",
        names(_ENTITY, "async_entity_id_changed async_internal_entity_id_changed"),
    ),
    Since(
        "2026.10",
        names(_DEVICES, "ChildDeviceEntry DeviceRegistry._deleted_devices"),
        names(_DEVICES, "DeviceRegistry.deleted_devices"),
    ),
    *names(
        "helpers.entity_registry:EntityRegistry.",
        "_async_update_entity deleted_entities",
    ),
    *names(
        "helpers.service:",
        "_async_handle_entity_calls _resolve_entity_service_call_entities",
    ),
    Since("2026.11", names("helpers.target:", "async_extract_excluded_entity_ids")),
    *names(
        "loader:Integration.",
        """_all_dependencies _cache _get_component _import_platform _top_level_files
        resolve_from_root""",
    ),
)

OPTIONAL: Final[dict[str, tuple[Need, ...]]] = {
    "action_descriptions": names(
        "helpers.service:", "SERVICE_DESCRIPTION_CACHE async_get_all_descriptions"
    ),
    "automations": (
        *names(_CONDITION, "_async_check _async_setup _async_unload"),
        Since("2026.10", names(_CONDITION, "_async_track_changes needs_polling")),
    ),
    "bluetooth": (
        *names(
            "components.bluetooth~",
            """BluetoothCallbackReplay BluetoothMatcherIndex PASSIVE_UPDATE_PROCESSOR
            _get_manager async_get_restore_data async_register_coordinator_for_restore
            restore_key""",
        ),
        "bleak_retry_connector~_has_valid_services_in_cache",
        "habluetooth~_is_retry_client",
    ),
    "bluetooth_proxies": (
        "habluetooth~_async_on_advertisement",
        "habluetooth~_async_on_raw_advertisement",
        "habluetooth~_previous_service_info",
    ),
    "cameras": (
        *names("components.camera~", "_async_get_webrtc_client_configuration"),
        Since(
            "2026.12",
            names("components.camera.webrtc~", "async_call_webrtc_provider"),
            names("components.camera~", "_async_call_webrtc_provider"),
        ),
    ),
    "cloud": (
        *names(
            "components.cloud~",
            """async_active_subscription async_create_cloudhook async_delete_cloudhook
            async_is_connected async_is_logged_in async_listen_cloudhook_change
            async_listen_connection_change cloud_event cloud_remote_update""",
        ),
        *names("components.cloud.client~", "cloudhooks"),
        Since("2026.12", names("components.cloud~", "async_remote_ui_urls")),
    ),
    "discovery": names(
        "helpers.service_info.",
        "dhcp:DhcpServiceInfo hassio:HassioServiceInfo zeroconf:ZeroconfServiceInfo",
    ),
    "entity_actions": (
        *names("helpers.service:", "batched_entity_service_call entity_service_call"),
        Since("2026.10", names("helpers.service~", "admin_only")),
    ),
    "fast_adding": (
        *names(_ENTITY, "_async_registry_updated"),
        *names(_PLATFORM, "_async_add_entity"),
    ),
    "flows": names(
        "config_entries:", "ConfigFlow.async_on_create_entry _async_get_flow_handler"
    ),
    "forecasts": names(
        "components.weather~",
        "_async_subscription_ended _async_subscription_started _forecast_listeners",
    ),
    "git_sources": names("loader:", "_get_custom_components"),
    "live_updates": (
        *names("loader:", "DATA_MISSING_PLATFORMS"),
        *names("helpers.icon:", "ICON_CACHE"),
        *names("helpers.condition:", "CONDITION_DESCRIPTION_CACHE"),
        *names("helpers.trigger:", "TRIGGER_DESCRIPTION_CACHE"),
        *names("helpers.integration_platform:", "DATA_INTEGRATION_PLATFORMS"),
        *names("config_entries:ConfigEntries.", "_data_to_save _store"),
        *names("helpers.registry:BaseRegistry.", "_data_to_save"),
        *names(
            "helpers.service:",
            "ALL_SERVICE_DESCRIPTIONS_CACHE SERVICE_DESCRIPTION_CACHE",
        ),
    ),
    "history": names(
        "components.recorder.db_schema:",
        """StateAttributes.shared_attrs States.attributes_id States.last_updated_ts
        States.metadata_id StatesMeta.entity_id""",
    ),
    "media": names(
        "components.media_source~", "async_browse_media async_resolve_media"
    ),
    "modbus": (
        Since(
            "2026.10",
            names("components.modbus~", "async_get_temporary_unit async_get_unit"),
        ),
        Since(
            "2026.10",
            names("components.modbus.connection~", "async_get_connection_info"),
        ),
    ),
    "mqtt": (
        *names("components.mqtt.client~", "async_publish async_subscribe_internal"),
        *names("components.mqtt.const~", "mqtt_connection_state"),
        *names("components.mqtt.const~", "mqtt_processed_subscriptions"),
        *names("components.mqtt.models~", "integration_unsubscribe"),
        *names("components.mqtt.models~", "mqtt_client_available"),
    ),
    "notifications": (
        Since(
            "2026.12",
            names("components.persistent_notification.helpers:", _NOTIFICATIONS),
            names("components.persistent_notification:", _NOTIFICATIONS),
        ),
    ),
    "oauth": (
        *names(_OAUTH, "DATA_PROVIDERS _encode_jwt"),
        Since("2026.10", names(_OAUTH, "UnknownImplementationError")),
        Since("2026.12", names(_OAUTH, "AbstractAuthorizationCodeImplementation")),
    ),
    "options": names(
        "config_entries:ConfigEntry.",
        "_supported_subentry_types _supports_options _supports_reconfigure",
    ),
    "pacing": names("helpers.recorder:", "DATA_INSTANCE"),
    "pictures": (
        "aiohttp.web:Request._match_info",
        "aiohttp.web:Request._prepare_hook",
    ),
    "renaming": (
        Since(
            "2026.10",
            names("helpers.entity_registry:", "async_get_legacy_friendly_name"),
            names("helpers.entity_registry:", "async_get_full_entity_name"),
        ),
    ),
    "dashboards": names("components.lovelace~", "ConfigNotFound dashboards"),
    "resources": names("components.lovelace~", "async_get_info resource_mode"),
    "conversations": (
        *names("components.conversation.chat_log~", "_async_notify_subscribers"),
        *names("components.conversation.entity~", "_async_handle_message"),
        *names("components.ai_task.entity~", "internal_async_generate_data"),
        *names("helpers.llm~", "llm_apis"),
    ),
    "tool_offers": names("components.llm~", "async_get_tools selector_serializer"),
    "satellites": (
        *names(
            "components.assist_pipeline~",
            "async_set_preferred_item pipeline_devices pipeline_store",
        ),
        *names("components.assist_satellite~", "_ask_question_future _set_state"),
    ),
    "sentences": names(
        "components.conversation.agent_manager~", "get_agent_manager register_trigger"
    ),
    "signatures": names("components.http.auth:", "DATA_SIGN_SECRET STORAGE_KEY"),
    "speech": (
        *names("components.stt~", "DATA_PROVIDERS"),
        *names("components.tts~", "parse_media_source_id token_to_stream tts_manager"),
        *names("components.tts~", "_async_generate_tts_audio _load_data_into_cache"),
    ),
    "ssdp": names(
        "components.ssdp~",
        """async_get_discovery_info_by_st async_get_discovery_info_by_udn
        async_get_discovery_info_by_udn_st async_register_callback""",
    ),
    "timers": (Since("2026.12", names("components.timer_list~", "_update_listeners")),),
    "trackers": names(_ENTITY, "_async_calculate_state"),
    "tags": names("components.tag~", "async_scan_tag"),
    "uploads": names(
        "components.file_upload:",
        "FileUploadData.file_path FileUploadData.has_file _DATA",
    ),
    "usb": names(
        "components.usb~",
        """_last_processed_devices async_register_initial_scan_callback
        async_register_port_event_callback async_register_scan_request_callback
        async_request_scan async_scan_serial_ports""",
    ),
    "web": ("aiohttp.web:RequestHandler.set_parser",),
    "webhooks": names("components.webhook:", "WebhookData.domain _HANDLERS"),
}
