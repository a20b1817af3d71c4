"""What real integrations talk to in the tests, served on loopback."""
