"""Reads what this host's kernel knows: its log, and which processes hold a file open."""
