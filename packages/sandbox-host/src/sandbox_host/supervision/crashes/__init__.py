"""What is known of a group's crashes, and what follows from them."""
