"""What an administrator uses: the options, actions, commands and repair issues."""
