"""Lists Bluetooth devices, although its manifest does not mention Bluetooth."""
