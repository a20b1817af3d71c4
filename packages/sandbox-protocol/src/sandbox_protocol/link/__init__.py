"""What joins main to a client on another machine, from the bottom up.

`secure` makes an encrypted connection out of a WebSocket. A `Link` outlasts its
connections, and carries `pipes`: sockets whose other end is on the other machine.
"""
