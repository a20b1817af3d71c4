"""Tools that know nothing of sandboxes."""
