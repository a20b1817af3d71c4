"""What is private in Bluetooth. Nothing here imports it, so call it once that runs."""
