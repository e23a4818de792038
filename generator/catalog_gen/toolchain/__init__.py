"""Finds and runs the real tools. Nothing here knows about evidence."""
