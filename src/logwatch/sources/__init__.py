"""Finds and follows streams. This is the only code that reads logs."""
