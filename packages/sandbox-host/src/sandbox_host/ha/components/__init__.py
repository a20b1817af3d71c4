"""What is private in the components that only some integrations use."""
