"""Messages generated from `proto/`, one module for each feature."""
