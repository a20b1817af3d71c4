"""What both sides must agree on about Home Assistant, as plain data."""
