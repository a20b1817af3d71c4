"""What an integration tells the user: logs, issues and diagnostics."""
