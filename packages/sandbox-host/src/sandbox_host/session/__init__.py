"""One connection to a child: the handshake, and the features on it."""
