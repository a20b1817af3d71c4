"""Main's side of the sandboxes that run on other machines."""
