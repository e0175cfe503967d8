"""Plumbing that knows nothing of logs: errors, regular expressions, text encodings and YAML documents."""
