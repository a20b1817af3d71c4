"""Bluetooth's objects as messages, and GATT connections over a channel.

Either side may have the scanner, so both use all of this. `rebuilding` and
`gatt_client` import bleak and habluetooth, which come with Home Assistant. Import those
two only once Bluetooth is in use.
"""
