"""Import every module of the package named on the command line."""

import importlib
import pkgutil
import sys

# Imported only once Home Assistant has installed what their component requires. If
# another module imported one of these, that module would fail here.
WITH_A_COMPONENT = {
    "sandbox_protocol.bluetooth.gatt_client",
    "sandbox_protocol.bluetooth.rebuilding",
    "sandbox_client.ha.bluetooth.manager",
    "sandbox_client.features.bluetooth.child_manager",
    "sandbox_client.features.bluetooth.own_scanners",
    "sandbox_client.features.bluetooth.radio_copy",
    "sandbox_client.features.bluetooth.scanner_copies",
    "sandbox_host.ha.components.cameras",
    "sandbox_host.features.assist.agent_proxies",
    "sandbox_host.features.assist.task_proxy",
    "sandbox_host.features.bluetooth.proxy_scanner",
    "sandbox_host.features.voice.providers",
    "sandbox_host.features.media.camera_proxy",
    "sandbox_host.features.media.webrtc_provider",
    "sandbox_host.features.automation.sentence_checks",
    "sandbox_client.features.web.resource_collections",
}

package = importlib.import_module(sys.argv[1])
found = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
names = [module.name for module in found if module.name not in WITH_A_COMPONENT]
for name in names:
    importlib.import_module(name)
print(f"Imported {package.__name__} and {len(names)} of its modules.")
