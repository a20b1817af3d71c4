"""The names that the child needs of Home Assistant, by what needs them.

These are the private ones, and the public ones whose loss would otherwise go unnoticed
at the start, such as a method that is overridden.
"""

from typing import Final

from sandbox_protocol.required_names import Need, Since, names
from sandbox_protocol.tables.statistics import QUERIES

_DEVICES = "helpers.device_registry:DeviceRegistry."
_ENTITY = "helpers.entity:Entity."
_OAUTH = "helpers.config_entry_oauth2_flow:"
_PLATFORM = "helpers.entity_platform:EntityPlatform."
_ROWS = "helpers.entity_registry:EntityRegistry."

ESSENTIAL: Final[tuple[Need, ...]] = (
    *names(
        "config_entries:ConfigEntries.",
        """_async_clean_up _async_save_and_notify _async_update_entry _entries
        async_add async_entry_ids async_forward_entry_setups async_reload async_remove
        async_set_disabled_by async_setup async_unload""",
    ),
    *names(
        "config_entries:ConfigEntry.",
        """_async_process_on_unload _async_set_state async_setup_locked
        async_start_reauth""",
    ),
    *names("core:", "ServiceRegistry.async_services_internal"),
    Since(
        "2026.10",
        (
            *names("helpers.device_registry:", "ChildDeviceEntry"),
            *names(_DEVICES, "_child_devices _deleted_devices _devices"),
        ),
        names(_DEVICES, "deleted_devices devices"),
    ),
    *names(_ENTITY, "internal_integration_suggested_object_id"),
    *names(_PLATFORM, "_entity_id_already_exists"),
    Since(
        "2026.10",
        names(_PLATFORM, "_async_add_entity_impl"),
        (
            *names("core:", "StateMachine._reservations"),
            *names(_ENTITY, "_on_remove add_to_platform_finish"),
        ),
    ),
    *names(_ROWS, "deleted_entities"),
    Since(
        "2026.12",
        names("helpers.storage:", "_FileStoreIO"),
        names(
            "helpers.storage:Store.",
            "_async_load_data _data _load_empty _manager _write_prepared_data",
        ),
    ),
    Since("2026.11", names("helpers.target:", "async_extract_excluded_entity_ids")),
    *names("loader:", "DATA_CUSTOM_COMPONENTS DATA_INTEGRATIONS"),
    *names("setup:", "_async_setup_component"),
)

