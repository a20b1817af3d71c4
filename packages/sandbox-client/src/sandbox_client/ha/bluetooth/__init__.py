"""What is private in Bluetooth. Import these modules only once it is in use."""
