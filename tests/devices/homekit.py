"""A HomeKit lock, made of HAP-python."""

import asyncio
from contextlib import asynccontextmanager

from pyhap.accessory import Accessory
from pyhap.accessory_driver import AccessoryDriver
from tests.support.lan import DEVICES

CODE = "031-45-154"


@asynccontextmanager
async def homekit_lock(lan, port, folder):
    """Run a lock that can be paired once, and give what turns its key."""
    driver = AccessoryDriver(
        address=DEVICES,
        port=port,
        pincode=CODE.encode(),
        persist_file=str(folder / f"{port}.state"),
        loop=asyncio.get_running_loop(),
        async_zeroconf_instance=lan.zeroconf,
    )
    lock = Accessory(driver, "Door")
    lock.set_info_service("1", "Acme", "Lock", "1")
    lock.setup_message = lambda: None
    service = lock.add_preload_service("LockMechanism")
    bolt = service.configure_char("LockCurrentState", value=0)
    target = service.configure_char("LockTargetState", setter_callback=bolt.set_value)

    async def turn_key(position):
        target.set_value(position)
        bolt.set_value(position)

    driver.add_accessory(lock)
    await driver.async_start()
    try:
        yield driver.state.mac.lower(), turn_key
    finally:
        driver.http_server.async_stop()
