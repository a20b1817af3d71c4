"""Where on the network a sandbox may go, and where main may go for it.

The keeper lets a child into the zones that are open, and asks main about the rest. A
`NetworkGate` answers for one group, from its grants and the user's addresses.
"""
