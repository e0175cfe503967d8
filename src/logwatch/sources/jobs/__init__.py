"""Learns from a scheduler which jobs are running, and where their logs are."""
