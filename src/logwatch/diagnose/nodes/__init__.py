"""Diagnoses kernel logs, and keeps each node's hardware faults."""
