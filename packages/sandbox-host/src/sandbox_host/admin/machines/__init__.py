"""What an administrator sees of the sandboxes on other machines."""
