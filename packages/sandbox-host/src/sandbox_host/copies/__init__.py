"""Read-only copies of granted config files, in each group's private folder.

`originals` finds what the grants select, `folder` makes and removes the copies, and
`keeper` decides when. All but `keeper` blocks, and needs no running Home Assistant.
"""
