"""Finds log files, and follows them through rotation."""
