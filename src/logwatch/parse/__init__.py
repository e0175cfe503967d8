"""Reads facts out of log lines: prefixes, tracebacks, progress and launchers' reports. It draws no conclusions."""
