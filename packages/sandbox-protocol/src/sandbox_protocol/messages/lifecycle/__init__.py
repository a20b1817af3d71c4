"""Loading an integration, and setting it and its entries up."""