OPTIONAL: Final[dict[str, tuple[Need, ...]]] = {
    "action_descriptions": names(
        "helpers.service:", "ALL_SERVICE_DESCRIPTIONS_CACHE SERVICE_DESCRIPTION_CACHE"
    ),
    "bluetooth": (
        *names(
            "components.bluetooth~",
            """PassiveBluetoothProcessorData _all_history
            _connectable_history _discover_service_info all_restore_data
            async_register_hass_scanner""",
        ),
        *names("components.bluetooth.const~", "bluetooth_manager"),
        "bleak_retry_connector~_has_dbus_socket",
        *(
            f"habluetooth~{name}"
            for name in (
                "_adapters",
                "_last_detection",
                "_loop",
                "_previous_service_info",
            )
        ),
    ),
    "backups": names("components.backup.const~", "DATA_MANAGER"),
    "bluetooth_proxies": (
        "habluetooth~_advertisement_tracker",
        "habluetooth~_name_cache",
        "habluetooth~_backend",
    ),
    "cameras": names("util.aiohttp:MockRequest.", "_payload_writer _prepare_hook"),
    "cloud": names(
        "components.cloud~",
        "CLOUDHOOKS_UPDATED CLOUD_CONNECTION_STATE CloudConnectionState",
    ),
    "components": (
        *names("setup:", "_async_when_setup"),
        *names("helpers.network:", "get_supervisor_network_url"),
    ),
    "condition_durations": names(
        "helpers.condition:EntityConditionBase.",
        "_async_refine_anchors_from_history _hass",
    ),
    "dashboards": names("components.lovelace~", "ConfigNotFound LovelaceData"),
    "conversations": (
        *names("components.conversation.chat_log~", "current_chat_log"),
        *names("components.conversation.entity~", "internal_async_process"),
        *names("components.ai_task.entity~", "internal_async_generate_data"),
        *names("helpers.llm~", "llm_apis"),
    ),
    "delayed_saves": names(
        "helpers.storage:Store.", "_async_write_data _data _encoder _read_only"
    ),
    "deprecations": names("helpers.frame:", "_report_usage get_integration_frame"),
    "entity_actions": (
        *names("helpers.service:", "batched_entity_service_call entity_service_call"),
        Since("2026.10", names("helpers.service~", "admin_only")),
    ),
    "fast_adding": (
        *names(_PLATFORM, "_async_add_entities _async_add_entity"),
        *names("components.sensor~", "_get_adjusted_display_precision"),
    ),
    "fast_states": names(
        "core:",
        """EventBus._dispatching EventBus._listeners EventBus._match_all_listeners
        StateMachine._bus""",
    ),
    "fast_urls": (Since("2026.12", names("helpers.network:", "_get_cloud_urls")),),
    "flows": (
        *names("components.repairs.issue_handler:", "async_setup"),
        *names(
            "data_entry_flow:FlowManager.",
            "_async_add_flow_progress async_abort async_configure async_init",
        ),
        *names(
            "helpers.data_entry_flow:", "FlowManagerResourceView._prepare_result_json"
        ),
    ),
    "frontend": names(
        "components.frontend~",
        "frontend_extra_js_url_es5 frontend_extra_module_url frontend_panels",
    ),
    "gap_detection": names("helpers.entity_component:EntityComponent.", "_entities"),
    "history": (
        *names("components.recorder.models~", "LazyState"),
        *names(
            "components.recorder.history~",
            """get_last_state_changes get_significant_states
            get_significant_states_with_session state_changes_during_period""",
        ),
    ),
    "intents": names("helpers.intent:", "DATA_KEY"),
    "media": (
        *names(
            "components.media_source~",
            "media_source_local_source media_source_platforms",
        ),
        *names(
            "helpers.integration_platform:LazyIntegrationPlatforms.",
            "async_get_platform async_get_platforms",
        ),
    ),
    "modbus": (
        Since("2026.10", names("components.modbus~", "_async_acquire _canonical")),
    ),
    "mqtt": (
        *names("components.mqtt.const~", "mqtt_connection_state"),
        *names("components.mqtt.const~", "mqtt_processed_subscriptions"),
        *names(
            "components.mqtt.models~",
            "ReceiveMessage debug_info_entities mqtt_client_available",
        ),
        *names("config_entries:", "ConfigEntryItems.get_entries_for_domain"),
    ),
    "oauth": (
        *names(
            "components.application_credentials:",
            "DATA_COMPONENT _async_provide_implementation",
        ),
        *names(_OAUTH, "AbstractOAuth2Implementation._async_refresh_token"),
        Since("2026.10", names("exceptions:", "OAuth2TokenRequestConnectionError")),
        Since("2026.12", names(_OAUTH, "AbstractOAuth2BaseImplementation")),
    ),
    "offline": names("components.zeroconf:", "_async_get_zc_args"),
    "other_cameras": names("components.camera~", "get_entity use_stream_for_stills"),
    "own_streams": names("components.stream~", "ATTR_STREAMS endpoint_url"),
    "reading": (
        *names("core:StateMachine.", "_states async_set_internal"),
        *names(_DEVICES, "_async_update_device"),
        Since("2026.10", names(_DEVICES, "_async_update_child_device")),
        *names(_ROWS, "_async_update_entity"),
        *names("components.zone~", "zone_entity_ids"),
    ),
    "requirements": names(
        "requirements:",
        "DATA_REQUIREMENTS_MANAGER RequirementsManager._async_process_requirements",
    ),
    "resources": names(
        "components.lovelace~",
        "ResourceStorageCollection ResourceYAMLCollection resource_mode",
    ),
    "satellites": (
        *names("components.assist_pipeline~", "pipeline_devices pipeline_store"),
        *names(
            "components.assist_satellite~",
            "_cancel_running_pipeline _pipeline_task _set_state",
        ),
        *names("components.intent~", "TIMER_DATA register_handler"),
        Since("2026.12", names("components.voice_support~", "DATA_LISTENERS")),
    ),
    "sentences": names(
        "components.conversation.agent_manager~", "conversation_agent register_trigger"
    ),
    "signatures": names(
        "components.http.auth:", "DATA_SIGN_SECRET STORAGE_KEY api_jws.encode"
    ),
    "speech": (
        *names(_ENTITY, "_async_write_ha_state"),
        *names("components.stt~", "DATA_PROVIDERS async_default_engine"),
        *names(
            "components.tts~",
            """_manager async_create_result_stream async_default_engine
            async_get_media_source_audio async_get_stream async_register_legacy_engine
            async_setup_legacy tts_manager""",
        ),
    ),
    "ssdp": names("components.ssdp~", "SsdpChange"),
    "statistics": (
        *names(
            "components.recorder.const~",
            "INTEGRATION_PLATFORM_CUSTOM_EQUIVALENT_UNITS INTEGRATION_PLATFORM_METHODS",
        ),
        *names("components.recorder.db_schema~", "StatisticsShortTerm"),
        *names("components.recorder.models~", "StatisticMeanType"),
        *names("components.recorder.statistics~", " ".join(QUERIES)),
        *names("helpers.recorder:", "DATA_INSTANCE"),
    ),
    "thread": names(
        "components.thread.dataset_store~",
        "async_add_dataset async_get_dataset async_get_preferred_dataset",
    ),
    "unrecorded_attributes": names(
        _ENTITY, "_entity_component_unrecorded_attributes _unrecorded_attributes"
    ),
    "tags": names("components.tag~", "async_scan_tag"),
    "uploads": names(
        "components.file_upload:", "FileUploadData.files FileUploadData.temp_dir _DATA"
    ),
    "usb": names("components.usb~", "USBDiscovery _last_processed_devices"),
    "web": (
        "aiohttp.web:Request._match_info",
        "aiohttp.web_fileresponse:NOSENDFILE",
        "aiohttp.web:RequestHandler._drain_helper",
        "aiohttp.web:RequestHandler._paused",
        "aiohttp.web:RequestHandler._reading_paused",
        "aiohttp.web:RequestHandler._timeout_ceil_threshold",
        "aiohttp.web:RequestHandler.set_parser",
        *names(
            "components.http:HomeAssistantHTTP.",
            "async_register_static_paths register_redirect register_view",
        ),
    ),
    "webrtc": (
        *names("components.camera~", "camera_webrtc_providers"),
        *names("components.web_rtc~", "web_rtc_ice_servers"),
    ),
    "yaml_check": names("config:", "format_homeassistant_error format_schema_error"),
    "yaml_platforms": (
        *names(
            "config:", "async_drop_config_annotations async_handle_component_errors"
        ),
        *names("setup:", "NOTIFY_FOR_TRANSLATION_KEYS"),
    ),
    "yaml_reload": names("config:", "async_handle_component_errors"),
}
