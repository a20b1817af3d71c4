"""Works out what an integration will need, before it is refused anything.

The evidence is what its configuration names, and what a scan finds in its source. The
integration can write both, so all that follows from them is only put to the user.
"""
