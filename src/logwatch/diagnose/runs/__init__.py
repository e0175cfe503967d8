"""Starts and ends runs, and recognises a rerun in a log."""
