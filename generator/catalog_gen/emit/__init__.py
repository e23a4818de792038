"""Emitters: pure functions from records to paths and text. Only `tree` writes files."""
