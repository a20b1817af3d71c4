"""How chat logs, tools and their schemas are written, alike in both directions.

Home Assistant's classes are looked up by name, when a side first has use for them.
"""
